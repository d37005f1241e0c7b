package expr

import (
	"github.com/expr-lang/expr/ast"

	"walmap/mapping/value"
)

func (c *compiler) unaryOperator(n *ast.UnaryNode) operand {
	o := c.compile(n.Node)
	if n.Operator == "not" || n.Operator == "!" {
		if kind := o.typ.Kind; !o.faulty && kind != value.Bool && kind != value.JSON && kind != value.Nil {
			c.errorAt(o.offset, codeType, "%s takes a boolean, not %s", n.Operator, o.typ).
				Fix("put a comparison in parentheses: not (a == b)").Fix("%s", conversionFixes[value.Bool])
			return faulty
		}
		return c.not(c.condition(o))
	}
	if o.typ.Kind != value.Duration {
		o = c.number(o)
	}
	if n.Operator == "+" {
		return o
	}
	return c.unary(o.typ, value.Negate, o)
}

func (c *compiler) not(o operand) operand {
	eval := o.eval
	return c.pure(boolType, func(env *Env) value.Value { return value.OfBool(!eval(env).Bool()) }, o)
}

func (c *compiler) binaryOperator(n *ast.BinaryNode) operand {
	a, b, at := c.compile(n.Left), c.compile(n.Right), n.Location().From
	if anyFaulty(a, b) {
		return faulty
	}
	switch n.Operator {
	case "&&", "and":
		return c.logical(false, a, b)
	case "||", "or":
		if a.typ.Kind == value.Text && b.typ.Kind == value.Text {
			c.errorAt(at, codeType, "%s means or, and takes no text", n.Operator).
				Fix("join text with +").Fix("supply a fallback with ??")
			return faulty
		}
		return c.logical(true, a, b)
	case "??":
		return c.fallback(at, a, b)
	case "==":
		return c.equal(at, a, b)
	case "!=":
		return c.not(c.equal(at, a, b))
	case "<", "<=", ">", ">=":
		return c.order(n.Operator, at, a, b)
	case "in":
		return c.in(at, a, b)
	case "contains", "startsWith", "endsWith", "matches":
		return c.textTest(n.Operator, a, b)
	case "..":
		return c.apply(value.ListType(intType), intRange, c.want(a, value.Int), c.want(b, value.Int))
	case "**", "^":
		return c.power(a, b)
	default:
		return c.arithmetic(n.Operator, at, a, b)
	}
}

// logical compiles && and ||: decisive is the value of a that leaves b unevaluated.
func (c *compiler) logical(decisive bool, a, b operand) operand {
	a, b = c.condition(a), c.condition(b)
	left, right := a.eval, b.eval
	return c.pure(boolType, func(env *Env) value.Value {
		if left(env).Bool() == decisive {
			return value.OfBool(decisive)
		}
		return value.OfBool(right(env).Bool())
	}, a, b)
}

func (c *compiler) fallback(at int, a, b operand) operand {
	both, t := c.alternatives(at, a, b)
	t.Nullable = a.typ.Nullable && b.typ.Nullable
	left, right := both[0].eval, both[1].eval
	return c.pure(t, func(env *Env) value.Value {
		if v := left(env); !v.IsNil() {
			return v
		}
		return right(env)
	}, both...)
}

func (c *compiler) conditional(n *ast.ConditionalNode) operand {
	test := c.compile(n.Cond)
	if n.Exp1 == n.Cond { // a ?: b
		if kind := test.typ.Kind; !test.faulty && kind != value.Bool {
			c.errorAt(test.offset, codeType, "?: takes a boolean, not %s", test.typ).Fix("supply a fallback with ??")
			return faulty
		}
		return c.logical(true, test, c.compile(n.Exp2))
	}
	test = c.condition(test)
	branches, t := c.alternatives(start(n.Exp2), c.compile(n.Exp1), c.compile(n.Exp2))
	holds, then, otherwise := test.eval, branches[0].eval, branches[1].eval
	return c.pure(t, func(env *Env) value.Value {
		if holds(env).Bool() {
			return then(env)
		}
		return otherwise(env)
	}, test, branches[0], branches[1])
}

// Limits on what an expression may build from one row.
const (
	maxText = 64 << 20
	maxList = 1_000_000

	errLongText value.Error = "the text would be longer than 64 MiB"
	errLongList value.Error = "the list would have more than 1,000,000 elements"
)

func intRange(args []value.Value, arena *value.Arena) (value.Value, error) {
	first, last := args[0].Int(), args[1].Int()
	if last < first {
		return value.OfList(nil), nil
	}
	if uint64(last-first) >= maxList {
		return value.Value{}, errLongList
	}
	elements := arena.Values(int(last - first + 1))
	for i := range last - first + 1 {
		elements = append(elements, value.OfInt(first+i))
	}
	return value.OfList(elements), nil
}
