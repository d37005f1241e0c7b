package pipeline_test

import (
	"slices"
	"strings"
	"testing"
)

const (
	manyPages  = "CREATE TABLE page (id int PRIMARY KEY, rank int); INSERT INTO page SELECT n, n FROM generate_series(1, 30000) n;"
	manyVisits = "CREATE TABLE page (id int, rank int); INSERT INTO page SELECT n, n FROM generate_series(1, 30000) n;"
	// stumbling gives each existing row its rank, and halts on the one whose rank is 15000.
	stumbling = `
		table: page
		events: [{contract: t.V, on: [snapshot, update], when: 'event.op == "snapshot" && 1 / (row.rank - 15000) < 9', fields: {v: string(row.rank)}}]`
	inserted = "table: page\nevents: [{contract: t.V, on: [snapshot, insert], fields: {v: string(row.rank)}}]"
)

// loadedOnce catches up, and checks how many different values have been published, and that none came twice.
func (r *rig) loadedOnce(want int) {
	r.t.Helper()
	r.walmap("run --until-caught-up", 0)
	var values, ids []string
	for _, record := range r.records("out") {
		values, ids = append(values, string(record.Value)), append(ids, header(record, "ce_id"))
	}
	slices.Sort(values)
	slices.Sort(ids)
	if distinct := len(slices.Compact(values)); len(ids) != want || distinct != want || len(slices.Compact(ids)) != want {
		r.t.Errorf("%d events were published for %d of %d rows", len(ids), distinct, want)
	}
}

func TestABackfillResumesAmongManyMovedKeysAndRepeatsNoRow(t *testing.T) {
	r := newRig(t, manyPages, stumbling)
	r.halts("page")
	r.Exec(`UPDATE page SET id = -1000000 - id WHERE id > 15000 AND id < 30000;
		UPDATE page SET id = id + 20000 WHERE id BETWEEN 1 AND 1000; UPDATE page SET id = -id WHERE id BETWEEN 1001 AND 2000;`)
	r.halts("page")

	r.walmap("skip --yes", 0)

	r.loadedOnce(29999)
}

func TestABackfillRepeatsNoRowWhoseKeyChangesTwiceInATransaction(t *testing.T) {
	const twice = `BEGIN;
		UPDATE page SET id = -id WHERE id <= 1000 OR id > 59000; UPDATE page SET note = 'moved' WHERE id < 0;
		UPDATE page SET id = 60001 + id WHERE id < 0; COMMIT;`
	const columns, rows = "CREATE TABLE page (id int PRIMARY KEY, rank int, note text)", "INSERT INTO page SELECT 2 * n, n FROM generate_series(1, 30000) n;"
	for name, schema := range map[string]string{
		"plain": columns + "; ALTER TABLE page REPLICA IDENTITY FULL;",
		"partitioned": columns + ` PARTITION BY RANGE (id);
			CREATE TABLE low PARTITION OF page FOR VALUES FROM (MINVALUE) TO (0); ALTER TABLE low REPLICA IDENTITY FULL;
			CREATE TABLE high PARTITION OF page FOR VALUES FROM (0) TO (MAXVALUE); ALTER TABLE high REPLICA IDENTITY FULL;`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, schema+rows, stumbling)
			r.halts("page")
			r.Exec(twice + "UPDATE page SET rank = 0 WHERE rank = 15000")

			r.loadedOnce(30000)
		})
	}
}

func TestABackfillGivesARowThatTakesAPublishedKeyAnIDOfItsOwn(t *testing.T) {
	r := newRig(t, manyPages, stumbling)
	r.halts("page")
	r.Exec("DELETE FROM page WHERE id <= 9; UPDATE page SET id = id - 29991 WHERE id > 29991; UPDATE page SET rank = 0 WHERE rank = 15000")

	r.loadedOnce(30000)
}

func TestARowThatMovedInABackfillKeepsItsOriginWhenItIsReadAgain(t *testing.T) {
	r := newRig(t, manyPages, stumbling)
	r.halts("page")
	r.Exec("UPDATE page SET id = -id WHERE id = 15000 OR id > 29990")
	r.halts("page")
	r.Exec("DELETE FROM page WHERE id < -29990")

	r.walmap("skip --yes", 0)

	r.loadedOnce(29989)
}

func TestABackfillMissesNoRowThatSharesItsKeyForAWhile(t *testing.T) {
	r := newRig(t, strings.Replace(manyPages, "KEY", "KEY DEFERRABLE", 1)+"ALTER TABLE page REPLICA IDENTITY FULL;", stumbling)
	r.halts("page")
	r.Exec("UPDATE page SET id = 30001 - id WHERE id <= 500 OR id > 29500; UPDATE page SET rank = 0 WHERE rank = 15000")

	r.walmap("run --until-caught-up", 0)

	ranks := map[string]bool{}
	for _, record := range r.records("out") {
		ranks[string(record.Value)] = true
	}
	if len(ranks) != 30000 {
		t.Errorf("%d rows were published", len(ranks))
	}
}

func TestABackfillThatWaitsForAStoredTableStillFollowsKeys(t *testing.T) {
	joining := strings.Replace(stumbling, "events:", "joins: {maker: {table: maker, match: {id: row.id}}}\nevents:", 1)
	r := newRig(t, manyPages+shop, joining)
	r.halts("page")
	r.Exec("UPDATE page SET id = -id WHERE id > 29990; UPDATE page SET rank = 0 WHERE rank = 15000;" + hundredfold)

	r.loadedOnce(30000)
}

func TestALongLoadWithoutAKeyResumesWhileItsPublishedRowsAreUnchanged(t *testing.T) {
	splitAtOnce(t)
	r := newRig(t, manyVisits, strings.Replace(stumbling, ", update", "", 1))
	r.halts("bad-row")
	if len(r.fresh()) == 0 {
		t.Fatal("nothing was committed before the end")
	}

	r.Exec("UPDATE page SET rank = 0 WHERE rank = 15000")

	r.loadedOnce(30000)
}

func TestALongLoadWithoutAKeyHaltsIfItCannotTellWhereItWas(t *testing.T) {
	splitAtOnce(t)
	r := newRig(t, manyVisits, strings.Replace(stumbling, ", update", "", 1))
	r.halts("bad-row")
	r.Exec("DELETE FROM page WHERE rank IN (1, 15000)")

	r.halts("interrupted", "page", "walmap skip")
	r.fresh()
	r.walmap("skip --yes", 0)

	r.walmap("run --until-caught-up", 0)
	if got := len(r.fresh()); got != 29998 {
		t.Errorf("the new load published %d rows", got)
	}
}

func (r *rig) awaitAmongOthers(event string) {
	for !slices.Contains(r.fresh(), event) {
		must(r.t, r.t.Context().Err())
	}
}

func TestARateLetsTheStreamAndMigrationsPassALoadWithoutAKey(t *testing.T) {
	r := newRig(t, manyVisits+"DELETE FROM page WHERE id > 2000;", inserted)
	r.serve()
	r.fresh()

	r.walmap("backfill page --rate 4", 0)
	r.awaitAmongOthers("1=1*")
	r.Exec("BEGIN; SET LOCAL lock_timeout = '20s'; ALTER TABLE page ADD note text; INSERT INTO page VALUES (0, 0); COMMIT;")
	r.awaitAmongOthers("0=0")

	if published := len(r.records("out")); published > 4000 {
		t.Errorf("the stream waited for the load: %d events", published)
	}
}

func TestARateIsRefusedWhereTheStreamWouldWaitForIt(t *testing.T) {
	r := newRig(t, "CREATE TABLE page (id int, rank int); ALTER TABLE page REPLICA IDENTITY FULL;", stumbling)

	r.walmap("backfill page --rate 4", 2, "--rate", "page")
}
