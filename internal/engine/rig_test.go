package engine_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5/pgtype"

	"walmap/capture/change"
	"walmap/internal/deadletter"
	"walmap/internal/engine"
	"walmap/internal/fault"
	"walmap/internal/mappingtest"
	"walmap/internal/state"
	"walmap/mapping"
)

var (
	epoch     = [16]byte{7}
	startTime = time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC)
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

func public(name string) change.TableName { return change.TableName{Schema: "public", Name: name} }

// schema is a catalog, with the relation of each of its leaves.
type schema struct {
	catalog change.Catalog
	leaves  map[string]*change.Relation
}

// schemaOf reads tables spelt as "name [full] [leaf...]: *key_column type, column type".
func schemaOf(tables ...string) schema {
	s := schema{change.Catalog{}, map[string]*change.Relation{}}
	types := pgtype.NewMap()
	for _, text := range tables {
		head, columns, _ := strings.Cut(text, ": ")
		words := strings.Fields(head)
		table := &change.Table{Name: public(words[0])}
		for column := range strings.SplitSeq(columns, ", ") {
			name, kind, _ := strings.Cut(column, " ")
			name, inKey := strings.CutPrefix(name, "*")
			known, _ := types.TypeForName(kind)
			table.Columns = append(table.Columns, change.Column{Name: name, Type: change.Type{OID: known.OID, Name: kind, Modifier: -1}})
			if inKey {
				table.Key = append(table.Key, name)
			}
		}
		identity, leaves := change.Identity{Columns: table.Key}, words[1:]
		if slices.Contains(leaves, "full") {
			identity, leaves = change.Identity{Full: true}, leaves[1:]
		}
		if table.Partitioned = len(leaves) > 0; !table.Partitioned {
			leaves = words[:1]
		}
		for _, name := range leaves {
			leaf := change.Leaf{OID: uint32(20000 + len(s.leaves)), Name: public(name), Identity: identity}
			table.Leaves = append(table.Leaves, leaf)
			s.leaves[name] = &change.Relation{
				OID: leaf.OID, Name: leaf.Name, Roots: []change.TableName{table.Name}, Identity: identity, Columns: table.Columns,
			}
		}
		s.catalog[table.Name] = table
	}
	return s
}

// compile checks mappings. Contract V has one field, v, of nullable text.
func (s schema) compile(t testing.TB, mappings []string, contracts ...string) *mapping.Program {
	t.Helper()
	p := mappingtest.Project(t, mappings, append(contracts, `{"type": "record", "name": "t.V", "fields": [{"name": "v", "type": ["null", "string"]}]}`)...)
	program, found := mapping.Check(mapping.Input{Settings: p.Settings, Mappings: p.Mappings, Contracts: p.Contracts, Catalog: s.catalog})
	must(t, found.Err())
	return program
}

// mapped spells a mapping of a table. Each rule is "topic; its keys; the expression of v".
func mapped(table, keys string, rules ...string) string {
	text := "table: " + table + "\n" + keys + "\nevents:\n"
	for _, rule := range rules {
		part := strings.Split(rule, "; ")
		text += fmt.Sprintf("  - {contract: t.V, topic: %s, %s, fields: {v: '%s'}}\n", part[0], part[1], part[2])
	}
	return text
}

// play gives an engine one statement: "+leaf row", "-leaf old", "=leaf [old] row", "truncate leaf..." or "mute".
func (s schema) play(e *engine.Engine, statement string) error {
	words := strings.Fields(statement)
	c := &change.Change{Relation: s.leaves[words[0][1:]]}
	switch words[0][0] {
	case 'm':
		e.Mute()
		return nil
	case 't':
		var relations []*change.Relation
		for _, name := range words[1:] {
			relations = append(relations, s.leaves[name])
		}
		return e.Truncate(relations)
	case '+':
		c.Op, c.New = change.Insert, mappingtest.Row(words[1])
	case '-':
		c.Op, c.Old = change.Delete, mappingtest.Row(words[1])
	default:
		if c.Op, c.New = change.Update, mappingtest.Row(words[len(words)-1]); len(words) == 3 {
			c.Old = mappingtest.Row(words[1])
		}
	}
	return e.Change(c)
}

func (s schema) transact(e *engine.Engine, lsn change.LSN, done engine.Step, statements []string) error {
	e.Begin(change.Transaction{CommitLSN: lsn, XID: uint32(lsn), Time: startTime.Add(time.Duration(lsn) * time.Second)}, done)
	for _, statement := range statements {
		if err := s.play(e, statement); err != nil {
			return err
		}
	}
	return e.Commit()
}

type event struct {
	Topic, Key, Value, ID string // the value of a tombstone is -
	Time                  time.Time
	Snapshot              bool
}

type record struct{ key, value []byte }

// topics is an engine.Output that keeps everything.
type topics struct {
	events    []event
	letters   []*deadletter.Letter
	changelog []record
	maxValue  int
	reached   func(engine.Step) error
}

func (o *topics) Event(e *mapping.Event) (err error) {
	if o.maxValue > 0 && len(e.Value) > o.maxValue {
		return &engine.TooLarge{Size: len(e.Value), Limit: o.maxValue}
	}
	value := []byte("-")
	if e.Value != nil {
		value, err = e.Rule.Contract.Decode(e.Value[5:])
	}
	text := strings.NewReplacer(`{"v":`, "", `}`, "", `"`, "").Replace(string(value))
	o.events = append(o.events, event{e.Rule.Topic, string(e.Key), text, string(e.ID), e.Time, e.Snapshot})
	return err
}

// DeadLetter keeps a letter as it reads back from its records.
func (o *topics) DeadLetter(letter *deadletter.Letter) error {
	var reader deadletter.Reader
	return letter.Write(func(key, value []byte) error {
		whole, err := reader.Add(key, value)
		if whole != nil {
			o.letters = append(o.letters, whole)
		}
		return err
	})
}

func (o *topics) Changelog(key, value []byte) error {
	o.changelog = append(o.changelog, record{bytes.Clone(key), bytes.Clone(value)})
	return nil
}

func (o *topics) Reached(step engine.Step) error {
	if o.reached == nil {
		return nil
	}
	return o.reached(step)
}

// rig runs scripts through an engine.
type rig struct {
	schema
	topics
	t       *testing.T
	dir     string
	program *mapping.Program
	store   *state.Store
	engine  *engine.Engine
	copies  map[change.TableName]engine.Copy
	skips   map[string]bool
	lsn     change.LSN // of the last commit
}

func newRig(t *testing.T, s schema, mappings ...string) *rig {
	t.Helper()
	r := &rig{schema: s, t: t, dir: t.TempDir(), lsn: 100, skips: map[string]bool{}}
	r.start(mappings...)
	t.Cleanup(r.stop)
	return r
}

// start starts up again, with other mappings if any are given.
func (r *rig) start(mappings ...string) {
	r.t.Helper()
	if r.stop(); len(mappings) > 0 {
		r.program = r.compile(r.t, mappings)
	}
	r.store = state.New(r.dir, epoch, state.MemoryLimit)
	r.engine = engine.New(engine.Config{
		Program: r.program, Epoch: epoch, Output: &r.topics, Store: r.store, ScratchDir: r.dir, Copies: r.copies,
		Skips: r.skips,
	})
}

func (r *rig) stop() {
	if r.engine != nil {
		r.store.Committed(r.store.Seal(), []byte("version"))
		must(r.t, errors.Join(r.engine.Close(), r.store.Close()))
	}
}

// sent checks the events since it was last called, each spelt as "topic key value".
func (r *rig) sent(want ...string) {
	r.t.Helper()
	var got []string
	for _, e := range r.events {
		got = append(got, e.Topic+" "+e.Key+" "+e.Value)
	}
	r.events = nil
	same(r.t, got, want)
}

// commit plays a transaction, whose statements are parted by semicolons.
func (r *rig) commit(script string) {
	r.t.Helper()
	r.lsn++
	must(r.t, r.transact(r.engine, r.lsn, engine.Step{}, strings.Split(script, ";")))
}

func (r *rig) expect(script string, want ...string) {
	r.t.Helper()
	r.events = nil
	r.commit(script)
	r.sent(want...)
}

// halts plays a transaction that must halt, and starts up again just before it.
func (r *rig) halts(kind fault.HaltKind, script string) fault.Halt {
	r.t.Helper()
	committed := r.topics
	err := r.transact(r.engine, r.lsn+1, engine.Step{}, strings.Split(script, ";"))
	halt, ok := errors.AsType[*fault.Halt](err)
	if !ok || halt.Kind != kind {
		r.t.Fatalf("got %v, want a halt of kind %s", err, kind)
	}
	r.topics = committed
	r.start()
	return *halt
}

func (r *rig) skip(change string) { r.skips[change] = true }

func (r *rig) table(name string) *mapping.Table { return r.program.Table(public(name)) }

func (r *rig) existing(leaf, row string) *change.Change {
	return &change.Change{Op: change.Snapshot, Relation: r.leaves[leaf], New: mappingtest.Row(row)}
}

// load stores a table as it stands at since.
func (r *rig) load(name string, since change.LSN, rows ...string) {
	r.t.Helper()
	must(r.t, r.engine.Reload(r.table(name), since, func() error { return nil }))
	for _, row := range rows {
		must(r.t, r.engine.Keep(r.table(name), r.existing(name, row)))
	}
	if r.copies == nil {
		r.copies = map[change.TableName]engine.Copy{}
	}
	r.copies[public(name)] = engine.NewCopy(r.table(name), since)
}

func mentions(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from: %s", word, text)
		}
	}
}
