package mapping_test

import (
	"fmt"
	"strings"
	"testing"

	"walmap/capture/change"
	"walmap/internal/mappingtest"
	"walmap/mapping"
)

const (
	wideSchema = `
CREATE TABLE ord (id bigint PRIMARY KEY, customer_id int, status char(1), cents int, qty int, price numeric(12,2),
  day date, at timestamptz, paid boolean, name text, note text, tags text[]);
ALTER TABLE ord REPLICA IDENTITY FULL;
CREATE TABLE customer (id int PRIMARY KEY, name text);
CREATE TABLE line (id int PRIMARY KEY, ord_id bigint, qty int);
`
	wideOld = "1234567|42|N|199900|3|12.50|2024-02-29|2024-02-29 12:34:56.789+00|t|Ada Lovelace|by the door|{a,b,c}"
	wideRow = "1234567|42|P|199900|3|12.50|2024-02-29|2024-02-29 12:34:56.789+00|t|Ada Lovelace|by the door|{a,b,c}"

	wideHead = "key: row.id\ncodes: {status: {N: NEW, P: PAID}}\n"
	// Twelve fields, half of them expressions.
	wideFields = `
    fields:
      id: row.id
      customer: row.customer_id
      price: row.price
      day: row.day
      at: row.at
      name: row.name
      status: code("status", row.status)
      total: row.cents / 100
      amount: row.price * row.qty
      bulk: row.qty > 10 && row.paid
      shout: upper(row.name)
      note: row.note ?? "none"
`
)

func wideContract(name string) string {
	return contract(name, "id long", "customer int?", "price "+money, `day {"type": "int", "logicalType": "date"}`,
		`at {"type": "long", "logicalType": "timestamp-micros"}`, "name string", "status string", "total "+money,
		"amount "+money, "bulk boolean", "shout string", "note string?")
}

var ruleKinds = []struct {
	name, rule string
	op         change.Op
	events     int
}{
	{"insert", "on: insert", change.Insert, 1},
	{"update", "on: update\n    when: changed(row.status)", change.Update, 1},
	{"delete", "on: delete", change.Delete, 1},
	{"snapshot", "on: snapshot", change.Snapshot, 1},
	{"becomes", "on: becomes\n    when: row.status == 'P'", change.Update, 1},
	{"state", "on: state", change.Update, 1},
	{"state each", "on: state\n    each: row.tags\n    key: it", change.Update, 3},
	{"each", "on: insert\n    each: row.tags", change.Insert, 3},
	{"joined", "on: insert\n    headers: {by: customer.name, items: 'sum(map(lines, .qty))'}", change.Insert, 1},
}

// indexed finds rows as quickly as a store might, and without allocating.
type indexed map[*mapping.Table][]change.Row

func (all indexed) Match(rows []change.Row, join *mapping.Join, _ mapping.Side, _ []byte) ([]change.Row, error) {
	return append(rows, all[join.Table]...), nil
}

// oneRow gives a function that takes a change from its logged form to its events.
func oneRow(t testing.TB, rule string, op change.Op, want int) func() {
	r := newRig(t, wideSchema, "table: ord\ntopic: out\n"+wideHead+`joins:
  customer: {table: customer, match: {id: row.customer_id}}
  lines: {table: line, match: {ord_id: row.id}, many: true, order_by: [it.qty]}
events:
  - contract: Wide
    `+rule+wideFields, wideContract("Wide"))
	r.store("customer", "42|Ada")
	r.store("line", "1|1234567|3", "2|1234567|1", "3|1234567|2")
	evaluator := r.program.NewEvaluator([16]byte{}, indexed(r.stored[mapping.After]))
	plan, err := r.table.Bind(relationOf(r.catalog[r.table.Name]))
	must(t, err)
	logged, c := &change.Change{Op: op}, &mapping.Change{Op: op, Origin: r.origin}
	if op == change.Update || op == change.Delete {
		logged.Old = mappingtest.Row(wideOld)
	}
	if op != change.Delete {
		logged.New = mappingtest.Row(wideRow)
	}
	return func() {
		c.Old, c.New = plan.Project(logged)
		evaluator.Begin(c)
		if events, err := evaluator.Fire(r.table.Rules[0]); err != nil || len(events) != want || events[0].Err != nil {
			t.Fatal(events, err)
		}
	}
}

func TestARowCostsNoAllocation(t *testing.T) {
	for _, kind := range ruleKinds {
		if n := testing.AllocsPerRun(200, oneRow(t, kind.rule, kind.op, kind.events)); n > 0 {
			t.Errorf("%s: %v allocations a row", kind.name, n)
		}
	}
}

func BenchmarkRule(b *testing.B) {
	for _, kind := range ruleKinds {
		benchmark(b, kind.name, func(b *testing.B) func() { return oneRow(b, kind.rule, kind.op, kind.events) })
	}
}

func BenchmarkCheck500Tables(b *testing.B) {
	const tables = 500
	var mappings, contracts []string
	catalog, model := change.Catalog{}, catalogOf(b, wideSchema)[public("ord")]
	for i := range tables {
		table := *model
		table.Name = public(fmt.Sprint("t", i))
		catalog[table.Name] = &table
		var text strings.Builder
		fmt.Fprintf(&text, "table: t%d\n%sevents:\n", i, wideHead)
		for _, on := range []string{"insert", "state"} {
			name := fmt.Sprint(on, i)
			fmt.Fprintf(&text, "  - contract: %s\n    topic: %[1]s\n    on: %s%s", name, on, wideFields)
			contracts = append(contracts, wideContract(name))
		}
		mappings = append(mappings, text.String())
	}
	in := inputOf(mappingtest.Project(b, mappings, contracts...), catalog)
	for b.Loop() {
		_, found := mapping.Check(in)
		must(b, found.Err())
	}
}
