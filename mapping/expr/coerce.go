package expr

import (
	"walmap/mapping/value"
)

// conversionFixes say how to get a value of a kind.
var conversionFixes = map[value.Kind]string{
	value.Bool:      `compare it, as in x == "Y", x != 0 or x != nil`,
	value.Int:       "convert it with int(x)",
	value.Decimal:   "convert it with decimal(x)",
	value.Float:     "convert it with float(x)",
	value.Text:      "convert it with string(x)",
	value.Timestamp: "read it with parseTimestamp(x, pattern)",
	value.Instant:   `make an instant with atZone(x, "UTC"), parseInstant(x) or fromUnix(x)`,
	value.List:      `give an array, a join with many: true, or split(x, ",")`,
	value.Map:       "give a JSON object, such as fromJSON(x)",
}

// mismatch reports that an operand is not of the kind that its place needs.
func (c *compiler) mismatch(o operand, want value.Kind) operand {
	c.errorAt(o.offset, codeType, "this is %s, where %s is needed", o.typ, want).Fix("%s", conversionFixes[want])
	return faulty
}

// want gives an operand that is nil or of the kind. JSON is checked at run time, and anything else now.
func (c *compiler) want(o operand, kind value.Kind) operand {
	if o.faulty || o.typ.Kind == kind {
		return o
	}
	t := value.Of(kind).OrNil(true)
	if element, ok := o.typ.Element(); ok && (kind == value.List || kind == value.Map) {
		t.Elem = &element
	}
	switch o.typ.Kind {
	case value.Nil:
		o.typ = t
		return o
	case value.JSON:
		eval := o.eval
		return c.pure(t, func(env *Env) value.Value { return env.check(value.Narrow(eval(env), kind, &env.Arena)) }, o)
	default:
		return c.mismatch(o, kind)
	}
}

func (c *compiler) condition(o operand) operand { return c.want(o, value.Bool) }

func (c *compiler) list(o operand) operand { return c.want(o, value.List) }

// number gives an operand of a number's kind; JSON numbers are decimals.
func (c *compiler) number(o operand) operand {
	if o.typ.Kind.IsNumber() {
		return o
	}
	return c.want(o, value.Decimal)
}

// unwrapped turns a whole JSON column that holds a scalar into that scalar.
func (c *compiler) unwrapped(o operand) operand {
	if o.typ.Kind != value.JSON {
		return o
	}
	return c.unary(o.typ.OrNil(true), value.Unwrap, o)
}

// plain refuses rows, which have no text, no order and no equality.
func (c *compiler) plain(o operand) operand {
	if o.faulty || o.typ.HasText() {
		return o
	}
	c.errorAt(o.offset, codeType, "this is a %s, where a plain value is needed", o.typ).
		Fix("name a column, as in customer.name or map(lines, .qty)")
	return faulty
}

// text gives an operand's text form.
func (c *compiler) text(o operand) operand {
	if o = c.plain(o); o.faulty || o.typ.Kind == value.Text {
		return o
	}
	eval := o.eval
	return c.pure(value.Of(value.Text).OrNil(o.typ.Nullable), func(env *Env) value.Value {
		return value.ToText(eval(env), &env.Arena)
	}, o)
}

// convert gives an operand the type that commonType or adapted found for it.
func (c *compiler) convert(o operand, to value.Type) operand {
	fn := converter(o.typ, to)
	if fn == nil || o.faulty {
		return o
	}
	to.Nullable = false
	return c.apply(to, func(args []value.Value, arena *value.Arena) (value.Value, error) { return fn(args[0], arena) }, o)
}

// conversion changes a value that is not nil.
type conversion func(value.Value, *value.Arena) (value.Value, error)

// converter gives nil if values can stay as they are.
func converter(from, to value.Type) conversion {
	switch {
	case from.Kind == value.Nil || to.Kind == value.JSON:
		return nil
	case from.Elem != nil:
		return elementConverter(converter(*from.Elem, *to.Elem))
	case from.Kind == value.Text && (to.Kind != value.Text || to.UUID && !from.UUID):
		return func(v value.Value, _ *value.Arena) (value.Value, error) { return value.Parse(v.Text(), to) }
	case from.Kind == to.Kind && (to.Kind != value.Float || from.Bits == to.Bits):
		return nil
	case to.Kind == value.Float && from.Literal:
		return func(v value.Value, _ *value.Arena) (value.Value, error) { return value.NearestFloat(v, to.Bits), nil }
	case to.Kind == value.Float:
		return func(v value.Value, _ *value.Arena) (value.Value, error) { return value.ToFloat(v, to.Bits) }
	case to.Kind == value.Decimal:
		return func(v value.Value, _ *value.Arena) (value.Value, error) { return value.ToDecimal(v) }
	default:
		return func(v value.Value, _ *value.Arena) (value.Value, error) { return value.ToTimestamp(v) }
	}
}

func elementConverter(convert conversion) conversion {
	if convert == nil {
		return nil
	}
	return func(v value.Value, arena *value.Arena) (_ value.Value, err error) {
		element := func(v value.Value) value.Value {
			if err == nil && !v.IsNil() {
				v, err = convert(v, arena)
			}
			return v
		}
		if v.Kind() == value.Map {
			entries := arena.Entries(len(v.Entries()))
			for _, entry := range v.Entries() {
				entries = append(entries, value.Entry{Key: entry.Key, Value: element(entry.Value)})
			}
			return value.OfMap(entries), err
		}
		elements := arena.Values(len(v.List()))
		for _, e := range v.List() {
			elements = append(elements, element(e))
		}
		return value.OfList(elements), err
	}
}
