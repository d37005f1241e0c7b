package value

import (
	"bytes"
	"encoding/binary"
	"math"
)

// The first byte of a key. Keys are stored: never change these, or the forms below.
const (
	keyEnd           = 0x01 // of a list or a map
	keyBool          = 0x10
	keyMinusInfinity = 0x20
	keyNegative      = 0x21
	keyZero          = 0x22
	keyPositive      = 0x23
	keyInfinity      = 0x24
	keyNaN           = 0x25
	keyText          = 0x30
	keyBytes         = 0x31
	keyTimestamp     = 0x40 // dates too
	keyTime          = 0x41
	keyInstant       = 0x42
	keyDuration      = 0x43
	keyList          = 0x50
	keyMap           = 0x51
	keyRawJSON       = 0x52 // beyond the limits on depth or exponent
	keyNil           = 0xFE
)

// AppendKey writes bytes that are equal for Equal values, whatever their types, and that sort as Compare does. No key
// is a prefix of another, so keys can be strung together, and inverting a key's bytes reverses its order.
func AppendKey(dst []byte, v Value) []byte {
	switch v.kind {
	case Bool:
		return append(dst, keyBool, byte(v.num))
	case Int, Decimal, Float:
		return appendNumberKey(dst, v.exactDecimal())
	case Text:
		return appendBytesKey(append(dst, keyText), v.Bytes())
	case Bytes:
		return appendBytesKey(append(dst, keyBytes), v.Bytes())
	case Date, Timestamp:
		day, micros := v.dayAndTime()
		return appendIntKey(appendIntKey(append(dst, keyTimestamp), day), micros)
	case Time:
		return appendIntKey(append(dst, keyTime), v.num)
	case Instant:
		return appendIntKey(append(dst, keyInstant), v.num)
	case Duration:
		return appendIntKey(append(dst, keyDuration), v.num)
	case JSON:
		if tree, err := expandAll(v); err == nil {
			return AppendKey(dst, tree)
		}
		return appendBytesKey(append(dst, keyRawJSON), v.Bytes())
	case List:
		dst = append(dst, keyList)
		for _, element := range v.List() {
			dst = AppendKey(dst, element)
		}
		return append(dst, keyEnd)
	case Map:
		dst = append(dst, keyMap)
		for _, entry := range v.Entries() {
			dst = AppendKey(AppendKey(dst, OfString(entry.Key)), entry.Value)
		}
		return append(dst, keyEnd)
	default:
		return append(dst, keyNil)
	}
}

func appendIntKey(dst []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(n)^1<<63)
}

// appendBytesKey ends with 00 01, and writes each 00 before that as 00 FF.
func appendBytesKey(dst, b []byte) []byte {
	for {
		before, after, found := bytes.Cut(b, []byte{0})
		if !found {
			return append(append(dst, b...), 0x00, 0x01)
		}
		dst, b = append(append(dst, before...), 0x00, 0xFF), after
	}
}

// appendNumberKey writes the sign, the place of the point, and the digits: two to a byte, each plus one, then a zero.
func appendNumberKey(dst []byte, v Value) []byte {
	if !v.IsFinite() {
		switch f := v.nearestFloat(64); {
		case math.IsNaN(f):
			return append(dst, keyNaN)
		case f > 0:
			return append(dst, keyInfinity)
		default:
			return append(dst, keyMinusInfinity)
		}
	}
	var buffer [24]byte
	digits, point, negative := v.significand(buffer[:0])
	if len(digits) == 0 {
		return append(dst, keyZero)
	}
	start := len(dst)
	dst = appendPointKey(append(dst, keyPositive), point)
	const beforeZero = '0' - 1
	digits = append(digits, beforeZero, beforeZero)
	for i := 0; i+1 < len(digits); i += 2 {
		dst = append(dst, (digits[i]-beforeZero)<<4|(digits[i+1]-beforeZero))
	}
	if negative {
		dst[start] = keyNegative
		invert(dst[start+1:])
	}
	return dst
}

func appendPointKey(dst []byte, point int) []byte {
	switch {
	case point <= math.MinInt8:
		return appendIntKey(append(dst, 0x00), int64(point))
	case point >= math.MaxInt8:
		return appendIntKey(append(dst, 0xFF), int64(point))
	default:
		return append(dst, byte(point-math.MinInt8))
	}
}
