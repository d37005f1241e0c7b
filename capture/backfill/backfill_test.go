package backfill

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"walmap/capture"
	"walmap/capture/change"
	"walmap/internal/finding"
	"walmap/internal/pgtest"
	"walmap/internal/throwaway"
)

func (r *rig) query(sql string) []string {
	r.t.Helper()
	rows, _ := r.Connect().Query(r.ctx, sql)
	texts, err := pgx.CollectRows(rows, pgx.RowTo[string])
	r.must(err)
	return texts
}

func (r *rig) expect(spec Spec, want ...string) {
	r.t.Helper()
	rows, err := r.loaded(spec)
	r.must(err)
	if !slices.Equal(rows, want) {
		r.t.Errorf("got %d rows, not %d: %.300q", len(rows), len(want), strings.Join(rows, ","))
	}
}

func TestAnyKeyIsWalkedInItsOwnOrder(t *testing.T) {
	for name, c := range map[string]struct{ kind, value string }{
		"text":   {"text", `(ARRAY['', ' ', 'é', 'Z', '''', '\', E'\n'])[n % 7 + 1] || n`},
		"citext": {"extras.citext", "(ARRAY['a', 'B', 'c', 'D'])[n % 4 + 1] || n"},
		"uuid":   {"uuid", "md5(n::text)::uuid"},
		"float":  {"float8", "1.0 / n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, pgtest.Database(t), fmt.Sprintf(`
				CREATE SCHEMA extras; CREATE EXTENSION citext SCHEMA extras;
				CREATE TABLE item (id %s, part int, PRIMARY KEY (part, id));
				INSERT INTO item SELECT %s, n %% 2 FROM generate_series(1, 700) n;`, c.kind, c.value))

			r.expect(Spec{}, r.query("SELECT part || ' ' || id FROM item ORDER BY part, id")...)
		})
	}
}

func TestOnlyTheServerOrdersMovedKeys(t *testing.T) {
	r := newRig(t, pgtest.Database(t), `
		CREATE SCHEMA extras; CREATE EXTENSION citext SCHEMA extras;
		CREATE TABLE item (id extras.citext, part int, PRIMARY KEY (part, id));`)
	w := newWalker(r.source, Spec{Table: r.table}, &sight{})
	defer w.close()
	r.must(w.open(r.ctx))
	r.must(w.reader.End(r.ctx))
	keys := []key{joinKey([]string{"9", "z"}), joinKey([]string{"10", "a"}), joinKey([]string{"10", "C'"})}

	passed, err := w.passed(r.ctx, Progress{After: capture.Cursor{Columns: w.key, Values: []string{"10", "B"}}}, keys)

	if r.must(err); len(passed) != 2 || passed[keys[2]] {
		t.Errorf("passed %v", passed)
	}
}

func TestWhereAndOnlyNarrowALoad(t *testing.T) {
	r := newRig(t, pgtest.Database(t), "CREATE TABLE item (id int PRIMARY KEY)")
	r.expect(Spec{})
	r.Exec("INSERT INTO item SELECT generate_series(1, 100010)")

	r.expect(Spec{Where: "id = 7 OR id IN (SELECT max(id) FROM item) OR id = 100001 -- why not"}, "7", "100001", "100010")
	r.expect(Spec{Only: []capture.Cursor{cursor("9"), cursor("0"), cursor("2")}}, "2", "9")
}

func TestAWhereCannotLeaveItsPlaceOrWrite(t *testing.T) {
	r := newRig(t, pgtest.Database(t), `
		CREATE TABLE item (id int PRIMARY KEY, note text); INSERT INTO item VALUES (1, 'private'); CREATE SEQUENCE counter;`)
	isFinding := func(where string, err error) {
		if _, ok := errors.AsType[finding.List](err); !ok || strings.Contains(err.Error(), "private") {
			t.Errorf("%s: got %v", where, err)
		}
	}

	for _, where := range []string{"noet = 'x'", "id", "true) OR (true", "true; SELECT 1", "true /*", "id = $1", "true, true"} {
		isFinding(where, CheckWhere(r.ctx, r.source, r.table, where))
	}
	for _, where := range []string{"true) OR (true", "nextval('counter') > 0", "note::int > 0"} {
		_, err := r.loaded(Spec{Where: where})
		isFinding(where, err)
	}
}

func TestChunksOfLargeRowsAreBoundedInBytes(t *testing.T) {
	r := newRig(t, pgtest.Database(t), `
		CREATE TABLE item (id int PRIMARY KEY, note text);
		INSERT INTO item SELECT n, repeat('x', 1 << 20) FROM generate_series(1, 20) n;`)
	sizes := map[int64]int{}
	r.visit = func(*change.Change) { sizes[r.progress.Rows]++ }

	r.must(r.run(Spec{Columns: []string{"note"}}, func() bool { return false }))

	if r.progress.Rows != 20 || sizes[0] > chunkBytes>>20 {
		t.Errorf("rows by the chunk's start: %v", sizes)
	}
}

func TestALoadWithARateAndNoKeyHoldsNoSnapshotAndDropsWhatIsTruncated(t *testing.T) {
	r := newRig(t, pgtest.Database(t), `
		CREATE TABLE item (id int, note text) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF item FOR VALUES FROM (0) TO (1000); ALTER TABLE low REPLICA IDENTITY FULL;
		CREATE TABLE high PARTITION OF item FOR VALUES FROM (1000) TO (2000); ALTER TABLE high REPLICA IDENTITY FULL;
		INSERT INTO item SELECT generate_series(0, 999);`)
	r.Exec("TRUNCATE high; INSERT INTO item VALUES (1000, NULL), (1001, ''), (1002, repeat('x', 100000));")
	var rows, readers []string
	r.visit = func(c *change.Change) {
		if c.Op != change.Snapshot {
			return
		}
		if rows = append(rows, fmt.Sprint(string(c.New[0].Text), c.New[1].State == change.Null, len(c.New[1].Text))); len(rows) == 1 {
			r.Exec("BEGIN; SET LOCAL lock_timeout = '20s'; TRUNCATE low; COMMIT;")
			readers = r.query("SELECT query FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction' AND query LIKE '%reading%'")
		}
	}

	r.must(r.run(Spec{Columns: []string{"id", "note"}, Rate: 20, Folder: t.TempDir()}, func() bool { return false }))

	if want := []string{"1000true 0", "1001false 0", "1002false 100000"}; len(readers) > 0 || len(rows) > 1000 || !slices.Equal(rows[len(rows)-3:], want) {
		t.Errorf("%d rows, ending in %q, beside %q", len(rows), rows[len(rows)-3:], readers)
	}
}

// write keeps updating hot and other rows, and moving some to keys that were never used, until ctx ends.
func write(ctx context.Context, conn *pgx.Conn, writer uint64) error {
	dice := rand.New(rand.NewPCG(writer, 0))
	for step := 1; ctx.Err() == nil; step++ {
		row, sql := 1+2*dice.IntN(population/2)+int(writer), "UPDATE item SET version = version + 1 WHERE name IN (%d, %d)"
		if step%4 == 0 {
			sql = fmt.Sprintf("UPDATE item SET version = version + 1, id = %d WHERE name = %%d AND %%d > 0",
				dice.IntN(population+50)*spacing+2*step+int(writer))
		}
		if _, err := conn.Exec(context.WithoutCancel(ctx), fmt.Sprintf(sql+"; SELECT pg_sleep(0.001)", row, 1+writer)); err != nil {
			return err
		}
	}
	return nil
}

const population, spacing = 1500, 10_000_000

// audit checks each loaded row against the stream, and gathers their names.
func (r *rig) audit() map[string]bool {
	streamed, names := map[string]string{}, map[string]bool{}
	r.visit = func(c *change.Change) {
		if c.New == nil {
			return
		}
		name, row := string(c.New[1].Text), formatRow(c.New)
		if c.Op != change.Snapshot {
			streamed[name] = row
			return
		}
		if want, changed := streamed[name]; names[name] || changed && row != want || !changed && !strings.HasSuffix(row, " 0") {
			r.t.Errorf("loaded %q after %q; it came before: %v", row, want, names[name])
		}
		names[name] = true
	}
	return names
}

func TestUnderWritesAndRestartsEachRowArrivesExactlyAsTheStreamHasIt(t *testing.T) {
	const columns = "CREATE TABLE item (id bigint, name int, version int"
	for name, schema := range map[string]string{
		"keyed":   columns + ", PRIMARY KEY (id));",
		"keyless": columns + "); ALTER TABLE item REPLICA IDENTITY FULL;",
		"partitioned": columns + `, PRIMARY KEY (id)) PARTITION BY HASH (id);
			CREATE TABLE even PARTITION OF item FOR VALUES WITH (MODULUS 2, REMAINDER 0);
			CREATE TABLE odd PARTITION OF item FOR VALUES WITH (MODULUS 2, REMAINDER 1);`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, pgtest.Database(t), schema+fmt.Sprintf("INSERT INTO item SELECT n::bigint * %d, n, 0 FROM generate_series(1, %d) n;", spacing, population))
			names := r.audit()
			ctx, stopWriting := context.WithCancel(r.ctx)
			var writers errgroup.Group
			for writer := range uint64(2) {
				conn := r.Connect()
				writers.Go(func() error { return write(ctx, conn, writer) })
			}

			var err error
			for err == nil && !r.progress.Done {
				restartAt := r.progress.Rows + population/4
				err = r.run(Spec{Columns: []string{"id", "name", "version"}, OnePiece: time.Hour}, func() bool { return r.progress.Rows >= restartAt })
			}
			stopWriting()

			r.must(errors.Join(err, writers.Wait()))
			if len(names) != population {
				t.Errorf("%d of %d rows were loaded", len(names), population)
			}
		})
	}
}

func TestALoadWaitsForACommitThatIsStreamedButNotYetVisible(t *testing.T) {
	settings := map[string]string{"synchronous_standby_names": "away", "synchronous_commit": "local"}
	r := newRig(t, pgtest.Server(t, throwaway.PostgresOptions{Settings: settings}),
		"CREATE TABLE item (id int PRIMARY KEY, version int); INSERT INTO item VALUES (1, 0);")
	var sessions errgroup.Group
	writer, operator := r.Connect(), r.Connect()
	sessions.Go(func() error {
		_, err := writer.Exec(r.ctx, "SET synchronous_commit = on; UPDATE item SET version = 1")
		return err
	})
	streamed := false
	r.visit = func(*change.Change) { streamed = true }
	for !streamed {
		r.progress = Progress{}
		r.must(r.run(Spec{Where: "false"}, func() bool { return streamed }))
	}

	sessions.Go(func() error {
		_, err := operator.Exec(r.ctx, "SELECT pg_sleep(0.3), pg_cancel_backend($1)", int32(writer.PgConn().PID()))
		return err
	})

	r.expect(Spec{Columns: []string{"version"}}, "1 1")
	r.must(sessions.Wait())
}
