// Package backfill reads a table's existing rows beside the live stream, in short reads that can be resumed.
//
// A chunk of rows is read under a snapshot, and handed on once the stream has passed every commit which that snapshot
// sees. By then the stream may have carried later commits too. Their changes are applied to the chunk first, so that
// it holds each row exactly as it stands at that point of the stream.
package backfill

import (
	"context"
	"sync"
	"time"

	"walmap/capture"
	"walmap/capture/change"
)

// Spec is what to load.
type Spec struct {
	Table   *change.Table
	Columns []string
	Where   string           // a user's condition in SQL, if any
	Only    []capture.Cursor // if set, just the rows with these keys
	Rate    int              // rows a second, or 0; see TakesRate
	Folder  string           // where a table without a key waits, under a rate
	// OnePiece is for how long the rows of a table without a key can be kept for a single commit.
	OnePiece time.Duration
}

// Progress is how far a load has come; the zero Progress is its start. Its JSON form is part of the stored format.
type Progress struct {
	After  capture.Cursor `json:"after,omitzero"`   // the walk along the key has come this far
	Last   capture.Cursor `json:"last,omitzero"`    // and ends here, at the greatest key that it found at its start
	Walked bool           `json:"walked,omitempty"` // it has
	Moved  [][]string     `json:"moved,omitempty"`  // rows whose keys have changed during the walk
	Rows   int64          `json:"rows"`
	Sum    uint64         `json:"sum,omitempty"` // of those rows, in a table without a key
	Done   bool           `json:"done,omitempty"`

	// Pages holds more moved keys, to be stored apart under their numbers, from 1 to Sealed. Start takes them all; a
	// Load gives only those that have changed, and nil for one that is gone.
	Pages  map[int][][]string `json:"-"`
	Sealed int                `json:"sealed,omitempty"`
	// Restarts counts the times that too many keys moved. Each begins a new load, whose events need ids of their own.
	Restarts int `json:"restarts,omitempty"`
}

// Begun tells whether some of the table has been published.
func (p *Progress) Begun() bool {
	return p.After.Values != nil || p.Rows > 0
}

// TakesRate is false for a table that the stream must wait for: it has no key by which to apply its updates.
func TakesRate(table *change.Table, updates bool) bool {
	return !updates || capture.ReadKey(table) != nil
}

// Load is a backfill under way. Its methods belong to the goroutine that decodes the stream.
type Load struct {
	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup

	walker   *walker
	requests chan Progress
	chunks   chan *Chunk
	ledger   *ledger
	begun    bool          // its first chunk has been asked for
	whole    *whole        // once that is being read
	patience time.Duration // for a snapshot that the stream waits for

	truncated map[uint32]uint32 // the last transaction to truncate each leaf
}

// Start begins or resumes a load, which reads nothing before the first call of Chunks. A resumed one must be started
// before the stream is decoded. Close ends it.
func Start(ctx context.Context, source *capture.Source, spec Spec, progress Progress) *Load {
	l := &Load{requests: make(chan Progress, 1), chunks: make(chan *Chunk, 1), patience: time.Second, truncated: map[uint32]uint32{}}
	l.ctx, l.cancel = context.WithCancel(ctx)
	l.ledger = newLedger(spec, progress)
	l.walker = newWalker(source, spec, &l.ledger.sight)
	l.work.Go(l.run)
	return l
}

func (l *Load) run() {
	for {
		select {
		case <-l.ctx.Done():
			return
		case progress := <-l.requests:
			l.chunks <- l.walker.read(l.ctx, progress) // there is room: the next request waits for its Take
		}
	}
}

// Chunks gives one chunk at a time, and the next only after Take. Poll it before every transaction.
func (l *Load) Chunks() <-chan *Chunk {
	if !l.begun {
		l.begun = true
		l.requests <- l.ledger.request()
	}
	return l.chunks
}

// Observe must be shown every change that the stream carries.
func (l *Load) Observe(xid uint32, c *change.Change) {
	l.ledger.observe(xid, c)
}

// Truncate must be shown every truncate that the stream carries.
func (l *Load) Truncate(xid uint32, relations []*change.Relation) {
	for _, r := range relations {
		if l.ledger.covers(r) {
			l.ledger.lose(xid)
			l.truncated[r.OID] = xid
		}
	}
}

// Moved gives the progress, if the stream has changed it since the last call or Take. It must then be stored together
// with the stream's position.
func (l *Load) Moved() (Progress, bool) {
	if len(l.ledger.moved.changed) == 0 {
		return Progress{}, false
	}
	return l.ledger.progress(), true
}

// Take visits a chunk's rows, of which there may be none, and gives the progress to store together with their events.
// Call it between transactions, as soon as the stream is at or past chunk.At, and again for any chunk that is then ready.
// After an error or Done, only Close is left.
func (l *Load) Take(chunk *Chunk, visit func(*change.Change) error) (Progress, error) {
	if chunk.err != nil {
		return Progress{}, chunk.err
	}
	if chunk.whole != nil {
		return l.takeWhole(chunk, visit)
	}
	if err := l.ledger.place(func(p Progress, keys []key) (map[key]bool, error) { return l.walker.passed(l.ctx, p, keys) }); err != nil {
		return Progress{}, err
	}
	rows := l.ledger.settle(chunk)
	progress := l.ledger.progress()
	if !progress.Done {
		l.requests <- l.ledger.request()
	}
	c := change.Change{Op: change.Snapshot}
	for _, r := range rows {
		c.Relation, c.New, c.Moved = r.relation, r.values, r.moved
		if err := visit(&c); err != nil {
			return Progress{}, err
		}
	}
	return progress, nil
}

// Close ends the load and its sessions.
func (l *Load) Close() {
	l.cancel()
	l.work.Wait()
	if l.whole != nil {
		l.whole.stop()
	}
	l.walker.close()
}

// CheckWhere gives a finding unless where is one valid condition on the table.
func CheckWhere(ctx context.Context, source *capture.Source, table *change.Table, where string) error {
	reader, err := source.NewReader(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	if err := reader.Begin(ctx); err != nil {
		return err
	}
	return reader.CheckWhere(ctx, table.Name, where)
}
