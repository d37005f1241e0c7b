package schemas

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/hamba/avro/v2"
	decoding "github.com/twmb/avro"
)

type lazyDecoder struct {
	once   sync.Once
	schema *decoding.Schema
	err    error
}

// Decode turns an Avro value, without its framing, into plain JSON: fields in the contract's order, unions unwrapped,
// decimals as strings, dates and times as ISO text, and bytes as \x and hex.
func (c *Contract) Decode(encoded []byte) (json.RawMessage, error) {
	d := &c.decoder
	d.once.Do(func() {
		// The canonical form has no logical types, whose Go forms cannot hold every value.
		if d.schema, d.err = decoding.Parse(c.JSON()); d.err == nil {
			d.schema, d.err = decoding.Parse(string(d.schema.Canonical()))
		}
	})
	if d.err != nil {
		return nil, fmt.Errorf("cannot decode %s: %w", Describe(c.Schema), d.err)
	}
	var value any
	rest, err := d.schema.Decode(encoded, &value, decoding.TaggedUnions())
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("%d bytes are left over", len(rest))
	}
	if err != nil {
		return nil, fmt.Errorf("not a value of %s: %w", Describe(c.Schema), err)
	}
	w := &plainWriter{}
	w.encoder = json.NewEncoder(w)
	w.encoder.SetEscapeHTML(false)
	w.value(c.Schema, value)
	return w.Bytes(), w.err
}

type plainWriter struct {
	bytes.Buffer
	encoder *json.Encoder
	err     error
}

func (w *plainWriter) value(schema avro.Schema, value any) {
	members, _ := value.(map[string]any)
	switch s := Deref(schema).(type) {
	case *avro.UnionSchema:
		for _, branch := range s.Types() {
			if inner, ok := members[branchName(branch)]; ok {
				w.value(branch, inner)
				return
			}
		}
		w.scalar(nil)
	case *avro.RecordSchema:
		w.WriteByte('{')
		for i, field := range s.Fields() {
			w.separate(i)
			w.WriteString(`"` + field.Name() + `":`)
			w.value(field.Type(), members[field.Name()])
		}
		w.WriteByte('}')
	case *avro.MapSchema:
		w.WriteByte('{')
		for i, key := range slices.Sorted(maps.Keys(members)) {
			w.separate(i)
			w.scalar(key)
			w.WriteByte(':')
			w.value(s.Values(), members[key])
		}
		w.WriteByte('}')
	case *avro.ArraySchema:
		items, _ := value.([]any)
		w.WriteByte('[')
		for i, item := range items {
			w.separate(i)
			w.value(s.Items(), item)
		}
		w.WriteByte(']')
	default:
		w.scalar(plain(s, value))
	}
}

func (w *plainWriter) separate(index int) {
	if index > 0 {
		w.WriteByte(',')
	}
}

func (w *plainWriter) scalar(value any) {
	if err := w.encoder.Encode(value); err != nil {
		w.err = err
		return
	}
	w.Truncate(w.Len() - len("\n"))
}

// plain gives a decoded scalar in the form that JSON shows.
func plain(schema avro.Schema, value any) any {
	switch v := value.(type) {
	case int32:
		return plainInteger(Logical(schema), int64(v))
	case int64:
		return plainInteger(Logical(schema), v)
	case float32:
		return plainFloat(float64(v), value)
	case float64:
		return plainFloat(v, value)
	case []byte:
		return plainBytes(schema, v)
	default:
		return value
	}
}

func plainFloat(number float64, inOwnWidth any) any {
	switch {
	case math.IsInf(number, 1):
		return "Infinity"
	case math.IsInf(number, -1):
		return "-Infinity"
	case math.IsNaN(number):
		return "NaN"
	default:
		return inOwnWidth
	}
}
