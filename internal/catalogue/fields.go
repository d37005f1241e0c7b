package catalogue

import (
	"slices"

	"github.com/hamba/avro/v2"

	"walmap/mapping/encode"
	"walmap/schemas"
)

// mostFields bounds how far records are opened in one event's table and example. Types that each use the next twice
// would otherwise double with every level.
const mostFields = 2000

// fieldRow is one line of an event's table of fields.
type fieldRow struct {
	Parent, Name string // Parent is a path that ends in a dot
	Type, Doc    string
	Symbols      []string
}

// opener says which records to open: none within itself, and none once there are enough fields.
type opener struct {
	within []*avro.RecordSchema
	fields int
}

func (o *opener) open(record *avro.RecordSchema, visit func(*avro.Field)) bool {
	if slices.Contains(o.within, record) || o.fields > mostFields {
		return false
	}
	o.within, o.fields = append(o.within, record), o.fields+len(record.Fields())
	for _, field := range record.Fields() {
		visit(field)
	}
	o.within = o.within[:len(o.within)-1]
	return true
}

type fieldTable struct {
	opener
	rows []fieldRow
}

func fieldRows(record *avro.RecordSchema) []fieldRow {
	var t fieldTable
	t.record(record, "")
	return t.rows
}

func (t *fieldTable) record(record *avro.RecordSchema, parent string) {
	t.open(record, func(field *avro.Field) {
		t.rows = append(t.rows, fieldRow{Parent: parent, Name: field.Name(), Type: schemas.Describe(field.Type()), Doc: field.Doc()})
		t.inside(field.Type(), parent+field.Name(), len(t.rows)-1)
	})
}

// inside adds what a field's type holds. The row is the field's own.
func (t *fieldTable) inside(schema avro.Schema, path string, row int) {
	branches := encode.Branches(schema)
	records := slices.DeleteFunc(slices.Clone(branches), func(b encode.Branch) bool { return b.Schema.Type() != avro.Record })
	for _, branch := range branches {
		switch s := branch.Schema.(type) {
		case *avro.ArraySchema:
			t.inside(s.Items(), path+"[]", row)
		case *avro.MapSchema:
			t.inside(s.Values(), path+"{}", row)
		case *avro.EnumSchema:
			t.rows[row].Symbols = append(t.rows[row].Symbols, s.Symbols()...)
		case *avro.RecordSchema:
			if len(records) > 1 {
				t.record(s, path+"("+s.Name()+").")
			} else {
				t.record(s, path+".")
			}
		}
	}
}
