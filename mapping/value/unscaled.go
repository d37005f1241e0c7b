package value

import (
	"encoding/binary"
	"errors"
	"math/big"
	"math/bits"
)

// AppendUnscaled writes an Int or a Decimal as Avro's decimal has it: v × 10^scale, in the fewest bytes of big-endian
// two's complement. It fails if v does not fit the precision and scale.
func AppendUnscaled(dst []byte, v Value, precision, scale int) ([]byte, error) {
	n, ok := v.shortUnscaled(scale)
	if !ok {
		return appendLongUnscaled(dst, v, precision, scale)
	}
	if precision <= shortDigits && magnitude(n) >= uint64(powersOfTen[precision]) {
		return dst, ErrTooManyDigits
	}
	var all [8]byte
	binary.BigEndian.PutUint64(all[:], uint64(n))
	size := bits.Len64(uint64(n^(n>>63)))/8 + 1
	return append(dst, all[8-size:]...), nil
}

// shortUnscaled gives v × 10^scale if that is easily seen to be an int64.
func (v Value) shortUnscaled(scale int) (int64, bool) {
	switch shift := scale - int(v.scale); {
	case !v.isShort() || shift > shortDigits || shift < -shortDigits:
		return 0, false
	case shift >= 0:
		return multiply(v.num, powersOfTen[shift])
	default:
		return v.num / powersOfTen[-shift], v.num%powersOfTen[-shift] == 0
	}
}

func appendLongUnscaled(dst []byte, v Value, precision, scale int) ([]byte, error) {
	n, err := v.longUnscaled(precision, scale)
	if err != nil {
		return dst, err
	}
	negative := n.Sign() < 0
	if negative {
		n.Not(n)
	}
	encoded := n.FillBytes(make([]byte, n.BitLen()/8+1))
	if negative {
		invert(encoded)
	}
	return append(dst, encoded...), nil
}

func (v Value) longUnscaled(precision, scale int) (*big.Int, error) {
	if !v.IsFinite() {
		return nil, ErrNotFinite
	}
	digits, point, negative := v.significand(nil)
	switch {
	case len(digits) == 0:
		return new(big.Int), nil
	case len(digits)-point > scale:
		return nil, ErrTooManyPlaces
	case point+scale > precision:
		return nil, ErrTooManyDigits
	}
	n, _ := new(big.Int).SetString(string(appendZeros(digits, point+scale-len(digits))), 10)
	if negative {
		n.Neg(n)
	}
	return n, nil
}

// scaledInt gives v × 10^scale, if that is whole and fits.
func (v Value) scaledInt(scale int) (int64, error) {
	if n, ok := v.shortUnscaled(scale); ok {
		return n, nil
	}
	n, err := v.longUnscaled(shortDigits+1, scale)
	if errors.Is(err, ErrTooManyDigits) || err == nil && !n.IsInt64() {
		return 0, ErrOverflow
	}
	if err != nil {
		return 0, err
	}
	return n.Int64(), nil
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}
