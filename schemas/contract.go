// Package schemas loads Avro contracts, compares their versions, and decodes events to plain JSON.
package schemas

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hamba/avro/v2"

	"walmap/internal/finding"
)

// Contract is an Avro schema with all the named types that it uses. It is safe for concurrent use.
type Contract struct {
	Name   string             // the full name; empty only for a parsed schema of an unnamed type
	Schema avro.Schema        // holds a reference only where a type contains itself: see Deref
	Record *avro.RecordSchema // the same as Schema; nil only for a parsed schema of another type
	Place  finding.Place

	root    *node
	decoder lazyDecoder
}

// Set holds a project's contracts: every record that its files define without fault.
type Set struct {
	contracts map[string]*Contract
	declared  []*Contract
	library   *library
}

// Contract finds a record by its full name, or gives nil.
func (s *Set) Contract(fullName string) *Contract {
	return s.contracts[fullName]
}

// Names gives the full names of all contracts, sorted.
func (s *Set) Names() []string {
	return slices.Sorted(maps.Keys(s.contracts))
}

// Declared gives the contracts that are not nested in another type, in file order.
func (s *Set) Declared() []*Contract {
	return s.declared
}

// Broken tells whether a finding of Load already explains why there is no such contract.
func (s *Set) Broken(fullName string) bool {
	return slices.ContainsFunc(s.library.byName[fullName], func(d *definition) bool { return d.broken }) ||
		s.library.mayBeUnread(fullName)
}

// originProperty is where a named type or a field keeps its JSON.
const originProperty = "walmap.origin"

func origin(n *node) avro.SchemaOption {
	return avro.WithProps(map[string]any{originProperty: n})
}

func originOf(part avro.PropertySchema) *node {
	n, _ := part.Prop(originProperty).(*node)
	return n
}

// PlaceOf gives where a field, record, enum or fixed has its name.
func PlaceOf(part avro.PropertySchema) finding.Place {
	if n := originOf(part); n != nil {
		return n.member("name").place()
	}
	return finding.Place{}
}

// Deref follows a reference to a named type.
func Deref(schema avro.Schema) avro.Schema {
	if ref, ok := schema.(*avro.RefSchema); ok {
		return ref.Schema()
	}
	return schema
}

// Describe names a type for people: long, decimal(12,2), array of string, null or shop.Money.
func Describe(schema avro.Schema) string {
	switch s := Deref(schema).(type) {
	case *avro.UnionSchema:
		text := "an empty union"
		for i, branch := range s.Types() {
			if i == 0 {
				text = Describe(branch)
			} else {
				text += " or " + Describe(branch)
			}
		}
		return text
	case *avro.ArraySchema:
		return "array of " + describeElement(s.Items())
	case *avro.MapSchema:
		return "map of " + describeElement(s.Values())
	case *avro.FixedSchema:
		if s.Logical() != nil {
			return fmt.Sprintf("%s on fixed(%d)", describeLogical(s), s.Size())
		}
		return fmt.Sprintf("fixed(%d) %s", s.Size(), s.FullName())
	case avro.NamedSchema:
		return fmt.Sprintf("%s %s", s.Type(), s.FullName())
	default:
		if Logical(s) != "" {
			return describeLogical(s)
		}
		return string(s.Type())
	}
}

func describeElement(schema avro.Schema) string {
	if schema.Type() == avro.Union {
		return "(" + Describe(schema) + ")"
	}
	return Describe(schema)
}

func describeLogical(schema avro.Schema) string {
	if Logical(schema) == avro.Decimal {
		precision, scale := Digits(schema)
		return fmt.Sprintf("decimal(%d,%d)", precision, scale)
	}
	return string(Logical(schema))
}
