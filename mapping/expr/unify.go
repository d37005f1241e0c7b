package expr

import (
	"slices"

	"walmap/mapping/value"
)

// commonType gives the type that holds the values of both.
func commonType(a, b value.Type) (value.Type, bool) {
	t, ok := a, true
	switch {
	case a.Kind == value.Nil:
		t = b
	case b.Kind == value.Nil:
	case a.Kind == value.JSON || b.Kind == value.JSON:
		t, ok = value.Of(value.JSON), a.HasText() && b.HasText()
	case a.Kind.IsNumber() && b.Kind.IsNumber():
		t, ok = commonNumber(a, b)
	case a.Kind != b.Kind:
		t, ok = value.Of(value.Timestamp), isLocal(a.Kind) && isLocal(b.Kind)
	case a.Elem != nil:
		var elem value.Type
		elem, ok = commonType(*a.Elem, *b.Elem)
		t.Elem = &elem
	case a.Kind == value.Row:
		ok = a.Shape == b.Shape
	case a.Kind == value.Text:
		t.UUID = a.UUID && b.UUID
		if !slices.Equal(a.Labels, b.Labels) {
			t.Labels = nil
		}
	}
	return t.OrNil(a.Nullable || b.Nullable), ok
}

func isLocal(kind value.Kind) bool { return kind == value.Date || kind == value.Timestamp }

func commonNumber(a, b value.Type) (value.Type, bool) {
	if b.Kind == value.Float {
		a, b = b, a
	}
	if a.Kind == value.Float {
		if b.Kind == value.Int && !b.Literal || b.Kind == value.Float && b.Bits != a.Bits {
			return value.Of(value.Float), true
		}
		return value.Type{Kind: value.Float, Bits: a.Bits}, b.Kind != value.Decimal || b.Literal
	}
	t := exactType(max(a.Kind, b.Kind), max(whole(a), whole(b)), max(a.Scale, b.Scale), a, b)
	if t.Kind == value.Int {
		t.Bits = max(a.Bits, b.Bits)
	}
	return t, true
}

// whole gives how many digits a type of known precision has before the point.
func whole(t value.Type) int { return t.Precision - t.Scale }

// exactType gives an Int or Decimal type with so many digits, as far as those of its sources are known.
func exactType(kind value.Kind, whole, scale int, sources ...value.Type) value.Type {
	t := value.DecimalType(whole, scale)
	if kind == value.Int {
		t = value.Of(value.Int)
		t.Precision = min(t.Precision, whole)
	}
	t.Literal = true
	for _, source := range sources {
		t.Literal = t.Literal && source.Literal
		if source.Precision == 0 && kind != value.Int {
			t.Precision = 0
		}
		if !source.Scaled {
			t.Scale, t.Scaled = 0, false
		}
	}
	return t
}

func commonTypeOf(operands []operand) (t value.Type, ok bool) {
	for _, o := range operands {
		if t, ok = commonType(t, o.typ); !ok {
			return t, false
		}
	}
	return t, true
}

// alternatives converts operands that must have one type. Text beside a date or a time is read as one.
func (c *compiler) alternatives(offset int, operands ...operand) ([]operand, value.Type) {
	if i := slices.IndexFunc(operands, func(o operand) bool { return o.typ.Kind.IsTemporal() }); i >= 0 {
		for k, o := range operands {
			operands[k] = c.adapt(o, operands[i].typ)
		}
	}
	if anyFaulty(operands...) {
		return operands, value.Type{}
	}
	t, ok := commonTypeOf(operands)
	if !ok {
		other := slices.IndexFunc(operands, func(o operand) bool { return o.typ.Kind != operands[0].typ.Kind })
		operands[0] = c.clash(offset, "%s and %s cannot stand for the same value", operands[0].typ, operands[max(other, 1)].typ)
		return operands, t
	}
	for i, o := range operands {
		operands[i] = c.convert(o, t)
	}
	return operands, t
}

// adapt reads a literal as the type that it stands beside: a number as a float, and text as a date, time or UUID.
func (c *compiler) adapt(o operand, beside value.Type) operand {
	return c.convert(o, adapted(o.typ, beside, o.constant))
}

func adapted(t, beside value.Type, isConstant bool) value.Type {
	switch {
	case t.Elem != nil && t.Kind == beside.Kind:
		elem := adapted(*t.Elem, *beside.Elem, isConstant)
		t.Elem = &elem
		return t
	case t.Literal && beside.Kind == value.Float,
		isConstant && t.Kind == value.Text && (beside.UUID || beside.Kind.IsTemporal()):
		return beside
	default:
		return t
	}
}

// clash reports two types that do not go together.
func (c *compiler) clash(offset int, format string, a, b value.Type) operand {
	f := c.errorAt(offset, codeType, format, a, b)
	has := func(kind value.Kind) bool { return a.Kind == kind || b.Kind == kind }
	switch {
	case has(value.Float) && (has(value.Decimal) || has(value.JSON)):
		f.Fix("convert the decimal with float(x)").Fix("convert the float with decimal(x)")
	case has(value.Instant) && (isLocal(a.Kind) || isLocal(b.Kind)):
		f.Fix(`say which zone the local time is in, as in atZone(x, "Europe/Berlin")`)
	case has(value.Row):
		f.Fix("use a column of the row, as in customer.name")
	case has(value.Text) && (a.Kind.IsTemporal() || b.Kind.IsTemporal()):
		f.Fix("read the text with parseDate, parseTimestamp or parseInstant").Fix("make both text with string(x)")
	case a.Kind.IsTemporal() || b.Kind.IsTemporal():
		f.Fix(`shift a time by a duration such as duration("90m"), and a date by whole days`)
	case has(value.Text) && a.Kind != b.Kind:
		f.Fix("make both text with string(x)").Fix("read the text with int(x) or decimal(x)")
	default:
		f.Fix("convert them to one type, with int(x), decimal(x), float(x) or string(x)")
	}
	return faulty
}
