package schemas

import (
	"slices"

	"github.com/hamba/avro/v2"
)

// SameLayout tells whether two contracts have the same types, fields, symbols and branches in the same order, so that
// one's bytes can pass for the other's.
func SameLayout(a, b *Contract) bool {
	return layouts{}.same(a.Schema, b.Schema)
}

// layouts holds the pairs that were already met.
type layouts map[[2]avro.Schema]bool

func (met layouts) same(a, b avro.Schema) bool {
	a, b = Deref(a), Deref(b)
	if a.Type() != b.Type() || branchName(a) != branchName(b) {
		return false
	}
	pair := [2]avro.Schema{a, b}
	if met[pair] {
		return true
	}
	met[pair] = true
	switch a := a.(type) {
	case *avro.ArraySchema:
		return met.same(a.Items(), b.(*avro.ArraySchema).Items())
	case *avro.MapSchema:
		return met.same(a.Values(), b.(*avro.MapSchema).Values())
	case *avro.UnionSchema:
		return slices.EqualFunc(a.Types(), b.(*avro.UnionSchema).Types(), met.same)
	case *avro.FixedSchema:
		return a.Size() == b.(*avro.FixedSchema).Size()
	case *avro.EnumSchema:
		return slices.Equal(a.Symbols(), b.(*avro.EnumSchema).Symbols())
	case *avro.RecordSchema:
		return slices.EqualFunc(a.Fields(), b.(*avro.RecordSchema).Fields(), func(f, g *avro.Field) bool {
			return f.Name() == g.Name() && met.same(f.Type(), g.Type())
		})
	default:
		return true
	}
}
