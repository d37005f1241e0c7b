package expr

import (
	"github.com/expr-lang/expr/ast"

	"walmap/mapping/value"
)

// loopFunctions are those that evaluate an expression for each element of a list, which it sees as #.
func loopFunctions() map[string]function {
	isFound := func(_ []value.Value, i int) value.Value { return value.OfBool(i >= 0) }
	isMissing := func(_ []value.Value, i int) value.Value { return value.OfBool(i < 0) }
	return map[string]function{
		"map":           looping("list, expression", (*compiler).mapList),
		"filter":        looping("list, condition", (*compiler).filter),
		"count":         looping("list, condition?", (*compiler).count),
		"one":           looping("list, condition", (*compiler).one),
		"sum":           looping("list, expression?", (*compiler).sum),
		"mean":          looping("list", (*compiler).mean),
		"sortBy":        looping("list, expression, order?", (*compiler).sortBy),
		"sort":          looping("list, order?", (*compiler).sortBy),
		"any":           search{outcome: isFound, typ: &boolType}.function(),
		"none":          search{outcome: isMissing, typ: &boolType}.function(),
		"all":           search{outcome: isMissing, typ: &boolType, failing: true}.function(),
		"find":          search{outcome: foundElement}.function(),
		"findLast":      search{outcome: foundElement, backward: true}.function(),
		"findIndex":     search{outcome: foundIndex, typ: &indexType}.function(),
		"findLastIndex": search{outcome: foundIndex, typ: &indexType, backward: true}.function(),
	}
}

// loop is a list and an expression on its elements.
type loop struct {
	list, body     operand
	element, index Variable
	rest           []operand // further arguments
}

func looping(parameters string, compile func(*compiler, *loop) operand) function {
	return function{parameters: parameters, lazy: true, compile: func(c *compiler, call *call) operand {
		l := &loop{list: c.list(c.compile(call.nodes[0]))}
		if l.list.faulty {
			return faulty
		}
		var scope Scope
		scope, l.element = c.scope.WithVariable("#", *l.list.typ.Elem)
		scope, l.index = scope.WithVariable("#index", intType)
		l.body = l.element.read(*l.list.typ.Elem)
		l.body.offset = l.list.offset
		for _, node := range call.nodes[1:] {
			if predicate, ok := node.(*ast.PredicateNode); ok {
				l.body = c.within(scope, predicate.Node)
			} else {
				l.rest = append(l.rest, c.compile(node))
			}
		}
		if l.body.faulty || anyFaulty(l.rest...) {
			return faulty
		}
		return compile(c, l)
	}}
}

// at evaluates the body for one element. After a row error it does no more work.
func (l *loop) at(env *Env, elements []value.Value, i int) value.Value {
	if env.err != nil {
		return value.Value{}
	}
	env.Set(l.element, elements[i])
	env.Set(l.index, value.OfInt(int64(i)))
	return l.body.eval(env)
}

// over makes the operand that gives nil for a nil list, and otherwise calls fn.
func (l *loop) over(t value.Type, fn func(env *Env, elements []value.Value) value.Value) operand {
	return combine(t.OrNil(l.list.typ.Nullable), func(env *Env) value.Value {
		list := l.list.eval(env)
		if list.IsNil() {
			return list
		}
		return fn(env, list.List())
	}, l.list, l.body)
}

func (l *loop) results(env *Env, elements []value.Value) []value.Value {
	results := env.Arena.Values(len(elements))
	for i := range elements {
		results = append(results, l.at(env, elements, i))
	}
	return results
}

func (c *compiler) mapList(l *loop) operand {
	return l.over(value.ListType(l.body.typ), func(env *Env, elements []value.Value) value.Value {
		return value.OfList(l.results(env, elements))
	})
}

func (c *compiler) filter(l *loop) operand {
	l.body = c.condition(l.body)
	return l.over(l.list.typ, func(env *Env, elements []value.Value) value.Value {
		kept := env.Arena.Values(len(elements))
		for i, element := range elements {
			if l.at(env, elements, i).Bool() {
				kept = append(kept, element)
			}
		}
		return value.OfList(kept)
	})
}

func (c *compiler) count(l *loop) operand {
	if kind := l.body.typ.Kind; l.body.offset == l.list.offset && kind != value.Bool && kind != value.JSON {
		c.errorAt(l.list.offset, codeArguments, "count needs a condition").Fix("use len(list) to count all elements")
		return faulty
	}
	l.body = c.condition(l.body)
	return l.over(intType, func(env *Env, elements []value.Value) value.Value {
		var n int64
		for i := range elements {
			if l.at(env, elements, i).Bool() {
				n++
			}
		}
		return value.OfInt(n)
	})
}

func (c *compiler) one(l *loop) operand {
	return c.unary(boolType, func(n value.Value) (value.Value, error) { return value.OfBool(n.Int() == 1), nil }, c.count(l))
}

// total adds up the body's values, leaving out nil as SQL does, and gives finish the sum and their number.
func (l *loop) total(t value.Type, finish func(sum value.Value, count int64) (value.Value, error)) operand {
	zero, add := value.OfInt(0), value.Add
	switch l.body.typ.Kind {
	case value.Decimal:
		zero = value.OfDecimal(0, 0)
	case value.Float:
		zero = value.OfFloat(0, l.body.typ.Bits)
	case value.Duration:
		zero, add = value.OfDuration(0), value.Later
	}
	return l.over(t, func(env *Env, elements []value.Value) value.Value {
		sum, count := zero, int64(0)
		for i := range elements {
			if v := l.at(env, elements, i); !v.IsNil() {
				sum = env.check(add(sum, v))
				count++
			}
		}
		if env.err != nil {
			return value.Value{}
		}
		return env.check(finish(sum, count))
	})
}

func (c *compiler) sum(l *loop) operand {
	if l.body.typ.Kind != value.Duration {
		l.body = c.number(l.body)
	}
	t := value.Of(l.body.typ.Kind)
	if t.Kind == value.Decimal || t.Kind == value.Float {
		t.Bits, t.Scale, t.Scaled = l.body.typ.Bits, l.body.typ.Scale, l.body.typ.Scaled
	}
	return l.total(t, func(sum value.Value, _ int64) (value.Value, error) { return sum, nil })
}

func (c *compiler) mean(l *loop) operand {
	l.body = c.number(l.body)
	t := value.Of(max(l.body.typ.Kind, value.Decimal))
	l.body = c.convert(l.body, t)
	return l.total(t.OrNil(true), func(sum value.Value, count int64) (value.Value, error) {
		switch {
		case count == 0:
			return value.Value{}, nil
		case sum.Kind() == value.Float:
			return value.Divide(sum, value.OfFloat(float64(count), 64))
		default:
			return value.Divide(sum, value.OfInt(count))
		}
	})
}

func (c *compiler) sortBy(l *loop) operand {
	l.body = c.plain(l.body)
	sign := 1
	if len(l.rest) > 0 {
		order, ok := c.constantText(l.rest[0], "the order")
		if !ok {
			return faulty
		}
		if sign, ok = map[string]int{"asc": 1, "desc": -1}[order]; !ok {
			c.errorAt(l.rest[0].offset, codeConstant, "there is no order %q", order).Fix(`write "asc" or "desc"`)
			return faulty
		}
	}
	return l.over(l.list.typ, func(env *Env, elements []value.Value) value.Value {
		return pick(sortedPositions(l.results(env, elements), sign, &env.Arena), elements)
	})
}

// search is a function that stops at the first element for which its condition holds.
type search struct {
	backward bool
	failing  bool        // it looks for one where the condition does not hold
	typ      *value.Type // nil for that of an element
	outcome  func(elements []value.Value, found int) value.Value
}

var indexType = intType.OrNil(true)

func foundElement(elements []value.Value, i int) value.Value {
	if i < 0 {
		return value.Value{}
	}
	return elements[i]
}

func foundIndex(_ []value.Value, i int) value.Value {
	if i < 0 {
		return value.Value{}
	}
	return value.OfInt(int64(i))
}

func (s search) function() function {
	return looping("list, condition", func(c *compiler, l *loop) operand {
		l.body = c.condition(l.body)
		t := l.list.typ.Elem.OrNil(true)
		if s.typ != nil {
			t = *s.typ
		}
		return l.over(t, func(env *Env, elements []value.Value) value.Value {
			for i := range elements {
				if s.backward {
					i = len(elements) - 1 - i
				}
				if l.at(env, elements, i).Bool() != s.failing {
					return s.outcome(elements, i)
				}
			}
			return s.outcome(elements, -1)
		})
	})
}
