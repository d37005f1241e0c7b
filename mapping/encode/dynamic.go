package encode

import (
	"github.com/hamba/avro/v2"

	"walmap/mapping/value"
	"walmap/schemas"
)

// dynamicScalar takes values whose kind is known only when they come: JSON, and constants.
func (c *compiler) dynamicScalar(schema avro.Schema) (Encoder, rank) {
	t := value.Of(naturalKind(schema))
	switch {
	case t.Kind == value.Duration, t.Kind == value.Bytes && !c.constant:
		t = value.Of(value.Text)
	case schema.Type() == avro.Float:
		t.Bits = 32
	}
	encode, _ := scalar(t, schema)
	switch takesJSONText := t.Kind == value.Text && schemas.Logical(schema) == "" && schema.Type() != avro.Enum; {
	case encode == nil:
		return nil, 0
	case c.constant || t.Kind.IsTemporal():
		return after(parsed(t), encode), natural
	case takesJSONText:
		return after(narrowed(t.Kind), encode), lastResort
	case t.Kind == value.Text:
		return after(parsed(t), encode), natural
	default:
		return after(narrowed(t.Kind), encode), rankOf(t.Kind != value.Float)
	}
}

// conversion gives a dynamic value as one kind, or as nil.
type conversion func(value.Value, *value.Arena) (value.Value, error)

func after(convert conversion, encode Encoder) Encoder {
	return func(dst []byte, v value.Value, arena *value.Arena) ([]byte, error) {
		v, err := convert(v, arena)
		switch {
		case err != nil:
			return dst, err
		case v.IsNil():
			return dst, errNil
		default:
			return encode(dst, v, arena)
		}
	}
}

func narrowed(kind value.Kind) conversion {
	return func(v value.Value, arena *value.Arena) (value.Value, error) { return value.Narrow(v, kind, arena) }
}

// parsed reads a string's content as a type.
func parsed(t value.Type) conversion {
	return func(v value.Value, _ *value.Arena) (value.Value, error) {
		v, err := value.Unwrap(v)
		switch {
		case err != nil || v.IsNil() || v.Kind() == t.Kind:
			return v, err
		case v.Kind() != value.Text:
			return v, value.Error("the value is " + v.Kind().String() + ", not " + t.Kind.String())
		default:
			return value.Parse(v.Text(), t)
		}
	}
}

// shallow guards a type that contains itself, where each level of the JSON costs a pass over its text.
func shallow(encode Encoder) Encoder {
	return func(dst []byte, v value.Value, arena *value.Arena) ([]byte, error) {
		if jsonDepth(v) > value.MaxJSONDepth {
			return dst, value.ErrJSONDepth
		}
		return encode(dst, v, arena)
	}
}

func jsonDepth(v value.Value) (deepest int) {
	switch v.Kind() {
	case value.List:
		for _, element := range v.List() {
			deepest = max(deepest, jsonDepth(element))
		}
	case value.Map:
		for _, entry := range v.Entries() {
			deepest = max(deepest, jsonDepth(entry.Value))
		}
	case value.JSON:
		deepest = nesting(v.Text())
	default:
	}
	return deepest
}

func nesting(text string) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '{' || c == '['):
			depth++
			deepest = max(deepest, depth)
		case !quoted && (c == '}' || c == ']'):
			depth--
		}
	}
	return deepest
}
