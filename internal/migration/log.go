package migration

import (
	"context"

	"walmap/capture"
	"walmap/capture/change"
)

// logReader is a capture.Handler that notes what only the log shows of a migration.
type logReader struct {
	stream    *capture.Stream
	reached   change.LSN
	truncated []*change.Relation
	wroteRows bool
}

func startLog(ctx context.Context, source *capture.Source, facts *capture.Facts) (*logReader, error) {
	replication, err := source.Replicate(ctx)
	if err != nil {
		return nil, err
	}
	defer replication.Close()
	snapshot, err := replication.CreateSlot(ctx)
	if err != nil {
		return nil, err
	}
	snapshot.Close()
	stream, err := replication.Stream(ctx, snapshot.LSN, facts)
	if err != nil {
		return nil, err
	}
	return &logReader{stream: stream, reached: snapshot.LSN}, nil
}

// catchUp reads all that has been committed.
func (l *logReader) catchUp(ctx context.Context, source *capture.Source) error {
	horizon, err := source.Horizon(ctx)
	for err == nil && l.reached < horizon {
		l.stream.Ping()
		block, open := <-l.stream.Blocks()
		if !open {
			return l.stream.Err()
		}
		err = l.stream.Decode(block, l)
	}
	return err
}

func (l *logReader) Begin(change.Transaction) error { return nil }
func (l *logReader) Mute() error                    { return nil }
func (l *logReader) Commit(end change.LSN) error    { return l.Keepalive(end, false) }

func (l *logReader) Change(*change.Change) error {
	l.wroteRows = true
	return nil
}

func (l *logReader) Truncate(relations []*change.Relation) error {
	l.truncated = append(l.truncated, relations...)
	return nil
}

func (l *logReader) Keepalive(lsn change.LSN, _ bool) error {
	l.reached = max(l.reached, lsn)
	return nil
}
