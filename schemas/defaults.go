package schemas

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hamba/avro/v2"
	"github.com/tidwall/gjson"
)

// mostDefaultValues bounds a default that draws on the defaults of nested fields, which may never end.
const mostDefaultValues = 100_000

// setDefaults gives a record's fields their defaults, once every type that a default may hold is complete.
func (s scope) setDefaults() {
	record, ok := s.owner.schema.(*avro.RecordSchema)
	if !ok {
		return
	}
	for i, field := range record.Fields() {
		if field == nil || field.Type() == invalid {
			continue
		}
		n := originOf(field)
		given := n.member("default")
		if given == nil {
			continue
		}
		value, fits := readDefault(field.Type(), given)
		if !fits {
			if s.strict {
				s.reportDefault(field, given)
			}
			continue
		}
		if s.owner.broken {
			continue
		}
		complete, err := avro.NewField(field.Name(), field.Type(),
			append(s.annotations(n), avro.WithOrder(field.Order()), avro.WithDefault(value))...)
		if err != nil {
			s.fail(given, "invalid-default", "%v", err)
			continue
		}
		record.Fields()[i] = complete
	}
}

func (s scope) reportDefault(field *avro.Field, given *node) {
	found := s.fail(given, "invalid-default", "the default %s does not fit %s.%s, which is %s",
		given.brief(), s.owner.name, field.Name(), Describe(field.Type()))
	schema := field.Type()
	if union, ok := schema.(*avro.UnionSchema); ok && len(union.Types()) > 0 {
		schema = union.Types()[0]
		for _, branch := range union.Types()[1:] {
			if _, fits := readDefault(branch, given); fits {
				found.Fix("a union's default is of its first type: put %s first", Describe(branch))
				return
			}
		}
	}
	switch enum, isEnum := schema.(*avro.EnumSchema); {
	case given.Type == gjson.Null:
		found.Fix(`make the field nullable: "type": ["null", ...]`)
	case isEnum:
		found.Suggest(given.Str, enum.Symbols())
	case schema.Type() == avro.Bytes || schema.Type() == avro.Fixed:
		found.Fix(`write its bytes as a string of characters up to \u00ff, such as "\u0000" for zero`)
	default:
		found.Fix("write a JSON value of Avro type %s, or remove the default", Deref(schema).Type())
	}
}

// readDefault gives a default in the form that hamba takes, with every digit and every nested field.
func readDefault(schema avro.Schema, n *node) (value any, fits bool) {
	r := defaultReader{left: mostDefaultValues, fits: true}
	value = r.read(schema, n)
	return value, r.fits
}

type defaultReader struct {
	left int
	fits bool
}

func (r *defaultReader) expect(condition bool) bool {
	r.fits = r.fits && condition
	return r.fits
}

func (r *defaultReader) read(schema avro.Schema, n *node) any {
	r.left--
	if schema == invalid || !r.expect(n != nil && r.left >= 0) {
		return nil
	}
	switch s := Deref(schema).(type) {
	case *avro.UnionSchema:
		if r.expect(len(s.Types()) > 0) {
			return r.read(s.Types()[0], n)
		}
		return nil
	case *avro.ArraySchema:
		r.expect(n.IsArray())
		items := make([]any, len(n.children))
		for i, child := range n.children {
			items[i] = r.read(s.Items(), child)
		}
		return items
	case *avro.MapSchema:
		r.expect(n.IsObject())
		entries := map[string]any{}
		for _, child := range n.children {
			entries[child.key.Str] = r.read(s.Values(), child)
		}
		return entries
	case *avro.RecordSchema:
		return r.record(s, n)
	case *avro.EnumSchema:
		r.expect(slices.Contains(s.Symbols(), n.Str))
		return n.Str
	case *avro.FixedSchema:
		r.expect(utf8.RuneCountInString(n.Str) == s.Size())
		return r.primitive(avro.Bytes, n)
	default:
		return r.primitive(s.Type(), n)
	}
}

func (r *defaultReader) record(record *avro.RecordSchema, n *node) any {
	values := map[string]any{}
	for _, field := range record.Fields() {
		if r.expect(n.IsObject()) && field != nil {
			given := n.member(field.Name())
			if given == nil {
				given = originOf(field).member("default")
			}
			values[field.Name()] = r.read(field.Type(), given)
		}
	}
	return values
}

func (r *defaultReader) primitive(kind avro.Type, n *node) any {
	switch kind {
	case avro.Boolean:
		r.expect(n.IsBool())
		return n.Bool()
	case avro.Int:
		value, ok := n.integer(32)
		r.expect(ok)
		return int(value)
	case avro.Long:
		value, ok := n.integer(64)
		r.expect(ok)
		return value
	case avro.Float:
		r.expect(n.Type == gjson.Number && !math.IsInf(float64(float32(n.Num)), 0))
		return n.Num
	case avro.Double:
		r.expect(n.Type == gjson.Number && !math.IsInf(n.Num, 0))
		return n.Num
	case avro.Bytes:
		r.expect(n.Type == gjson.String && !strings.ContainsFunc(n.Str, func(c rune) bool { return c > math.MaxUint8 }))
		return n.Str
	case avro.String:
		r.expect(n.Type == gjson.String)
		return n.Str
	default:
		r.expect(n.Type == gjson.Null)
		return nil
	}
}
