package backfill

import (
	"context"
	"errors"

	"walmap/capture"
	"walmap/capture/change"
)

// readWhole prepares the one piece of a table without a key. No change can be applied to such rows, so it takes a
// snapshot at an exact position, and reads the rows only when the stream stands there.
func (w *walker) readWhole(ctx context.Context) (*Chunk, error) {
	w.close()
	w.sight.watching.Store(true)
	snapshot, err := w.source.TemporarySnapshot(ctx)
	if err != nil {
		return nil, err
	}
	w.reader = snapshot.Reader
	w.sight.latest.Store(snapshot.Visibility)
	return &Chunk{At: snapshot.LSN, whole: snapshot}, w.checkWhere(ctx)
}

func (l *Load) takeWhole(snapshot *capture.Snapshot, visit func(*change.Change) error) (Progress, error) {
	if l.ledger.spoils(snapshot.Visibility) {
		return l.retakeWhole()
	}
	var rows int64
	err := snapshot.Select(l.ctx, l.walker.selection(), func(c *change.Change) error {
		rows++
		return visit(c)
	})
	if errors.Is(err, capture.ErrRewritten) && rows == 0 {
		return l.retakeWhole()
	}
	return Progress{Rows: rows, Done: err == nil}, err
}

// retakeWhole holds the stream, which overtook the last snapshot, while it takes another. If open transactions make
// that slow, the stream goes on, and is held for longer next time.
func (l *Load) retakeWhole() (Progress, error) {
	ctx, cancel := context.WithTimeout(l.ctx, l.patience)
	defer cancel()
	chunk, err := l.walker.readWhole(ctx)
	switch {
	case err == nil:
		l.chunks <- chunk
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		l.patience *= 2
		l.requests <- Progress{}
	default:
		return Progress{}, err
	}
	return Progress{}, nil
}
