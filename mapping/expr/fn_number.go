package expr

import (
	"slices"

	"walmap/mapping/value"
)

func numberFunctions() map[string]function {
	return map[string]function{
		"int":     {parameters: "x", compile: (*compiler).toInt},
		"decimal": {parameters: "x", compile: (*compiler).toDecimal},
		"float":   {parameters: "x", compile: (*compiler).toFloat},
		"round":   {parameters: "x, places?", compile: (*compiler).round},
		"floor":   toWhole(value.Floor),
		"ceil":    toWhole(value.Ceil),
		"abs":     {parameters: "x", compile: (*compiler).abs},
		"min":     extreme(-1),
		"max":     extreme(+1),
		"bitand":  bitwise(func(a, b int64) int64 { return a & b }),
		"bitor":   bitwise(func(a, b int64) int64 { return a | b }),
		"bitxor":  bitwise(func(a, b int64) int64 { return a ^ b }),
	}
}

// convertible checks the argument of a conversion to a number.
func (c *compiler) convertible(call *call, also ...value.Kind) operand {
	x := call.args[0]
	if kind := x.typ.Kind; kind.IsNumber() || kind == value.Text || kind == value.JSON || kind == value.Nil ||
		slices.Contains(also, kind) {
		return c.unwrapped(x)
	}
	f := c.errorAt(x.offset, codeType, "%s takes a number or text, not %s", call.name, x.typ)
	if x.typ.Kind.IsTemporal() {
		f.Fix(`use toUnix(instant), or divide a duration by another such as duration("1s")`)
	} else {
		f.Fix("give it a number, or text that spells one")
	}
	return faulty
}

func (c *compiler) toInt(call *call) operand {
	return c.unary(intType, value.ToInt, c.convertible(call, value.Bool))
}

func (c *compiler) toDecimal(call *call) operand {
	x := c.convertible(call)
	t := exactType(value.Decimal, whole(x.typ), x.typ.Scale, x.typ)
	t.Literal = false
	return c.unary(t, value.ToDecimal, x)
}

func (c *compiler) toFloat(call *call) operand {
	return c.unary(value.Of(value.Float), func(v value.Value) (value.Value, error) {
		return value.ToFloat(v, 64)
	}, c.convertible(call))
}

// roundedType gives the type of a number rounded to so many places, which may carry into one more digit.
func roundedType(t value.Type, places int) value.Type {
	if t.Kind == value.Float || t.Scaled && places >= t.Scale {
		return t
	}
	t.Scale, t.Precision, t.Scaled = max(places, 0), min(t.Precision, 1)*(whole(t)+1+max(places, 0)), true
	if t.Kind == value.Int {
		return intType
	}
	return t
}

func (c *compiler) round(call *call) operand {
	x, places := c.number(call.args[0]), constant(intType, value.OfInt(0))
	if len(call.args) == 2 {
		places = c.want(call.args[1], value.Int)
	}
	t := value.Of(x.typ.Kind)
	if x.typ.Kind == value.Float {
		t = x.typ
	} else if places.constant {
		t = roundedType(x.typ, int(min(places.eval(nil).Int(), value.MaxExponent)))
	}
	return c.binary(t, value.Round, x, places)
}

func toWhole(fn func(value.Value) (value.Value, error)) function {
	return function{parameters: "x", compile: func(c *compiler, call *call) operand {
		x := c.number(call.args[0])
		return c.unary(roundedType(x.typ, 0), fn, x)
	}}
}

func (c *compiler) abs(call *call) operand {
	x := call.args[0]
	if x.typ.Kind != value.Duration {
		x = c.number(x)
	}
	return c.unary(x.typ, value.Abs, x)
}

func bitwise(fn func(a, b int64) int64) function {
	return simple("a, b", []value.Kind{value.Int, value.Int}, intType,
		func(args []value.Value, _ *value.Arena) (value.Value, error) {
			return value.OfInt(fn(args[0].Int(), args[1].Int())), nil
		})
}

// extreme declares min or max, of one list or of several values.
func extreme(sign int) function {
	return function{parameters: "x, ...", compile: func(c *compiler, call *call) operand {
		if len(call.args) == 1 {
			list := c.list(call.args[0])
			if list.faulty || c.ordered(operand{typ: *list.typ.Elem, offset: list.offset}).faulty {
				return faulty
			}
			return c.unary(list.typ.Elem.OrNil(true), func(v value.Value) (value.Value, error) {
				return findExtreme(v.List(), sign)
			}, list)
		}
		for i, arg := range call.args {
			call.args[i] = c.ordered(arg)
		}
		args, t := c.alternatives(call.offset, call.args...)
		return c.apply(t, func(args []value.Value, _ *value.Arena) (value.Value, error) {
			return findExtreme(args, sign)
		}, args...)
	}}
}

func findExtreme(values []value.Value, sign int) (best value.Value, _ error) {
	for _, v := range values {
		if v.IsNil() {
			continue
		}
		if best.IsNil() {
			best = v
		}
		if err := value.Orderable(v, best); err != nil {
			return value.Value{}, err
		}
		if value.Compare(v, best) == sign {
			best = v
		}
	}
	return best, nil
}
