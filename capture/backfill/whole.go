package backfill

import (
	"context"
	"errors"
	"hash/crc64"
	"iter"
	"time"

	"walmap/capture"
	"walmap/capture/change"
)

// ErrUnresumable is the failure of a load without a key that was interrupted after it had published a part.
var ErrUnresumable = errors.New("the table no longer begins with the rows that were published")

var sumTable = crc64.MakeTable(crc64.ECMA)

// Count adds a row of a table without a key. Its load can be resumed while the table's first rows have the same sum.
func (p *Progress) Count(row change.Row) {
	p.Rows++
	for _, value := range row {
		p.Sum = addToSum(p.Sum, value)
	}
}

func addToSum(sum uint64, value change.Value) uint64 {
	return crc64.Update(sum+uint64(value.State), sumTable, value.Text)
}

// whole is the read of a table without a key, under one snapshot.
type whole struct {
	next func() (Progress, error, bool)
	stop func()
}

// readWhole prepares that read. No change can be applied to such rows, so it takes a snapshot at an exact position,
// and reads the rows only when the stream stands there. Under a rate the stream has only inserts and need not stand
// still, and the rows are put aside at once: DDL would wait for a slow read, and the application behind that DDL.
func (w *walker) readWhole(ctx context.Context) (*Chunk, error) {
	w.close()
	w.sight.watching.Store(w.spec.Rate == 0)
	snapshot, err := w.source.TemporarySnapshot(ctx)
	if err != nil {
		return nil, err
	}
	w.reader = snapshot.Reader
	w.sight.latest.Store(snapshot.Visibility)
	chunk := &Chunk{At: snapshot.LSN, visibility: snapshot.Visibility}
	chunk.whole = func(ctx context.Context, visit func(*change.Change) error) error {
		return snapshot.Select(ctx, w.selection(), visit)
	}
	if err := w.checkWhere(ctx); err != nil || w.spec.Rate == 0 {
		return chunk, err
	}
	defer w.hangUp()
	err = w.spool.fill(ctx, chunk.whole)
	chunk.whole = w.spool.rows
	return chunk, err
}

// takeWhole visits the next piece. The one after it is ready at once, unless a rate lets the stream go on meanwhile.
func (l *Load) takeWhole(chunk *Chunk, visit func(*change.Change) error) (Progress, error) {
	if l.whole == nil {
		if l.ledger.spoils(chunk.visibility) {
			return l.retakeWhole()
		}
		l.ledger.watching.Store(false)
		l.whole = &whole{}
		l.whole.next, l.whole.stop = iter.Pull2(l.pieces(chunk, visit))
	}
	progress, err, _ := l.whole.next()
	switch {
	case errors.Is(err, capture.ErrRewritten) && progress.Rows == 0:
		l.whole.stop()
		l.whole = nil
		return l.retakeWhole()
	case err != nil || progress.Done:
	case l.walker.spec.Rate > 0:
		wait := l.walker.limiter.ReserveN(time.Now(), l.walker.limiter.Burst()).Delay()
		time.AfterFunc(wait, func() { l.chunks <- chunk }) // there is room
	default:
		l.chunks <- chunk
	}
	return progress, err
}

// pieces yields wherever the rows so far are to be committed: without a rate, only once OnePiece has passed.
func (l *Load) pieces(chunk *Chunk, visit func(*change.Change) error) iter.Seq2[Progress, error] {
	return func(yield func(Progress, error) bool) {
		spec, published, began := l.walker.spec, l.ledger.state, time.Now()
		progress, size := Progress{Restarts: published.Restarts}, int64(l.walker.limiter.Burst())
		err := chunk.whole(l.ctx, func(c *change.Change) error {
			if progress.Count(c.New); progress.Rows <= published.Rows {
				if progress.Rows == published.Rows && progress.Sum != published.Sum {
					return ErrUnresumable
				}
				return nil
			}
			if spec.Rate > 0 && l.truncatedSince(chunk, c.Relation) {
				return nil
			}
			err := visit(c)
			due := progress.Rows%size == 0 && (spec.Rate > 0 || time.Since(began) >= spec.OnePiece)
			if err == nil && due && !yield(progress, nil) {
				return context.Canceled
			}
			return err
		})
		if err == nil && progress.Rows < published.Rows {
			err = ErrUnresumable
		}
		progress.Done = err == nil
		yield(progress, err)
	}
}

// truncatedSince keeps rows that were put aside from following those which have replaced them.
func (l *Load) truncatedSince(chunk *Chunk, leaf *change.Relation) bool {
	xid, truncated := l.truncated[leaf.OID]
	return truncated && !chunk.visibility.Sees(xid)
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
	return l.ledger.state, nil
}
