package publish

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/internal/deadletter"
)

// Letters gives the pending dead letters in the order in which they were stored. It first finds their offsets, and so
// holds none but the one that it gives.
func (c *Cluster) Letters(ctx context.Context, visit func(*deadletter.Letter) error) error {
	spans, err := c.Spans(ctx, c.Own.DeadLetters)
	if err != nil {
		return err
	}
	read := func(visit func(*kgo.Record) error) error { return c.Read(ctx, spans, visit) }
	current, err := currentOffsets(read, keysAtOnce)
	if err != nil || len(current) == 0 {
		return err
	}
	var reader deadletter.Reader
	return read(func(record *kgo.Record) error {
		if !current.has(record.Offset) {
			return nil
		}
		letter, err := reader.Add(record.Key, record.Value)
		if letter == nil {
			return err
		}
		return visit(letter)
	})
}
