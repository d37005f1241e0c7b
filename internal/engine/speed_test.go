package engine_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"walmap/capture/change"
	"walmap/internal/deadletter"
	"walmap/internal/engine"
	"walmap/internal/mappingtest"
	"walmap/internal/state"
	"walmap/mapping"
)

// bench is an engine whose output is only counted, and whose changelog is committed a little behind it.
type bench struct {
	*engine.Engine
	tb        testing.TB
	events    int
	log       func(key, value []byte) error
	lsn       change.LSN
	behind    state.Mark
	dir       string
	relations map[string]*change.Relation
}

func (b *bench) Event(*mapping.Event) error            { b.events++; return nil }
func (b *bench) DeadLetter(l *deadletter.Letter) error { return l.Write(b.log) }
func (b *bench) Changelog(k, v []byte) error           { return b.log(k, v) }
func (b *bench) Reached(engine.Step) error             { return nil }

func newBench(tb testing.TB, s schema, mappings ...string) *bench {
	tb.Helper()
	b := &bench{tb: tb, dir: tb.TempDir(), relations: s.leaves, log: func(_, _ []byte) error { return nil }}
	store := state.New(b.dir, epoch, state.MemoryLimit)
	b.Engine = engine.New(engine.Config{Program: s.compile(tb, mappings), Output: b, Store: store, ScratchDir: b.dir})
	tb.Cleanup(func() { must(tb, errors.Join(b.Close(), store.Close())) })
	return b
}

func (b *bench) check(err error) {
	if err != nil {
		b.tb.Fatal(err)
	}
}

func (b *bench) begin() {
	b.lsn++
	b.Begin(change.Transaction{CommitLSN: b.lsn, XID: 1, Time: startTime}, engine.Step{})
}

func (b *bench) commit() {
	b.check(b.Commit())
	b.seal(int(b.lsn))
}

func (b *bench) seal(n int) {
	if mark := b.Store.Seal(); n%2000 == 0 {
		b.Store.Committed(b.behind, []byte("version"))
		b.behind = mark
	}
}

// template is a change whose first columns are set to numbers before each use.
type template struct{ change.Change }

func (b *bench) template(op change.Op, leaf, old, row string) *template {
	return &template{change.Change{Op: op, Relation: b.relations[leaf], Old: mappingtest.Row(old), New: mappingtest.Row(row)}}
}

func (t *template) with(numbers ...int) *change.Change {
	for i, n := range numbers {
		t.New[i].Text = strconv.AppendInt(t.New[i].Text[:0], int64(n), 10)
		if t.Old != nil {
			t.Old[i] = t.New[i]
		}
	}
	return &t.Change
}

func (b *bench) keep(leaf, row string, count int, numbers func(n int) []int) {
	t := b.template(change.Snapshot, leaf, "", row)
	for n := range count {
		b.check(b.Keep(b.Program.Table(public(leaf)), t.with(numbers(n)...)))
		b.seal(n)
	}
}

func ruleKinds() map[string]string {
	return map[string]string{
		"change":      mapped("ticket", "key: row.id", "out; on: update; row.status"),
		"becomes":     mapped("ticket", "key: row.id", `out; on: becomes, when: 'row.status == "paid"'; row.status`),
		"transaction": mapped("ticket", "key: row.id", "out; on: update, per: transaction; row.status"),
		"state":       mapped("ticket", "key: row.id", "out; on: state; row.status"),
	}
}

func (b *bench) updater() func() {
	update := b.template(change.Update, "ticket", "0|ref|new", "0|ref|paid")
	return func() {
		b.begin()
		b.check(b.Change(update.with(int(b.lsn))))
		b.commit()
	}
}

func TestASmallTransactionAllocatesNothing(t *testing.T) {
	for kind, text := range ruleKinds() {
		b := newBench(t, desk, text)
		if allocations := testing.AllocsPerRun(100, b.updater()); allocations > 0 || b.events == 0 {
			t.Errorf("%s: %v allocations for each of %d events", kind, allocations, b.events)
		}
	}
}

func BenchmarkTransactionOfOneUpdate(b *testing.B) {
	for kind, text := range ruleKinds() {
		b.Run(kind, func(b *testing.B) {
			update := newBench(b, desk, text).updater()
			b.ReportAllocs()
			defer reportProcessor(b, processorTime())
			for b.Loop() {
				update()
			}
		})
	}
}

// BenchmarkOrder commits orders of three lines, each joined to those and to one of 50,000 customers.
func BenchmarkOrder(b *testing.B) {
	const joins = customerJoin + "  lines: {table: line, match: {hdr: row.id}, many: true}"
	for _, on := range []string{"insert, per: transaction", "state"} {
		b.Run(strings.Split(on, ",")[0], func(b *testing.B) {
			e := newBench(b, shop, mapped("hdr", joins, "out; on: "+on+`; buyer.name + join(map(lines, #.item + string(#.qty)), "")`))
			e.keep("cust", "0|Customer|~", 50_000, func(n int) []int { return []int{n} })
			order, line := e.template(change.Insert, "hdr", "", "0|0|ref|N"), e.template(change.Insert, "line", "", "0|0|SKU-1234|2")
			b.ReportAllocs()
			defer reportProcessor(b, processorTime())
			for n := 0; b.Loop(); n++ {
				e.begin()
				e.check(e.Change(order.with(n, n*7919%50_000)))
				for no := range 3 {
					e.check(e.Change(line.with(n, no)))
				}
				e.commit()
			}
			same(b, e.events, b.N)
		})
	}
}

var wideText = strings.Repeat("of 12 Harbour Road, Rotterdam ", 5)

// BenchmarkRemember updates one of 500,000 remembered rows at random, a hundred to a transaction.
func BenchmarkRemember(b *testing.B) {
	const rows = 500_000
	e := newBench(b, shop, mapped("cust", "key: row.id\nremember: true", "out; on: update; old.name + row.memo"))
	e.keep("cust", "0|0|"+wideText, rows, func(n int) []int { return []int{n} })
	update := e.template(change.Update, "cust", "", "0|0|"+wideText)
	b.ReportAllocs()
	defer reportProcessor(b, awaitIdle())
	e.begin()
	for n := 1; b.Loop(); n++ {
		if e.check(e.Change(update.with(n*611953%rows, n))); n%100 == 0 {
			e.check(e.Commit())
			e.seal(n)
			e.begin()
		}
	}
	reportPeak(b)
}

// BenchmarkFanOut renames a customer, whose thousand orders lie all over a table of a million.
func BenchmarkFanOut(b *testing.B) {
	const customers, orders = 1000, 1000
	e := newBench(b, shop, mapped("hdr", customerJoin, "out; on: state; buyer.name + row.ref"))
	e.keep("cust", "0|Customer|~", customers, func(n int) []int { return []int{n} })
	e.keep("hdr", "0|0|"+wideText+"|N", customers*orders, func(n int) []int { return []int{n, n % customers} })
	rename := e.template(change.Update, "cust", "", "0|0|~")
	b.ReportAllocs()
	defer reportProcessor(b, awaitIdle())
	for n := 0; b.Loop(); n++ {
		e.begin()
		e.check(e.Change(rename.with(n%customers, n)))
		e.commit()
	}
	same(b, e.events, b.N*orders)
}

func BenchmarkDeadLetter(b *testing.B) {
	e := newBench(b, desk, coded(lenient, known, "out; on: update; "+decoded))
	update := e.updater()
	b.ReportAllocs()
	defer reportProcessor(b, processorTime())
	for b.Loop() {
		update()
	}
	same(b, e.events, 0)
}
