package mapping_test

import (
	"fmt"
	"strings"
	"testing"

	"walmap/capture/change"
	"walmap/internal/mappingtest"
	"walmap/mapping"
)

// sample is a column's type, the type of a field that it fills, and a value.
type sample struct{ column, field, text string }

var samples = []sample{
	{"bigint", "long", "1234567"},
	{"text", "string?", "221b Baker Street, London NW1 6XE"},
	{"numeric(12,2)", money, "1999.50"},
	{"timestamptz", `{"type": "long", "logicalType": "timestamp-micros"}`, "2024-02-29 12:34:56.789012+00"},
	{"boolean", "boolean", "t"},
	{"char(3)", "string", "EUR"},
	{"integer", "int", "42"},
	{"date", `{"type": "int", "logicalType": "date"}`, "2024-02-29"},
	{"uuid", `{"type": "string", "logicalType": "uuid"}`, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
}

// repeated spells format for each number below n.
func repeated(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

// everyRule gives a function that takes a logged change through all the rules of its table.
func everyRule(t testing.TB, r *rig, logged *change.Change) func() {
	plan, err := r.table.Bind(relationOf(r.catalog[r.table.Name]))
	must(t, err)
	c := &mapping.Change{Op: logged.Op, Origin: r.origin}
	return func() {
		c.Old, c.New = plan.Project(logged)
		r.Begin(c)
		for _, rule := range r.table.Rules {
			if events, err := r.Fire(rule); err != nil || len(events) == 0 || events[0].Err != nil {
				t.Fatal(events, err)
			}
		}
	}
}

// plainRow has each of so many rules publish each of so many columns.
func plainRow(t testing.TB, width, rules int) func() {
	var columns, fields, row []string
	for i := range width {
		s := samples[i%len(samples)]
		columns, fields = append(columns, fmt.Sprint("c", i, " ", s.column)), append(fields, fmt.Sprint("c", i, " ", s.field))
		row = append(row, s.text)
	}
	rule := "  - {contract: Plain, name: r%d, on: insert, when: row.c5 != 'XXX', fields: {" + repeated(width, "c%d: row.c%[1]d", ", ") + "}}"
	r := newRig(t, "CREATE TABLE plain ("+strings.Join(columns, ", ")+")",
		"table: plain\ntopic: out\nkey: row.c0\nevents:\n"+repeated(rules, rule, "\n"), contract("Plain", fields...))
	return everyRule(t, r, &change.Change{Op: change.Insert, New: mappingtest.Row(strings.Join(row, "|"))})
}

// documentRow has one rule see an update to a JSON value of about 80 bytes an item.
func documentRow(t testing.TB, items int, rule string) func() {
	document := `{"a": "x", "b": {"c": "y"}, "items": [` +
		repeated(items, `{"qty": %d, "sku": "SKU-%06[1]d", "note": "leave it by the door", "price": 12.50}`, ", ") + `], "version": `
	r := newRig(t, "CREATE TABLE docs (id int PRIMARY KEY, doc jsonb); ALTER TABLE docs REPLICA IDENTITY FULL",
		"table: docs\ntopic: out\nkey: row.id\nevents:\n  - {contract: Doc, on: update, "+rule+"}",
		contract("Doc", "a string?", "b string?", "n long?", "price "+money+"?"))
	return everyRule(t, r, &change.Change{Op: change.Update, Old: mappingtest.Row("1|" + document + "1}"), New: mappingtest.Row("1|" + document + "2}")})
}

var documentRules = []struct{ name, rule string }{
	{"whole", "fields: {a: row.doc}"},
	{"members", "fields: {a: row.doc.a, b: row.doc.b.c, n: row.doc.version, price: 'row.doc.items[0].price'}"},
	{"each", "each: row.doc.items, fields: {a: row.doc.a, b: it.sku, n: it.qty, price: it.price}"},
	{"fromJSON", "each: 'fromJSON(row.doc).items', fields: {a: 'fromJSON(row.doc).a', b: it.sku}"},
	{"changed", "when: changed(row.doc), fields: {n: row.id}"},
}

func TestAWideRowCostsNoAllocation(t *testing.T) {
	for name, run := range map[string]func(){"rules": plainRow(t, 200, 50), "each": documentRow(t, 100, documentRules[2].rule)} {
		if n := testing.AllocsPerRun(50, run); n > 0 {
			t.Errorf("%s: %v allocations a row", name, n)
		}
	}
}

func benchmark(b *testing.B, name string, prepare func(*testing.B) func()) {
	b.Run(name, func(b *testing.B) {
		run := prepare(b)
		b.ReportAllocs()
		for b.Loop() {
			run()
		}
	})
}

func BenchmarkWidth(b *testing.B) {
	for _, size := range [][2]int{{12, 1}, {200, 1}, {12, 50}} {
		benchmark(b, fmt.Sprintf("columns=%d,rules=%d", size[0], size[1]), func(b *testing.B) func() { return plainRow(b, size[0], size[1]) })
	}
	for _, kind := range documentRules {
		for _, kilobytes := range []int{10, 100} {
			benchmark(b, fmt.Sprintf("%s,KB=%d", kind.name, kilobytes), func(b *testing.B) func() { return documentRow(b, kilobytes*12, kind.rule) })
		}
	}
}
