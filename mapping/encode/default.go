package encode

import (
	"maps"
	"reflect"
	"slices"

	"github.com/hamba/avro/v2"

	"walmap/schemas"
)

// Default gives the bytes of a field's default, unless it has none.
func Default(field *avro.Field) (encoded []byte, ok bool) {
	if !field.HasDefault() {
		return nil, false
	}
	return appendDefault(nil, field.Type(), field.Default()), true
}

// appendDefault takes a default as hamba keeps it. hamba's own marshaller would read logical types into it.
func appendDefault(dst []byte, schema avro.Schema, given any) []byte {
	members, _ := given.(map[string]any)
	switch s := schemas.Deref(schema).(type) {
	case *avro.UnionSchema:
		return appendDefault(AppendLong(dst, 0), s.Types()[0], given)
	case *avro.RecordSchema:
		for _, field := range s.Fields() {
			dst = appendDefault(dst, field.Type(), members[field.Name()])
		}
		return dst
	case *avro.MapSchema:
		dst, mark := OpenBlock(dst)
		for _, key := range slices.Sorted(maps.Keys(members)) {
			dst = appendDefault(appendSized(dst, key), s.Values(), members[key])
		}
		return CloseBlock(dst, mark, len(members))
	case *avro.ArraySchema:
		items, _ := given.([]any)
		dst, mark := OpenBlock(dst)
		for _, item := range items {
			dst = appendDefault(dst, s.Items(), item)
		}
		return CloseBlock(dst, mark, len(items))
	case *avro.EnumSchema:
		symbol, _ := given.(string)
		return AppendLong(dst, int64(slices.Index(s.Symbols(), symbol)))
	case *avro.FixedSchema:
		content := make([]byte, s.Size())
		reflect.Copy(reflect.ValueOf(content), reflect.ValueOf(given)) // an array of that very size
		return append(dst, content...)
	default:
		return appendPrimitive(dst, given)
	}
}

func appendPrimitive(dst []byte, given any) []byte {
	switch v := given.(type) {
	case bool:
		return appendBool(dst, v)
	case int:
		return AppendLong(dst, int64(v))
	case int64:
		return AppendLong(dst, v)
	case float32:
		return appendFloat(dst, v)
	case float64:
		return appendDouble(dst, v)
	case string:
		return appendSized(dst, v)
	case []byte:
		return appendSized(dst, v)
	default:
		return dst // null has no bytes
	}
}
