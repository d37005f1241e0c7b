package publish

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

const countPrefix = "count/"

var errStillOpen = errors.New("a transaction on walmap's own topics has not ended; if that lasts, look for it with `kafka-transactions.sh find-hanging`")

// Stored is what Kafka holds of a pipeline.
type Stored struct {
	Checkpoint *Checkpoint // nil if there is none
	Ledger     Ledger
	LedgerEnd  int64
	Changelog  Span
}

// Ledger holds the current entries of the ledger topic.
type Ledger map[string]json.RawMessage

// Entries decodes those whose key has this prefix, under the rest of their key.
func Entries[T any](ledger Ledger, prefix string) (map[string]T, error) {
	entries := map[string]T{}
	for key, data := range ledger {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			var entry T
			if err := json.Unmarshal(data, &entry); err != nil {
				return nil, fmt.Errorf("reading the ledger's entry %s: %w", key, err)
			}
			entries[rest] = entry
		}
	}
	return entries, nil
}

// Counts gives the number of events published in this epoch, by rule id.
func (s *Stored) Counts() (map[string]uint64, error) {
	counts, err := Entries[uint64](s.Ledger, countPrefix)
	if err == nil && s.Checkpoint != nil {
		maps.Copy(counts, s.Checkpoint.Counts)
	}
	return counts, err
}

// Peek reads what is stored without disturbing a running pipeline, which may have moved on by the time it returns.
func (c *Cluster) Peek(ctx context.Context) (*Stored, error) {
	return c.load(ctx, false)
}

// load, after fencing, must see the end of every transaction: an older checkpoint would publish events twice.
func (c *Cluster) load(ctx context.Context, fenced bool) (*Stored, error) {
	patience := markerPatience
	if fenced {
		patience = requestPatience - time.Second
	}
	topics := []string{c.Own.Checkpoint, c.Own.Ledger, c.Own.Changelog}
	spans, err := c.spans(ctx, patience, topics...)
	if err != nil {
		return nil, err
	}
	byTopic := map[string]Span{}
	for _, span := range spans {
		if fenced && span.Open() {
			return nil, c.failure("reading the checkpoint", errStillOpen)
		}
		byTopic[span.Topic] = span
	}
	if fenced && len(byTopic) < len(topics) { // a broker that is behind must not pass for a lost checkpoint
		return nil, c.failure("reading the checkpoint", kerr.UnknownTopicOrPartition)
	}
	stored := &Stored{Ledger: Ledger{}, LedgerEnd: byTopic[c.Own.Ledger].To, Changelog: byTopic[c.Own.Changelog]}
	reads, ctx := errgroup.WithContext(ctx)
	reads.Go(func() (err error) {
		stored.Checkpoint, err = c.readCheckpoint(ctx, byTopic[c.Own.Checkpoint])
		return err
	})
	reads.Go(func() error { return c.Read(ctx, []Span{byTopic[c.Own.Ledger]}, stored.Ledger.apply) })
	return stored, reads.Wait()
}

func (l Ledger) apply(record *kgo.Record) (err error) {
	if record.Value == nil {
		delete(l, string(record.Key))
		return nil
	}
	l[string(record.Key)], err = unseal(record)
	return err
}

// FollowRequests gives each entry that Request adds from that offset on, as a ledger of its own, until the context ends.
func (c *Cluster) FollowRequests(ctx context.Context, from int64, visit func(Ledger) error) error {
	return c.Read(ctx, []Span{{Topic: c.Own.Ledger, From: from, To: Forever}}, func(record *kgo.Record) error {
		if record.Attrs.IsTransactional() { // the pipeline's own
			return nil
		}
		entry := Ledger{}
		if err := entry.apply(record); err != nil {
			return err
		}
		return visit(entry)
	})
}

// Request adds an entry to the ledger from outside the pipeline, and fences no one.
func (c *Cluster) Request(ctx context.Context, key string, entry any) error {
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	record := &kgo.Record{Topic: c.Own.Ledger, Key: []byte(key), Value: seal(entry)}
	return c.failure("recording the request", c.client.ProduceSync(ctx, record).FirstErr())
}
