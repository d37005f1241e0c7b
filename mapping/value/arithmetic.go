package value

import (
	"math"

	"github.com/cockroachdb/apd/v3"
)

// The functions of this file take two Floats, or any mix of Ints and Decimals. Two Ints give an Int, except in Divide.

// quotientDigits is the length of a quotient that does not end, as in IEEE 754's decimal128.
const quotientDigits = 34

// exact never rounds. Like PostgreSQL, it answers ∞ - ∞ with NaN.
var exact = apd.Context{
	MaxExponent: apd.MaxExponent,
	MinExponent: apd.MinExponent,
	Traps:       apd.DefaultTraps &^ apd.InvalidOperation,
	Rounding:    apd.RoundHalfUp,
}

// Add gives a + b.
func Add(a, b Value) (Value, error) {
	if a.kind == Float {
		return floatResult(a, b, a.Float()+b.Float())
	}
	if x, y, scale, ok := align(a, b); ok {
		if sum, ok := add(x, y); ok {
			return shortResult(a, b, sum, scale), nil
		}
	}
	return longResult(a, b, exact.Add)
}

// Subtract gives a - b.
func Subtract(a, b Value) (Value, error) {
	if a.kind == Float {
		return floatResult(a, b, a.Float()-b.Float())
	}
	if x, y, scale, ok := align(a, b); ok {
		if difference, ok := subtract(x, y); ok {
			return shortResult(a, b, difference, scale), nil
		}
	}
	return longResult(a, b, exact.Sub)
}

// Multiply gives a × b.
func Multiply(a, b Value) (Value, error) {
	if a.kind == Float {
		return floatResult(a, b, a.Float()*b.Float())
	}
	if a.isShort() && b.isShort() && a.scale+b.scale <= shortDigits {
		if product, ok := multiply(a.num, b.num); ok {
			return shortResult(a, b, product, a.scale+b.scale), nil
		}
	}
	return longResult(a, b, exact.Mul)
}

// Remainder gives what is left of a after taking out whole b's. It has the sign of a.
func Remainder(a, b Value) (Value, error) {
	if b.isZero() {
		return Value{}, ErrDivisionByZero
	}
	if a.kind == Float {
		return floatResult(a, b, math.Mod(a.Float(), b.Float()))
	}
	if x, y, scale, ok := align(a, b); ok {
		return shortResult(a, b, x%y, scale), nil
	}
	x, y := a.long(), b.long()
	wholeDigits := x.NumDigits() + int64(max(x.Exponent-y.Exponent, 0))
	return longResult(a, b, exact.WithPrecision(uint32(wholeDigits+y.NumDigits())).Rem)
}

// Divide gives a / b: for Ints and Decimals, exactly if the quotient ends and otherwise to 34 digits.
func Divide(a, b Value) (Value, error) {
	if b.isZero() {
		return Value{}, ErrDivisionByZero
	}
	if a.kind == Float {
		return floatResult(a, b, a.Float()/b.Float())
	}
	if a.isShort() && b.isShort() {
		if quotient, ok := shortQuotient(a, b); ok {
			return quotient, nil
		}
	}
	a.kind = Decimal
	return longResult(a, b, longQuotient)
}

// shortQuotient turns each factor 2 or 5 of the divisor into a step of the scale; what is left must divide evenly.
func shortQuotient(a, b Value) (Value, bool) {
	n, divisor, scale, ok := a.num, b.num, a.scale-b.scale, true
	for ; divisor%10 == 0; scale++ {
		divisor /= 10
	}
	for ; ok && divisor%2 == 0; scale++ {
		divisor /= 2
		n, ok = multiply(n, 5)
	}
	for ; ok && divisor%5 == 0; scale++ {
		divisor /= 5
		n, ok = multiply(n, 2)
	}
	if ok && scale < 0 {
		n, ok = multiply(n, powersOfTen[-scale])
		scale = 0
	}
	switch {
	case !ok:
		return Value{}, false
	case divisor == 1:
		return OfDecimal(n, int(scale)), true
	default:
		return OfDecimal(n/divisor, int(scale)), n%divisor == 0 && n != math.MinInt64
	}
}

func longQuotient(d, x, y *apd.Decimal) (apd.Condition, error) {
	// A quotient that ends gains a digit at most for each factor 2 of the divisor: fewer than 4 for each of its digits.
	longestExact := uint32(x.NumDigits() + 4*y.NumDigits())
	condition, err := exact.WithPrecision(max(longestExact, quotientDigits)).Quo(d, x, y)
	if err == nil && condition.Inexact() && longestExact > quotientDigits {
		condition, err = exact.WithPrecision(quotientDigits).Quo(d, x, y)
	}
	if !condition.Inexact() {
		d.Reduce(d)
	}
	return condition, err
}

// Power gives a to the power of the Int n. It takes an Int as a Decimal, since n may be negative.
func Power(a, n Value) (Value, error) {
	if magnitude(n.num) > MaxExponent {
		return Value{}, errExponent
	}
	one := OfDecimal(1, 0)
	if a.kind == Float {
		one = OfFloat(1, int(a.scale))
	}
	power := one
	var err error
	for bit := uint64(1 << 10); bit > 0 && err == nil; bit >>= 1 {
		if power, err = Multiply(power, power); err == nil && magnitude(n.num)&bit != 0 {
			power, err = Multiply(power, a)
		}
	}
	if err != nil || n.num >= 0 {
		return power, err
	}
	return Divide(one, power)
}

// Negate gives -v, for a number or a Duration.
func Negate(v Value) (Value, error) {
	switch v.kind {
	case Float:
		return OfFloat(-v.Float(), int(v.scale)), nil
	case Duration:
		return Scale(v, OfInt(-1))
	default:
		return Subtract(OfInt(0), v)
	}
}

// Abs gives the magnitude of a number or a Duration.
func Abs(v Value) (Value, error) {
	if Compare(v, Value{kind: v.kind}) < 0 {
		return Negate(v)
	}
	return v, nil
}

func (v Value) isZero() bool {
	switch {
	case v.kind == Float:
		return v.Float() == 0
	case v.isShort():
		return v.num == 0
	default:
		return v.long().IsZero()
	}
}

func shortResult(a, b Value, n int64, scale int32) Value {
	return Value{kind: max(a.kind, b.kind), num: n, scale: scale}
}

func longResult(a, b Value, operation func(d, x, y *apd.Decimal) (apd.Condition, error)) (Value, error) {
	if a.kind == Int && b.kind == Int {
		return Value{}, ErrOverflow
	}
	d := new(apd.Decimal)
	if _, err := operation(d, a.long(), b.long()); err != nil {
		return Value{}, ErrOverflow
	}
	return ofLong(d), nil
}

func floatResult(a, b Value, f float64) (Value, error) {
	result := OfFloat(f, int(max(a.scale, b.scale)))
	if !result.IsFinite() && a.IsFinite() && b.IsFinite() {
		return Value{}, ErrOverflow
	}
	return result, nil
}
