package value

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// ToDecimal converts a number, or text that spells one. A Float gives the shortest decimal that reads back as it in its
// own width.
func ToDecimal(v Value) (Value, error) {
	switch v.kind {
	case Int, Decimal:
		v.kind = Decimal
		return v, nil
	case Float:
		return v.shortestDecimal(), nil
	case Text:
		return parseDecimal(strings.TrimSpace(v.Text()))
	default:
		return Value{}, mismatch(v.kind, Decimal)
	}
}

// ToInt converts a whole number, text that spells one, or a Bool.
func ToInt(v Value) (Value, error) {
	switch v.kind {
	case Int, Bool:
		return OfInt(v.num), nil
	case Float:
		if f := v.Float(); f == math.Trunc(f) && -(1<<63) <= f && f < 1<<63 {
			return OfInt(int64(f)), nil
		}
	}
	d, err := ToDecimal(v)
	if err != nil {
		return Value{}, err
	}
	n, err := d.scaledInt(0)
	if errors.Is(err, ErrTooManyPlaces) {
		err = ErrNotWhole
	}
	return OfInt(n), err
}

// ToFloat converts a number, or text that spells one, to a Float of 32 or 64 bits. It fails unless the Float is that
// very number or is written with the same digits: 0.1 converts, and 9007199254740993 does not.
func ToFloat(v Value, bits int) (Value, error) {
	switch {
	case v.kind == Float && (int(v.scale) <= bits || OfFloat(v.Float(), bits).num == v.num):
		return OfFloat(v.Float(), bits), nil
	case (v.kind == Int || v.kind == Decimal) && v.isShort() && bits == 64 && magnitude(v.num) < 1e15:
		return OfFloat(float64(v.num)/float64(powersOfTen[v.scale]), bits), nil
	}
	d, err := ToDecimal(v)
	if err != nil {
		return Value{}, err
	}
	f := OfFloat(d.nearestFloat(bits), bits)
	if Compare(f.shortestDecimal(), d) != 0 && Compare(f, d) != 0 {
		return Value{}, ErrInexactFloat
	}
	return f, nil
}

// NearestFloat gives the Float nearest to a number, for a literal that stands beside a float.
func NearestFloat(v Value, bits int) Value { return OfFloat(v.nearestFloat(bits), bits) }

func (v Value) nearestFloat(bits int) float64 {
	if v.kind == Float {
		return v.Float()
	}
	if v.long().Form == apd.NaN {
		return math.NaN()
	}
	f, _ := strconv.ParseFloat(v.long().String(), bits) // out of range, it is an infinity
	return f
}

// shortestDecimal gives the digits by which a Float is known.
func (v Value) shortestDecimal() Value {
	var buffer [32]byte
	d, _ := parseDecimal(borrow(appendFloat(buffer[:0], v.Float(), int(v.scale))))
	return d
}

// exactDecimal gives the very number that a Float is, or an Int or Decimal unchanged.
func (v Value) exactDecimal() Value {
	const longestFloat = 767
	if v.kind != Float {
		return v
	}
	d, _ := parseDecimal(strconv.FormatFloat(v.Float(), 'e', longestFloat, 64))
	return d
}
