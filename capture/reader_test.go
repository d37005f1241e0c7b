package capture

import (
	"errors"
	"testing"

	"walmap/capture/change"
	"walmap/internal/finding"
	"walmap/internal/pgtest"
)

func (r *rig) read(snapshot *Snapshot, table string) ([]string, error) {
	var loaded transcript
	err := snapshot.Read(r.ctx, r.facts.Catalog()[public(table)], []string{"id"}, loaded.Change)
	return loaded.lines, err
}

func TestASnapshotNamesEachRowsLeafAndLeavesACursorAndNoLock(t *testing.T) {
	r := newRig(t, pgtest.Database(t), item+readings+`
		CREATE TABLE child () INHERITS (item);
		INSERT INTO item VALUES (1); INSERT INTO child VALUES (1);
		INSERT INTO reading VALUES (3, 1), (2, 2), (1, 1);`, "item+", "reading")
	snapshot := r.firstStart()

	lines, err := r.read(snapshot, "reading")
	r.must(err)
	r.equal(lines, []string{"snapshot north<reading> (1 1)", "snapshot south<reading> (2 2)", "snapshot north<reading> (3 1)"})
	r.equal(snapshot.Cursor(), Cursor{Columns: []string{"id", "zone"}, Values: []string{"3", "1"}})
	r.Exec("BEGIN; LOCK reading NOWAIT; COMMIT;")

	lines, err = r.read(snapshot, "item")
	r.must(err)
	r.equal(lines, []string{"snapshot item (1)", "snapshot child<item> (1)"})
	r.equal(snapshot.Cursor(), Cursor{})
}

func TestATableChangedAfterTheSnapshotFailsAndNeverReadsAsEmpty(t *testing.T) {
	for script, cause := range map[string]string{
		"ALTER TABLE item ADD dice float8 DEFAULT random()": "rewritten",
		"ALTER TABLE item ALTER id TYPE bigint":             "altered",
		"DROP TABLE item;" + item:                           "altered",
	} {
		r := newRig(t, pgtest.Database(t), item+"INSERT INTO item VALUES (1);", "item")
		snapshot := r.firstStart()
		r.Exec(script)

		_, err := r.read(snapshot, "item")

		r.mentions(err, "public.item", cause)
	}
}

func TestRowSecurityFailsARead(t *testing.T) {
	r := started(t, item+"GRANT SELECT ON item TO PUBLIC; ALTER TABLE item ENABLE ROW LEVEL SECURITY;", "item")
	r.asReader()
	snapshot, err := r.source.TemporarySnapshot(r.ctx)
	r.must(err)
	defer snapshot.Close()

	_, err = r.read(snapshot, "item")

	if _, ok := errors.AsType[finding.List](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestTheVisitorsErrorComesBackAsItIs(t *testing.T) {
	r := newRig(t, pgtest.Database(t), item+"INSERT INTO item VALUES (1);", "item")
	stop := errors.New("stop")

	err := r.firstStart().Read(r.ctx, r.facts.Catalog()[public("item")], nil, func(*change.Change) error { return stop })

	r.equal(errors.Is(err, stop) && err.Error() == "stop", true)
}

func TestVisibilityAcrossWraparound(t *testing.T) {
	v, err := ParseVisibility("4294967290:4294967301:4294967290,4294967299")
	if err != nil {
		t.Fatal(err)
	}
	for xid, want := range map[uint32]bool{4294967289: true, 4294967290: false, 4294967295: true, 3: false, 4: true, 5: false, 6: false} {
		if v.Sees(xid) != want {
			t.Errorf("%d: not %v", xid, want)
		}
	}
}
