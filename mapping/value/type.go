// Package value holds what expressions compute: static types, run-time values, exact arithmetic, and the conversions
// from PostgreSQL's text and to text, JSON and sort keys.
package value

import (
	"fmt"
	"strconv"
)

// Kind is the family of a Type or of a Value.
type Kind uint8

// A Value has the Kind of its Type, or Nil. Only a Value of the Type JSON may have any Kind but Row: see Narrow.
const (
	Nil Kind = iota
	Bool
	Int
	Decimal
	Float
	Text
	Bytes
	Date
	Time      // of day, from 00:00:00 to 24:00:00
	Timestamp // with no zone
	Instant
	Duration
	JSON
	List
	Map // with text keys
	Row // of a joined table
)

// String gives the name that messages and the manual use.
func (k Kind) String() string {
	return [...]string{
		"nil", "boolean", "integer", "decimal", "float", "text", "bytes", "date", "time", "timestamp", "instant",
		"duration", "JSON", "list", "map", "row",
	}[k]
}

// IsNumber tells whether k is Int, Decimal or Float.
func (k Kind) IsNumber() bool { return k == Int || k == Decimal || k == Float }

// IsTemporal tells whether k is a date, a time of any sort, or a duration.
func (k Kind) IsTemporal() bool { return Date <= k && k <= Duration }

// Type is what is known of an expression's values before anything runs.
type Type struct {
	Kind     Kind
	Nullable bool
	Literal  bool // a number written in the expression: beside a float, or in a float field, it is a float

	Bits      int  // Int: 16, 32 or 64. Float: 32 or 64
	Precision int  // Int and Decimal: at most so many digits; 0 if unknown
	Scale     int  // Decimal, if Scaled: at most so many of them after the point
	Scaled    bool // always set with Precision

	UUID   bool     // Text: always a UUID
	Labels []string // Text: an enum's labels, as the catalog has them now

	Elem  *Type        // List and Map; of Kind Nil for an empty literal
	Shape fmt.Stringer // Row: an *expr.Shape
}

// Of gives the widest type of a kind that has no elements. It is not nullable.
func Of(kind Kind) Type {
	switch kind {
	case Nil:
		return Type{Nullable: true}
	case Int:
		return intType(64)
	case Float:
		return Type{Kind: Float, Bits: 64}
	default:
		return Type{Kind: kind}
	}
}

func intType(bits int) Type {
	largest := strconv.FormatUint(1<<(bits-1), 10)
	return Type{Kind: Int, Bits: bits, Precision: len(largest), Scaled: true}
}

// DecimalType gives the type of decimals with so many digits before and after the point.
func DecimalType(whole, scale int) Type {
	return Type{Kind: Decimal, Precision: max(max(whole, 0)+scale, 1), Scale: scale, Scaled: true}
}

// ListType gives the type of lists of elem.
func ListType(elem Type) Type { return Type{Kind: List, Elem: &elem} }

// MapType gives the type of maps from text to elem.
func MapType(elem Type) Type { return Type{Kind: Map, Elem: &elem} }

// OrNil gives t, made nullable if nullable is set.
func (t Type) OrNil(nullable bool) Type {
	t.Nullable = t.Nullable || nullable
	return t
}

// Element gives the type of what iterating over a list, a map or JSON yields. It is false for other types.
func (t Type) Element() (Type, bool) {
	switch t.Kind {
	case List, Map:
		return *t.Elem, true
	case JSON, Nil:
		return Of(t.Kind).OrNil(true), true
	default:
		return Type{}, false
	}
}

// HasText tells whether AppendText and AppendKey can write its values: all can but rows.
func (t Type) HasText() bool {
	if t.Elem != nil {
		return t.Elem.HasText()
	}
	return t.Kind != Row
}

// String names the type in a message.
func (t Type) String() string {
	switch {
	case t.Elem != nil && t.Elem.Kind != Nil:
		return fmt.Sprintf("%s of %s", t.Kind, t.Elem)
	case t.Kind == Row:
		return fmt.Sprintf("row of %s", t.Shape)
	default:
		return t.Kind.String()
	}
}

// Comparable tells whether values of the two types can ever be equal, and so whether a join can match them.
func Comparable(a, b Type) bool {
	switch {
	case a.Kind == Nil || b.Kind == Nil:
		return true
	case !a.HasText() || !b.HasText():
		return false
	case a.Kind == JSON || b.Kind == JSON:
		other := min(a.Kind, b.Kind)
		return other == JSON || other == Bool || other == Int || other == Decimal || other == Text
	case a.Kind == b.Kind:
		return a.Elem == nil || Comparable(*a.Elem, *b.Elem)
	case a.Kind.IsNumber() && b.Kind.IsNumber():
		return a.Kind == Int || b.Kind == Int
	default:
		return a.Kind.family() == b.Kind.family()
	}
}

// family gives one kind for all those that compare with each other.
func (k Kind) family() Kind {
	switch k {
	case Int, Float:
		return Decimal
	case Date:
		return Timestamp
	default:
		return k
	}
}
