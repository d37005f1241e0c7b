package expr

import (
	"time"

	"walmap/mapping/value"
)

type operation func(a, b value.Value) (value.Value, error)

var numberOperations = map[string]operation{
	"+": value.Add, "-": value.Subtract, "*": value.Multiply, "/": value.Divide, "%": value.Remainder,
}

func (c *compiler) arithmetic(operator string, at int, a, b operand) operand {
	x, y := a.typ.Kind, b.typ.Kind
	isText := func(kind value.Kind) bool { return kind == value.Text || kind == value.JSON || kind == value.Nil }
	isNumber := func(kind value.Kind) bool { return kind.IsNumber() || kind == value.JSON || kind == value.Nil }
	switch {
	case operator == "+" && x == value.JSON && y == value.JSON:
		return c.apply(jsonType, addDynamic, c.unwrapped(a), c.unwrapped(b))
	case isNumber(x) && isNumber(y):
		return c.numberArithmetic(operator, at, c.number(a), c.number(b))
	case operator == "+" && isText(x) && isText(y):
		return c.apply(textType, concatenate, c.want(c.unwrapped(a), value.Text), c.want(c.unwrapped(b), value.Text))
	case x.IsTemporal() || y.IsTemporal():
		if o, ok := c.timeArithmetic(operator, a, b); ok {
			return o
		}
	}
	return c.undefined(operator, at, a.typ, b.typ)
}

func (c *compiler) undefined(operator string, at int, a, b value.Type) operand {
	if operator == "%" {
		operator = "%%"
	}
	return c.clash(at, operator+" cannot combine %s and %s", a, b)
}

func concatenate(args []value.Value, arena *value.Arena) (value.Value, error) {
	if len(args[0].Bytes())+len(args[1].Bytes()) > maxText {
		return value.Value{}, errLongText
	}
	return keepText(arena, append(append(arena.Buffer(), args[0].Bytes()...), args[1].Bytes()...))
}

// addDynamic adds two JSON members, which may be numbers or strings.
func addDynamic(args []value.Value, arena *value.Arena) (value.Value, error) {
	if args[0].Kind() == value.Text && args[1].Kind() == value.Text {
		return concatenate(args, arena)
	}
	for i, arg := range args {
		var err error
		if args[i], err = value.Narrow(arg, value.Decimal, arena); err != nil {
			return value.Value{}, err
		}
	}
	return value.Add(args[0], args[1])
}

func (c *compiler) numberArithmetic(operator string, at int, a, b operand) operand {
	t, ok := commonNumber(a.typ, b.typ)
	switch {
	case anyFaulty(a, b):
		return faulty
	case !ok:
		return c.undefined(operator, at, a.typ, b.typ)
	case t.Kind == value.Float:
		if a.typ.Kind != b.typ.Kind { // as in PostgreSQL, only two reals give a real
			t = value.Of(value.Float)
		}
		a, b = c.convert(a, t), c.convert(b, t)
	default:
		t = resultType(operator, a.typ, b)
	}
	return c.binary(t, numberOperations[operator], a, b)
}

// resultType bounds the digits of exact arithmetic.
func resultType(operator string, a value.Type, right operand) value.Type {
	b := right.typ
	kind := max(a.Kind, b.Kind)
	switch operator {
	case "*":
		return exactType(kind, whole(a)+whole(b), a.Scale+b.Scale, a, b)
	case "%":
		return exactType(kind, min(whole(a), whole(b)), max(a.Scale, b.Scale), a, b)
	case "/":
		return quotientType(a, right)
	default:
		return exactType(kind, max(whole(a), whole(b))+1, max(a.Scale, b.Scale), a, b)
	}
}

// quotientType knows the digits if the divisor is a constant, such as 100, by which every quotient ends.
func quotientType(a value.Type, divisor operand) value.Type {
	unknown := value.Type{Kind: value.Decimal, Literal: a.Literal && divisor.typ.Literal}
	if !divisor.constant || divisor.typ.Nullable {
		return unknown
	}
	one, by := value.OfInt(1), divisor.eval(nil)
	reciprocal, err := value.Divide(one, by)
	if err != nil {
		return unknown
	}
	if product, err := value.Multiply(reciprocal, by); err != nil || !value.Equal(product, one) {
		return unknown
	}
	wholeDigits, scale := reciprocal.Digits()
	if wholeDigits == 0 {
		divisorDigits, _ := by.Digits()
		wholeDigits = 1 - divisorDigits
	}
	t := exactType(value.Decimal, whole(a)+wholeDigits, a.Scale+scale, a)
	t.Literal = unknown.Literal
	return t
}

func (c *compiler) power(base, exponent operand) operand {
	base = c.number(base)
	t := value.Type{Kind: value.Decimal, Literal: base.typ.Literal && exponent.typ.Literal}
	if base.typ.Kind == value.Float {
		t = base.typ
	}
	return c.binary(t, value.Power, base, c.want(exponent, value.Int))
}

// timeSignature is an operator with the kinds of its operands.
type timeSignature struct {
	left     value.Kind
	operator string
	right    value.Kind
}

var timeOperations = map[timeSignature]struct {
	result value.Kind
	apply  operation
}{
	{value.Date, "+", value.Int}:            {value.Date, value.Later},
	{value.Date, "-", value.Int}:            {value.Date, value.Earlier},
	{value.Date, "-", value.Date}:           {value.Int, value.Between},
	{value.Time, "+", value.Duration}:       {value.Time, value.Later},
	{value.Time, "-", value.Duration}:       {value.Time, value.Earlier},
	{value.Time, "-", value.Time}:           {value.Duration, value.Between},
	{value.Timestamp, "+", value.Duration}:  {value.Timestamp, value.Later},
	{value.Timestamp, "-", value.Duration}:  {value.Timestamp, value.Earlier},
	{value.Timestamp, "-", value.Timestamp}: {value.Duration, value.Between},
	{value.Instant, "+", value.Duration}:    {value.Instant, value.Later},
	{value.Instant, "-", value.Duration}:    {value.Instant, value.Earlier},
	{value.Instant, "-", value.Instant}:     {value.Duration, value.Between},
	{value.Duration, "+", value.Duration}:   {value.Duration, value.Later},
	{value.Duration, "-", value.Duration}:   {value.Duration, value.Earlier},
	{value.Duration, "*", value.Int}:        {value.Duration, value.Scale},
	{value.Duration, "*", value.Decimal}:    {value.Duration, value.Scale},
	{value.Duration, "/", value.Duration}:   {value.Decimal, value.Ratio},
}

// timeArithmetic is false if the operator has no meaning for the operands.
func (c *compiler) timeArithmetic(operator string, a, b operand) (operand, bool) {
	if o, ok := c.timeOperation(operator, a, b); ok || operator != "+" && operator != "*" {
		return o, ok
	}
	return c.timeOperation(operator, b, a)
}

func (c *compiler) timeOperation(operator string, a, b operand) (operand, bool) {
	timestamp := value.Of(value.Timestamp)
	switch x, y := a.typ.Kind, b.typ.Kind; {
	case x == value.Date && y == value.Time && operator == "+":
		return c.binary(timestamp, value.Later, c.convert(a, timestamp), b), true
	case x == value.Date && y == value.Duration && isWholeDays(b):
		b = c.unary(intType, wholeDays, b)
	case x == value.Date && (y == value.Duration || y == value.Timestamp):
		a = c.convert(a, timestamp)
	case x == value.Timestamp && y == value.Date:
		b = c.convert(b, timestamp)
	case x == value.Date && y == value.JSON:
		b = c.want(b, value.Int)
	case x == value.Duration && y == value.JSON:
		b = c.number(b)
	}
	operation, ok := timeOperations[timeSignature{a.typ.Kind, operator, b.typ.Kind}]
	if !ok {
		return faulty, anyFaulty(a, b)
	}
	return c.binary(value.Of(operation.result), operation.apply, a, b), true
}

// isWholeDays tells whether a duration is sure to take a date to another date.
func isWholeDays(duration operand) bool {
	if !duration.constant || duration.typ.Nullable {
		return false
	}
	_, err := wholeDays(duration.eval(nil))
	return err == nil
}

func wholeDays(duration value.Value) (value.Value, error) {
	days, err := value.Ratio(duration, value.OfDuration(24*time.Hour))
	if err != nil {
		return days, err
	}
	return value.ToInt(days)
}
