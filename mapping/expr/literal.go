package expr

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"walmap/mapping/value"
)

var (
	boolType = value.Of(value.Bool)
	intType  = value.Of(value.Int)
	textType = value.Of(value.Text)
	jsonType = value.Of(value.JSON).OrNil(true)
)

func (c *compiler) literal(node ast.Node) operand {
	switch n := node.(type) {
	case *ast.BoolNode:
		return constant(boolType, value.OfBool(n.Value))
	case *ast.IntegerNode:
		return numberLiteral(value.OfInt(int64(n.Value)))
	case *ast.FloatNode:
		return c.decimalLiteral(n)
	case *ast.StringNode:
		if !utf8.ValidString(n.Value) {
			c.errorAt(start(n), codeConstant, "the text is not UTF-8").Fix(`write bytes as b"..."`)
			return faulty
		}
		return constant(textType, value.OfString(n.Value))
	case *ast.BytesNode:
		return constant(value.Of(value.Bytes), value.OfBytes(n.Value))
	case *ast.ArrayNode:
		return c.listLiteral(n)
	case *ast.MapNode:
		return c.mapLiteral(n)
	default:
		return constant(value.Of(value.Nil), value.Value{})
	}
}

// decimalLiteral goes back to the source, since the parser has rounded the number to a float.
func (c *compiler) decimalLiteral(n *ast.FloatNode) operand {
	at := n.Location()
	v, err := value.ToDecimal(value.OfString(strings.ReplaceAll(string(c.source[at.From:at.To]), "_", "")))
	if err != nil {
		c.errorAt(at.From, codeConstant, "%v", err).Fix("write a number such as 1.25")
		return faulty
	}
	return numberLiteral(v)
}

func numberLiteral(v value.Value) operand {
	t := value.DecimalType(v.Digits())
	t.Kind, t.Literal = v.Kind(), true
	if v.Kind() == value.Int {
		t.Bits = 32
		if v.Int() > math.MaxInt32 {
			t.Bits = 64
		}
	}
	return constant(t, v)
}

// elements gives the type of a literal's elements: the one they have in common, or else JSON.
func (c *compiler) elements(operands []operand) value.Type {
	t, ok := commonTypeOf(operands)
	if !ok || slices.ContainsFunc(operands, func(o operand) bool { return !keepsText(o.typ, t) }) {
		t = jsonType
	}
	for i, o := range operands {
		if t.Kind == value.JSON {
			o = c.plain(o)
		}
		operands[i] = c.convert(o, t)
	}
	return t
}

// keepsText tells whether a conversion leaves values as they read: toJSON must not make a date a timestamp.
func keepsText(from, to value.Type) bool {
	if from.Elem != nil && to.Elem != nil {
		return keepsText(*from.Elem, *to.Elem)
	}
	return to.Kind == value.Decimal || converter(from, to) == nil
}

func (c *compiler) compileAll(nodes []ast.Node) []operand {
	operands := make([]operand, len(nodes))
	for i, node := range nodes {
		operands[i] = c.compile(node)
	}
	return operands
}

func (c *compiler) listLiteral(n *ast.ArrayNode) operand {
	operands := c.compileAll(n.Nodes)
	t := value.ListType(c.elements(operands))
	evals := evaluators(operands)
	return c.pure(t, func(env *Env) value.Value { return value.OfList(evalAll(env, evals)) }, operands...)
}

const errNilKey value.Error = "a map's key is nil"

func (c *compiler) mapLiteral(n *ast.MapNode) operand {
	var keys, members []operand
	for _, node := range n.Pairs {
		if pair, ok := node.(*ast.PairNode); ok {
			keys, members = append(keys, c.text(c.compile(pair.Key))), append(members, c.compile(pair.Value))
		}
	}
	t := value.MapType(c.elements(members))
	return c.pure(t, func(env *Env) value.Value {
		entries := env.Arena.Entries(len(keys))
		for i := range keys {
			key := keys[i].eval(env)
			if key.IsNil() {
				return env.fail(errNilKey)
			}
			entries = append(entries, value.Entry{Key: key.Text(), Value: members[i].eval(env)})
		}
		return value.OfMap(entries)
	}, append(members, keys...)...)
}
