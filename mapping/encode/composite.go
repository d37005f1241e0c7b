package encode

import (
	"fmt"
	"slices"

	"github.com/hamba/avro/v2"

	"walmap/mapping/value"
)

// elements gives the type of what a list or map holds, if t is of that kind or JSON.
func elements(t value.Type, kind value.Kind, schema avro.Schema) (value.Type, *Misfit) {
	if t.Kind != kind && t.Kind != value.JSON {
		return t, cannotFill(t, schema, conversions(t, schema)...)
	}
	element, _ := t.Element()
	return element, nil
}

// items compiles what an array or a map holds. An empty literal fits any.
func (c *compiler) items(t value.Type, kind value.Kind, schema, items avro.Schema) (Encoder, *Misfit) {
	element, misfit := elements(t, kind, schema)
	if misfit != nil {
		return nil, misfit
	}
	if element.Kind == value.Nil {
		null, nullable := Null(items)
		return firstThatFits(nil, null, nullable), nil
	}
	encode, misfit := c.compile(element, items)
	if misfit != nil {
		return nil, cannotFill(t, schema, forEachElement(t, element, misfit)...)
	}
	return encode, nil
}

func (c *compiler) array(t value.Type, schema *avro.ArraySchema) (Encoder, *Misfit) {
	item, misfit := c.items(t, value.List, schema, schema.Items())
	return after(narrowed(value.List), func(dst []byte, v value.Value, arena *value.Arena) (_ []byte, err error) {
		dst, mark := OpenBlock(dst)
		for _, element := range v.List() {
			if dst, err = item(dst, element, arena); err != nil {
				return dst, fmt.Errorf("in an element, %w", err)
			}
		}
		return CloseBlock(dst, mark, len(v.List())), nil
	}), misfit
}

func (c *compiler) mapOf(t value.Type, schema *avro.MapSchema) (Encoder, *Misfit) {
	item, misfit := c.items(t, value.Map, schema, schema.Values())
	return after(narrowed(value.Map), func(dst []byte, v value.Value, arena *value.Arena) (_ []byte, err error) {
		dst, mark := OpenBlock(dst)
		for _, entry := range v.Entries() {
			if dst, err = item(appendSized(dst, entry.Key), entry.Value, arena); err != nil {
				return dst, fmt.Errorf("in an entry, %w", err)
			}
		}
		return CloseBlock(dst, mark, len(v.Entries())), nil
	}), misfit
}

// compiledRecord fills a record from the members of an object that are named as its fields.
type compiledRecord struct {
	schema   *avro.RecordSchema
	constant bool
	fields   []Encoder
	misfit   *Misfit
}

func (c *compiler) record(t value.Type, schema *avro.RecordSchema) (Encoder, *Misfit) {
	member, misfit := elements(t, value.Map, schema)
	if misfit != nil {
		return nil, misfit
	}
	r := c.records[schema]
	if r == nil || member.Kind != value.JSON {
		r = &compiledRecord{schema: schema, constant: c.constant}
		if member.Kind == value.JSON { // the one type that can go on for ever
			c.records[schema] = r
		}
		r.compile(c, t, member)
	} else if r.misfit == nil && len(r.fields) < len(schema.Fields()) {
		c.recursive = true
	}
	return after(narrowed(value.Map), r.encode), r.misfit
}

func (r *compiledRecord) compile(c *compiler, t, member value.Type) {
	for _, field := range r.schema.Fields() {
		encode, misfit := c.compile(member, field.Type())
		if misfit != nil {
			r.misfit = cannotFill(t, r.schema, listFields)
			r.misfit.Message += fmt.Sprintf(": in its field %s, %s", field.Name(), misfit.Message)
			encode = func(dst []byte, _ value.Value, _ *value.Arena) ([]byte, error) {
				return dst, value.Error(misfit.Message) // for a type within this one, which has already taken its Encoder
			}
		}
		r.fields = append(r.fields, encode)
	}
}

func (r *compiledRecord) encode(dst []byte, v value.Value, arena *value.Arena) (_ []byte, err error) {
	for i, field := range r.schema.Fields() {
		member, given := v.Lookup(field.Name())
		if r.constant && !given && field.HasDefault() {
			dst = appendDefault(dst, field.Type(), field.Default())
		} else if dst, err = r.fields[i](dst, member, arena); err != nil {
			return dst, fmt.Errorf("in %s, %w", field.Name(), err)
		}
	}
	if r.constant {
		return dst, r.checkKeys(v)
	}
	return dst, nil
}

func (r *compiledRecord) checkKeys(constant value.Value) error {
	for _, entry := range constant.Entries() {
		if !slices.ContainsFunc(r.schema.Fields(), func(f *avro.Field) bool { return f.Name() == entry.Key }) {
			return fmt.Errorf("%s has no field %q", r.schema.FullName(), entry.Key)
		}
	}
	return nil
}
