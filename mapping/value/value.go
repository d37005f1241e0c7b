package value

import (
	"math"
	"unsafe"

	"walmap/capture/change"
)

// Value is any value at run time. The zero Value is nil. It is immutable, fits in registers, and borrows its bytes and
// elements: from the change that it was decoded from, or from an Arena.
//
// An accessor may be called only for the kinds that it names.
type Value struct {
	ptr   unsafe.Pointer // the first byte or element, a *Record, or the *apd.Decimal of a number too long for num
	num   int64          // the number itself, a decimal's digits, or a length
	scale int32          // a decimal's digits after the point; a float's width
	kind  Kind
}

// Record is one row of a joined table.
type Record struct {
	Columns change.Row // indexed by the slots of its shape's columns
	Owner   any        // for whoever fetched it; a pointer costs no allocation
	Joined  []Value    // package expr keeps the results of nested joins here: clear it to use the Record again
}

// OfBool makes a Bool.
func OfBool(b bool) Value {
	if b {
		return Value{kind: Bool, num: 1}
	}
	return Value{kind: Bool}
}

// OfInt makes an Int.
func OfInt(n int64) Value { return Value{kind: Int, num: n} }

// OfFloat makes a Float of 32 or 64 bits, rounding f to that width.
func OfFloat(f float64, bits int) Value {
	if bits == 32 {
		f = float64(float32(f))
	}
	return Value{kind: Float, num: int64(math.Float64bits(f)), scale: int32(bits)}
}

// OfText makes a Text that borrows its UTF-8.
func OfText(text []byte) Value { return ofBytes(Text, text) }

// OfString makes a Text.
func OfString(text string) Value {
	return Value{kind: Text, ptr: unsafe.Pointer(unsafe.StringData(text)), num: int64(len(text))}
}

// OfBytes makes a Bytes that borrows b.
func OfBytes(b []byte) Value { return ofBytes(Bytes, b) }

func ofBytes(kind Kind, b []byte) Value {
	return Value{kind: kind, ptr: unsafe.Pointer(unsafe.SliceData(b)), num: int64(len(b))}
}

// OfList makes a List that borrows its elements.
func OfList(elements []Value) Value {
	return Value{kind: List, ptr: unsafe.Pointer(unsafe.SliceData(elements)), num: int64(len(elements))}
}

// OfRow makes a Row.
func OfRow(record *Record) Value { return Value{kind: Row, ptr: unsafe.Pointer(record)} }

// Kind tells which accessors apply.
func (v Value) Kind() Kind { return v.kind }

// IsNil tells whether v is nil.
func (v Value) IsNil() bool { return v.kind == Nil }

// Bool gives a Bool's truth; for nil, false.
func (v Value) Bool() bool { return v.num != 0 }

// Int gives an Int's number.
func (v Value) Int() int64 { return v.num }

// Float gives a Float's number.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.num)) }

// Bytes gives the content of a Text or Bytes, or the source of a JSON; for nil, none. It must not be written to.
func (v Value) Bytes() []byte { return unsafe.Slice((*byte)(v.ptr), v.num) }

// Text gives Bytes as a string, without copying: it lasts only as long as v.
func (v Value) Text() string { return unsafe.String((*byte)(v.ptr), v.num) }

// List gives a List's elements; for nil, none.
func (v Value) List() []Value { return unsafe.Slice((*Value)(v.ptr), v.num) }

// Entries gives a Map's entries, sorted by key; for nil, none.
func (v Value) Entries() []Entry { return unsafe.Slice((*Entry)(v.ptr), v.num) }

// Record gives a Row's record.
func (v Value) Record() *Record { return (*Record)(v.ptr) }

// borrow lends bytes to functions that take a string and do not keep it.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
