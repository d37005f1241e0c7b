package value

import (
	"github.com/cockroachdb/apd/v3"
)

// Round gives a number to so many places, which may be negative, with halves away from zero.
func Round(v, places Value) (Value, error) {
	if magnitude(places.num) > MaxExponent {
		return Value{}, Error("round takes at most 1000 places")
	}
	return round(v, int32(places.num), apd.RoundHalfUp)
}

// Floor gives the nearest whole number that is not above v.
func Floor(v Value) (Value, error) { return round(v, 0, apd.RoundFloor) }

// Ceil gives the nearest whole number that is not below v.
func Ceil(v Value) (Value, error) { return round(v, 0, apd.RoundCeiling) }

func round(v Value, places int32, mode apd.Rounder) (Value, error) {
	switch {
	case !v.IsFinite():
		return v, nil
	case v.kind == Float: // by its shortest digits: 2.675 is a half, although the nearest float lies below
		rounded := roundLong(v.shortestDecimal(), places, mode)
		return floatResult(v, v, rounded.nearestFloat(int(v.scale)))
	case v.isShort() && places >= v.scale:
		return v, nil
	case v.isShort() && places >= 0:
		return OfDecimal(roundShort(v.num, powersOfTen[v.scale-places], mode), int(places)), nil
	case v.isShort() && v.scale-places <= shortDigits:
		units := Value{kind: v.kind, num: roundShort(v.num, powersOfTen[v.scale-places], mode)}
		return Multiply(units, OfInt(powersOfTen[-places]))
	case v.kind == Int:
		return ToInt(roundLong(v, places, mode))
	default:
		return roundLong(v, places, mode), nil
	}
}

func roundShort(n, unit int64, mode apd.Rounder) int64 {
	kept, dropped := n/unit, n%unit
	switch {
	case dropped > 0 && (mode == apd.RoundCeiling || mode == apd.RoundHalfUp && 2*dropped >= unit):
		return kept + 1
	case dropped < 0 && (mode == apd.RoundFloor || mode == apd.RoundHalfUp && -2*dropped >= unit):
		return kept - 1
	default:
		return kept
	}
}

// roundLong does not use apd's Quantize, which gives zero for a number below the last place in every mode.
func roundLong(v Value, places int32, mode apd.Rounder) Value {
	d := v.long()
	if d.Exponent >= -places {
		return v
	}
	var unit, dropped apd.BigInt
	unit.Exp(apd.NewBigInt(10), apd.NewBigInt(int64(-places-d.Exponent)), nil)
	rounded := &apd.Decimal{Negative: d.Negative, Exponent: -places}
	rounded.Coeff.QuoRem(&d.Coeff, &unit, &dropped)
	if dropped.Sign() != 0 && mode.ShouldAddOne(&rounded.Coeff, d.Negative, dropped.Lsh(&dropped, 1).Cmp(&unit)) {
		rounded.Coeff.Add(&rounded.Coeff, apd.NewBigInt(1))
	}
	return ofLong(rounded)
}
