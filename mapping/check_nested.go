package mapping

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hamba/avro/v2"

	"walmap/mapping/encode"
	"walmap/mapping/expr"
	"walmap/mapping/spec"
	"walmap/schemas"
)

// conditional fills a field that has a $if.
func (f filling) conditional(field *Field, schema avro.Schema) writer {
	text := field.Spec.If
	condition, null := f.formula(expr.CompileCondition, "$if of "+f.role(), text), nullOf(schema)
	if schema != nil && null == nil {
		f.found.Add(text.At, codeNotNullable, "$if makes %s null, which its type, %s, does not allow", f.role(), schemas.Describe(schema)).
			Fix(`make the field nullable in the contract: "type": ["null", ...]`).Fix("move the condition to the rule's `when`")
	}
	return writeIf(condition, f.content(field, schema), null)
}

func nullOf(schema avro.Schema) (null []byte) {
	if schema != nil {
		null, _ = encode.Null(schema)
	}
	return null
}

// nested fills a field from a block of fields, with its $each and $type.
func (f filling) nested(field *Field, schema avro.Schema) (w writer) {
	entry := field.Spec.Record
	if entry.Each.Given() {
		return f.array(field, schema)
	}
	w, field.Fields = f.members(entry, f.branch(entry, schema))
	return w
}

func (f filling) array(field *Field, schema avro.Schema) writer {
	entry := field.Spec.Record
	list := f.formula(expr.CompileList, "$each of "+f.role(), entry.Each)
	var element expr.Variable
	f.scope, element = f.withElement(f.scope, entry.As, list)

	var items avro.Schema
	var prefix []byte
	if arrays := branchesOf(schema, avro.Array); len(arrays) > 0 {
		items, prefix = arrays[0].Schema.(*avro.ArraySchema).Items(), arrays[0].Prefix
	} else if schema != nil {
		f.found.Add(entry.Each.At, codeFieldShape, "$each makes an array, but %s is %s", f.role(), schemas.Describe(schema)).
			Fix("leave $each out").Fix("make the field an array in the contract")
	}
	item, fields := f.members(entry, f.branch(entry, items))
	field.Fields = fields
	return writeEach(list, element, item, prefix, nullOf(schema))
}

func branchesOf(schema avro.Schema, types ...avro.Type) []encode.Branch {
	if schema == nil {
		return nil
	}
	return slices.DeleteFunc(encode.Branches(schema), func(b encode.Branch) bool { return !slices.Contains(types, b.Schema.Type()) })
}

// branch picks the record or map that a block of fields fills.
func (f filling) branch(entry *spec.Record, schema avro.Schema) encode.Branch {
	branches := branchesOf(schema, avro.Record, avro.Map)
	var names []string
	for _, b := range branches {
		name := string(avro.Map)
		if record, ok := b.Schema.(*avro.RecordSchema); ok {
			name = record.FullName()
		}
		if names = append(names, name); name == entry.Type.Value || len(branches) == 1 && !entry.Type.Given() {
			return b
		}
	}
	switch {
	case schema == nil || entry.Type.Faulty:
	case len(branches) == 0:
		f.found.Add(entry.At, codeFieldShape, "a block of fields cannot fill %s, which is %s", f.role(), schemas.Describe(schema)).
			Fix("%s", shapeFix(entry, schema))
	case entry.Type.Given():
		f.found.Add(entry.Type.At, codeUnionBranch, "%s cannot hold a %s", f.role(), entry.Type.Value).Suggest(entry.Type.Value, names)
	default:
		f.found.Add(entry.At, codeUnionBranch, "%s can hold %s", f.role(), strings.Join(names, " or ")).
			Fix("pick one, as in `$type: %s`", names[0])
	}
	return encode.Branch{}
}

func shapeFix(entry *spec.Record, schema avro.Schema) string {
	switch {
	case entry.Each.Given():
		return fmt.Sprintf("for an array of plain values, write one expression: map(%s, ...)", entry.Each.Value)
	case len(branchesOf(schema, avro.Array)) > 0:
		return "add `$each: LIST`, to make one record for each of its elements"
	default:
		return "give it one expression, or {$value: CONSTANT}"
	}
}
