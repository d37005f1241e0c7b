package backfill

import (
	"context"
	"testing"
	"time"

	"walmap/capture"
	"walmap/capture/change"
	"walmap/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// rig runs loads of the table item beside its stream, as a pipeline does.
type rig struct {
	*pgtest.DB
	t      *testing.T
	ctx    context.Context
	source *capture.Source
	stream *capture.Stream
	table  *change.Table

	load     *Load
	chunk    *Chunk
	progress Progress
	xid      uint32
	within   bool
	reached  change.LSN
	visit    func(*change.Change) // streamed and loaded rows alike
}

func newRig(t *testing.T, db *pgtest.DB, schema string) *rig {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	db.Exec(schema)
	r, needs := &rig{DB: db, t: t, ctx: ctx}, []change.Need{{Table: itemName, Updates: true}}
	source, err := capture.Connect(ctx, capture.Config{URL: db.URL, Name: db.Name})
	r.must(err)
	t.Cleanup(source.Close)
	r.must(source.Publish(ctx, needs))
	facts, err := source.Observe(ctx, needs, nil)
	r.must(err)
	replication, err := source.Replicate(ctx)
	r.must(err)
	snapshot, err := replication.CreateSlot(ctx)
	r.must(err)
	snapshot.Close()
	r.source, r.table = source, facts.Catalog()[itemName]
	r.stream, err = replication.Stream(ctx, snapshot.LSN, facts)
	r.must(err)
	t.Cleanup(r.stream.Close)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// run goes on from the rig's progress until the load is done or stop says so.
func (r *rig) run(spec Spec, stop func() bool) error {
	spec.Table = r.table
	r.load, r.chunk = Start(r.ctx, r.source, spec, r.progress), nil
	defer r.load.Close()
	for r.within || !r.progress.Done && !stop() {
		var err error
		select {
		case block, open := <-r.stream.Blocks():
			if !open {
				return r.stream.Err()
			}
			err = r.stream.Decode(block, r)
		case r.chunk = <-r.load.Chunks():
			err = r.reach(r.reached)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// loaded runs a whole load, and gives its rows.
func (r *rig) loaded(spec Spec) (rows []string, err error) {
	r.progress = Progress{}
	r.visit = func(c *change.Change) {
		if c.Op == change.Snapshot {
			rows = append(rows, formatRow(c.New))
		}
	}
	err = r.run(spec, func() bool { return false })
	return rows, err
}

func (r *rig) reach(lsn change.LSN) (err error) {
	r.reached = lsn
	for !r.within && err == nil {
		if r.chunk == nil && len(r.load.Chunks()) > 0 {
			r.chunk = <-r.load.Chunks()
		}
		chunk := r.chunk
		if chunk == nil || chunk.At > lsn {
			break
		}
		r.chunk = nil
		r.progress, err = r.load.Take(chunk, func(c *change.Change) error { r.visit(c); return nil })
	}
	return err
}

func (r *rig) Begin(tx change.Transaction) error {
	err := r.reach(tx.CommitLSN)
	r.xid, r.within = tx.XID, true
	return err
}

func (r *rig) Change(c *change.Change) error {
	r.load.Observe(r.xid, c)
	r.visit(c)
	return nil
}

func (r *rig) Truncate(relations []*change.Relation) error {
	r.load.Truncate(r.xid, relations)
	return nil
}

func (r *rig) Mute() error { return nil }

func (r *rig) Commit(end change.LSN) error {
	r.within = false
	if progress, moved := r.load.Moved(); moved {
		r.progress = progress
	}
	return r.reach(end)
}

func (r *rig) Keepalive(lsn change.LSN, _ bool) error { return r.reach(lsn) }
