package mapping_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"walmap/capture"
	"walmap/capture/change"
	"walmap/internal/mappingtest"
	"walmap/internal/pgtest"
	"walmap/internal/project"
	"walmap/mapping"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var catalogs = map[string]change.Catalog{}

// catalogOf describes all the tables that a script makes.
func catalogOf(t testing.TB, script string) change.Catalog {
	t.Helper()
	if catalog, known := catalogs[script]; known {
		return catalog
	}
	db := pgtest.Database(t)
	db.Exec(script)
	source, err := capture.Connect(t.Context(), capture.Config{URL: db.URL, Name: "test"})
	must(t, err)
	defer source.Close()
	names, err := source.TableNames(t.Context())
	must(t, err)
	catalogs[script], err = source.Catalog(t.Context(), names)
	must(t, err)
	return catalogs[script]
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func inputOf(p *project.Project, catalog change.Catalog) mapping.Input {
	return mapping.Input{Settings: p.Settings, Mappings: p.Mappings, Contracts: p.Contracts, Catalog: catalog}
}

// contract spells a record whose fields are given as "name type". A type is JSON, or a name; ? makes it nullable.
func contract(name string, fields ...string) string {
	for i, field := range fields {
		name, kind, _ := strings.Cut(field, " ")
		kind, nullable := strings.CutSuffix(kind, "?")
		if !json.Valid([]byte(kind)) {
			kind = `"` + kind + `"`
		}
		if nullable {
			kind = `["null", ` + kind + `], "default": null`
		}
		fields[i] = fmt.Sprintf(`{"name": %q, "type": %s}`, name, kind)
	}
	return fmt.Sprintf(`{"type": "record", "name": %q, "fields": [%s]}`, name, strings.Join(fields, ", "))
}

func arrayOf(items string) string { return `{"type": "array", "items": ` + items + `}` }

const money = `{"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}`

// rig fires the rules of one mapping on rows that are spelt as text: see mappingtest.Row.
type rig struct {
	*mapping.Evaluator
	t       testing.TB
	catalog change.Catalog
	program *mapping.Program
	table   *mapping.Table
	origin  mapping.Origin
	stored  [2]map[*mapping.Table][]change.Row // by side
	lookups int
	failure error
}

func newRig(t testing.TB, script, text string, contracts ...string) *rig {
	t.Helper()
	return rigFor(t, inputOf(mappingtest.Project(t, []string{text}, contracts...), catalogOf(t, script)))
}

func rigFor(t testing.TB, in mapping.Input) *rig {
	t.Helper()
	program, found := mapping.Check(in)
	must(t, found.Err())
	r := &rig{t: t, catalog: in.Catalog, program: program, table: program.Table(in.Mappings[0].Table.Name)}
	r.origin = mapping.Origin{Time: time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC), LSN: 0x16B3748}
	r.stored = [2]map[*mapping.Table][]change.Row{{}, {}}
	r.Evaluator = program.NewEvaluator([16]byte{1}, r)
	return r
}

func relationOf(table *change.Table) *change.Relation {
	return &change.Relation{Name: table.Name, Columns: table.Columns, Identity: table.Leaves[0].Identity}
}

func public(name string) change.TableName { return change.TableName{Schema: "public", Name: name} }

func (r *rig) project(table *mapping.Table, op change.Op, old, row string) *mapping.Change {
	r.t.Helper()
	plan, err := table.Bind(relationOf(r.catalog[table.Name]))
	must(r.t, err)
	c := &mapping.Change{Op: op, Origin: r.origin}
	c.Old, c.New = plan.Project(&change.Change{Op: op, Old: mappingtest.Row(old), New: mappingtest.Row(row)})
	return c
}

func (r *rig) slots(table, row string) change.Row {
	return r.project(r.program.Table(public(table)), change.Insert, "", row).New
}

// store commits a transaction that leaves a joined table with these rows.
func (r *rig) store(table string, rows ...string) {
	t := r.program.Table(public(table))
	r.stored[mapping.Before][t], r.stored[mapping.After][t] = r.stored[mapping.After][t], nil
	for _, row := range rows {
		r.stored[mapping.After][t] = append(r.stored[mapping.After][t], r.slots(table, row))
	}
}

func (r *rig) Match(rows []change.Row, join *mapping.Join, side mapping.Side, key []byte) ([]change.Row, error) {
	r.lookups++
	var buffer [64]byte
	for _, row := range r.stored[side][join.Table] {
		if found, ok := r.IndexKey(buffer[:0], join.Index, row); ok && bytes.Equal(found, key) {
			rows = append(rows, row)
		}
	}
	return rows, r.failure
}

// fire gives each event as "key value", with its headers; a tombstone's value is -, and a row error starts with !.
func (r *rig) fire(c *mapping.Change) []string {
	r.t.Helper()
	var lines []string
	r.Begin(c)
	for _, rule := range r.table.Rules {
		events, err := r.Fire(rule)
		must(r.t, err)
		for _, event := range events {
			lines = append(lines, r.describe(event))
		}
	}
	return lines
}

func (r *rig) describe(event mapping.Event) string {
	if event.Err != nil {
		return "! " + event.Err.Field + ": " + event.Err.Cause
	}
	const framing = 5
	key, value := event.Key, []byte("-")
	var err error
	if event.Rule.KeyContract != nil {
		key, err = event.Rule.KeyContract.Decode(key[framing:])
		must(r.t, err)
	}
	if event.Value != nil {
		value, err = event.Rule.Contract.Decode(event.Value[framing:])
		must(r.t, err)
	}
	line := fmt.Sprintf("%s %s", key, value)
	for _, header := range event.Headers {
		line += fmt.Sprintf(" %s=%s", header.Name, header.Value)
	}
	return strings.ReplaceAll(line, `"`, "")
}

func (r *rig) expect(op change.Op, old, row string, want ...string) {
	r.t.Helper()
	if got := r.fire(r.project(r.table, op, old, row)); !slices.Equal(got, want) {
		r.t.Errorf("%s from %q to %q gave\n%q, want\n%q", op, old, row, got, want)
	}
}

func (r *rig) insert(row string, want ...string) {
	r.t.Helper()
	r.expect(change.Insert, "", row, want...)
}

func (r *rig) update(old, row string, want ...string) {
	r.t.Helper()
	r.expect(change.Update, old, row, want...)
}

func (r *rig) remove(old string, want ...string) {
	r.t.Helper()
	r.expect(change.Delete, old, "", want...)
}

// rejoin fires the rules on a row because one that it joins has changed.
func (r *rig) rejoin(row string, want ...string) {
	r.t.Helper()
	c := r.project(r.table, change.Update, row, row)
	c.Joined = true
	same(r.t, r.fire(c), want)
}

// events gives what one rule makes of a change. They last until the next Fire.
func (r *rig) events(rule int, c *mapping.Change) []mapping.Event {
	r.t.Helper()
	r.Begin(c)
	events, err := r.Fire(r.table.Rules[rule])
	must(r.t, err)
	return events
}
