package publish

import (
	"context"
	"hash/maphash"

	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/internal/deadletter"
)

// Letters gives the pending dead letters in the order in which they were stored. It reads the topic twice, and so
// holds a few bytes for each letter instead of the letters.
func (c *Cluster) Letters(ctx context.Context, visit func(*deadletter.Letter) error) error {
	spans, err := c.Spans(ctx, c.Own.DeadLetters)
	if err != nil {
		return err
	}
	seeds := [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	digest := func(key []byte) [2]uint64 {
		return [2]uint64{maphash.Bytes(seeds[0], key), maphash.Bytes(seeds[1], key)}
	}
	current := map[[2]uint64]int64{}
	err = c.Read(ctx, spans, func(record *kgo.Record) error {
		if record.Value == nil {
			delete(current, digest(record.Key))
		} else {
			current[digest(record.Key)] = record.Offset
		}
		return nil
	})
	if err != nil || len(current) == 0 {
		return err
	}
	var reader deadletter.Reader
	return c.Read(ctx, spans, func(record *kgo.Record) error {
		if offset, ok := current[digest(record.Key)]; !ok || offset != record.Offset {
			return nil
		}
		letter, err := reader.Add(record.Key, record.Value)
		if letter == nil {
			return err
		}
		return visit(letter)
	})
}
