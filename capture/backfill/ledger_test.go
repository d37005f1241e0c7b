package backfill

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"walmap/capture"
	"walmap/capture/change"
)

var (
	itemName    = change.TableName{Schema: "public", Name: "item"}
	itemColumns = []change.Column{{Name: "id"}, {Name: "a"}, {Name: "b"}}
	itemTable   = &change.Table{Name: itemName, Columns: itemColumns, Key: []string{"id"}, Partitioned: true}
	north       = &change.Relation{OID: 1, Roots: []change.TableName{itemName}, Columns: itemColumns}
	south       = &change.Relation{OID: 2, Roots: north.Roots, Columns: itemColumns}
	narrowed    = &change.Relation{OID: 1, Roots: north.Roots, Columns: []change.Column{{Name: "id"}, {Name: "a"}, {Name: "c"}}}
	full        = &change.Relation{OID: 1, Roots: north.Roots, Columns: itemColumns, Identity: change.Identity{Full: true}}
	stranger    = &change.Relation{OID: 3, Columns: itemColumns}
)

// Every scripted snapshot sees the one transaction and not the other.
const seen, unseen = 10, 11

// parseRow reads "1 x ?", where the question mark is absent.
func parseRow(text string) (r change.Row) {
	for field := range strings.FieldsSeq(text) {
		if r = append(r, change.Value{}); field != "?" {
			r[len(r)-1] = change.Value{Text: []byte(field), State: change.Present}
		}
	}
	return r
}

func formatRow(r change.Row) string {
	var fields []string
	for _, value := range r {
		fields = append(fields, string(value.Text))
	}
	return strings.Join(fields, " ")
}

type step struct {
	xid      uint32
	op       change.Op
	relation *change.Relation
	old, new string
}

func watchingLedger(progress Progress) *ledger {
	l := newLedger(Spec{Table: itemTable, Columns: []string{"a", "b"}}, progress)
	l.watching.Store(true)
	return l
}

func (l *ledger) play(steps ...step) {
	for _, s := range steps {
		l.observe(s.xid, &change.Change{Op: s.op, Relation: s.relation, Old: parseRow(s.old), New: parseRow(s.new)})
	}
}

func cursor(id string) capture.Cursor {
	return capture.Cursor{Columns: []string{"id"}, Values: []string{id}}
}

// take settles a chunk with the rows 4 and 5.
func (l *ledger) take(t *testing.T, snapshot string, last bool, sought ...[]string) (rows []string) {
	visibility, err := capture.ParseVisibility(snapshot)
	if err != nil {
		t.Fatal(err)
	}
	chunk := &Chunk{visibility: visibility, after: cursor("5"), walked: last, sought: sought}
	chunk.rows = []row{{values: parseRow("4 a b")}, {values: parseRow("5 a b")}}
	_ = l.place(func(p Progress, keys []key) (map[key]bool, error) {
		passed := map[key]bool{}
		for _, k := range keys {
			passed[k] = p.Walked || p.After.Values != nil && string(k) <= p.After.Values[0]
		}
		return passed, nil
	})
	for _, r := range l.settle(chunk) {
		rows = append(rows, formatRow(r.values))
	}
	return rows
}

func TestAChunkIsBroughtUpToTheStream(t *testing.T) {
	const update, insert, remove = change.Update, change.Insert, change.Delete
	untouched := []string{"4 a b", "5 a b"}
	for name, c := range map[string]struct {
		steps       []step
		last        bool
		sought      [][]string
		rows, moved []string // no rows: it is read again
	}{
		"seen changes":     {steps: []step{{seen, update, north, "", "4 old old"}}, rows: untouched},
		"other tables":     {steps: []step{{unseen, remove, stranger, "4 ? ?", ""}}, rows: untouched},
		"new rows":         {steps: []step{{unseen, insert, north, "", "3 x x"}}, rows: untouched},
		"updates":          {steps: []step{{unseen, update, north, "", "4 x ?"}, {unseen, update, north, "", "4 ? y"}}, rows: []string{"4 x y", "5 a b"}},
		"a delete":         {steps: []step{{unseen, remove, north, "4 ? ?", ""}}, rows: []string{"5 a b"}},
		"a key used again": {steps: []step{{unseen, remove, north, "4 ? ?", ""}, {unseen, insert, north, "", "4 x y"}}, rows: []string{"4 x y", "5 a b"}},

		"a move past the chunk":      {steps: []step{{seen, update, north, "9 ? ?", "1 ? ?"}}, rows: untouched, moved: []string{"1"}},
		"a move into the chunk":      {steps: []step{{seen, update, north, "9 ? ?", "4 ? ?"}}, rows: untouched},
		"a move out of the chunk":    {steps: []step{{unseen, update, north, "4 ? ?", "9 ? ?"}}, rows: []string{"5 a b"}, moved: []string{"9"}},
		"a move out of the last one": {steps: []step{{unseen, update, north, "4 ? ?", "9 x ?"}}, last: true, rows: []string{"9 x b", "5 a b"}},
		"a move between partitions":  {steps: []step{{seen, remove, north, "9 ? ?", ""}, {seen, insert, south, "", "1 a b"}}, rows: untouched, moved: []string{"1"}},
		"a move that was sought":     {steps: []step{{seen, update, north, "8 ? ?", "9 ? ?"}}, sought: [][]string{{"9"}}, rows: untouched},
		"a move after the seeking":   {steps: []step{{unseen, update, north, "9 ? ?", "1 ? ?"}}, sought: [][]string{{"1"}}, rows: untouched, moved: []string{"1"}},

		"a published row moves on":   {steps: []step{{seen, update, north, "1 ? ?", "9 ? ?"}}, rows: untouched, moved: []string{"9", "sent"}},
		"a published row moves back": {steps: []step{{seen, update, north, "2 ? ?", "1 ? ?"}}, rows: untouched},
		"a published row moves in":   {steps: []step{{seen, update, north, "1 ? ?", "4 ? ?"}}, rows: []string{"5 a b"}},
		"two rows swap their keys": {
			steps: []step{{seen, update, full, "1 a b", "9 a b"}, {seen, update, full, "9 x y", "1 x y"}}, rows: untouched, moved: []string{"1", "9"},
		},
		"a published row moves twice": {
			steps: []step{{seen, update, full, "1 a b", "8 a ?"}, {seen, update, full, "8 a b", "9 a ?"}}, rows: untouched, moved: []string{"9", "sent"},
		},
		"a published row passes over one that is owed": {
			steps: []step{{seen, update, full, "8 x y", "2 x y"}, {seen, update, full, "1 a b", "2 a b"}, {seen, update, full, "2 a b", "9 a b"}},
			rows:  untouched, moved: []string{"2", "9"},
		},

		"keys that collide": {steps: []step{{unseen, update, north, "4 a b", "5 a b"}}, moved: []string{"5"}},
		"another layout":    {steps: []step{{unseen, update, narrowed, "", "4 x y"}}},
		"an unknown key":    {steps: []step{{unseen, remove, north, "? a ?", ""}}},
	} {
		t.Run(name, func(t *testing.T) {
			l := watchingLedger(Progress{After: cursor("3")})
			l.play(c.steps...)

			rows := l.take(t, "11:11:", c.last, c.sought...)

			progress, after := l.progress(), cursor("5")
			if c.rows == nil {
				after = cursor("3")
			}
			got := []any{rows, slices.Concat(progress.Moved...), progress.After, progress.Done}
			if diff := cmp.Diff([]any{c.rows, c.moved, after, c.last}, got, cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestARowCountsAsMovedThoughTheWalkFindsIt(t *testing.T) {
	l := watchingLedger(Progress{After: cursor("3"), Moved: [][]string{{"5"}}})

	rows := l.tickOff(&Chunk{rows: []row{{values: parseRow("4 a b")}, {values: parseRow("5 a b")}}})

	if len(rows) != 2 || rows[0].moved || !rows[1].moved {
		t.Errorf("got %v", rows)
	}
}

func TestAPublishedRowThatTakesASoughtKeyIsNotPublishedAgain(t *testing.T) {
	l := watchingLedger(Progress{After: cursor("3"), Moved: [][]string{{"2"}}})
	l.play(step{seen, change.Delete, north, "2 ? ?", ""}, step{seen, change.Update, north, "1 ? ?", "2 ? ?"})
	_ = l.place(func(Progress, []key) (map[key]bool, error) { return map[key]bool{"1": true, "2": true}, nil })

	rows := l.tickOff(&Chunk{rows: []row{{values: parseRow("2 a b"), sought: true}}, sought: [][]string{{"2"}}})

	if len(rows) > 0 {
		t.Errorf("got %v", rows)
	}
}

func TestAHugeTransactionIsNotKeptAndOnlyDelaysTheChunk(t *testing.T) {
	l := watchingLedger(Progress{})

	l.play(slices.Repeat([]step{{unseen, change.Update, north, "", "4 x " + strings.Repeat("y", 1<<20)}}, 40)...)

	if l.memory.size > mostLoggedBytes+2<<20 {
		t.Errorf("%d bytes are kept", l.memory.size)
	}
	if early, late := l.take(t, "11:11:", false), l.take(t, "12:12:", false); len(early) != 0 || len(late) != 2 {
		t.Errorf("got %q and then %q", early, late)
	}
}

func TestTooManyMovedKeysStartTheWalkAgain(t *testing.T) {
	l := watchingLedger(Progress{After: cursor("3")})

	for n := range mostMovedBytes / entryOverhead {
		l.play(step{seen, change.Update, north, "9 ? ?", fmt.Sprint(-n, " ? ?")})
	}

	if rows := l.take(t, "11:11:", true); rows != nil || !cmp.Equal(l.request(), Progress{Restarts: 1}) {
		t.Errorf("got %q and %v", rows, l.request())
	}
}

func TestManyMovedKeysAreStoredInPagesAndEachIsSoughtOnce(t *testing.T) {
	const count = 50_000
	l, pages := watchingLedger(Progress{After: cursor("3")}), map[int][][]string{}
	restart := func() {
		progress := l.progress()
		maps.Copy(pages, progress.Pages)
		progress.Pages = pages
		l = watchingLedger(progress)
	}
	for n := range count {
		l.play(step{seen, change.Update, north, "9 ? ?", fmt.Sprint(-n, " ? ?")})
	}

	restart()
	l.take(t, "11:11:", false)
	var sought []string
	for restart(); l.request().Moved != nil; restart() {
		page := l.request().Moved
		sought = append(sought, slices.Concat(page...)...)
		l.take(t, "11:11:", true, page...)
	}

	slices.Sort(sought)
	if progress := l.progress(); len(sought) != count || len(slices.Compact(sought)) != count || !progress.Done || progress.Sealed < 2 {
		t.Errorf("%d keys were sought, leaving %v", len(sought), progress)
	}
}

func TestTheStoredFormOfProgressStaysAsItIs(t *testing.T) {
	for _, golden := range []string{
		`{"after":{"columns":["id"],"values":["3"]},"last":{"columns":["id"],"values":["9"]},"walked":true,"moved":[["1"]],"rows":3}`,
		`{"after":{"columns":["id"],"values":["3"]},"moved":[["1"],["5","sent"],["6","from","2"]],"rows":3}`,
	} {
		var progress Progress
		if err := json.Unmarshal([]byte(golden), &progress); err != nil {
			t.Fatal(err)
		}

		again, err := json.Marshal(watchingLedger(progress).progress())

		if string(again) != golden {
			t.Errorf("got %s, %v", again, err)
		}
	}
}

func TestTheSumOfALoadWithoutAKeyStaysAsItIs(t *testing.T) {
	var progress Progress
	progress.Count(parseRow("1 ? a"))

	stored, err := json.Marshal(progress)

	if string(stored) != `{"rows":1,"sum":10069235794579941264}` {
		t.Errorf("got %s, %v", stored, err)
	}
}
