package publish

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/semaphore"
)

const (
	// queuedBytes bounds the batches that Kafka has not acknowledged. A larger batch travels alone.
	queuedBytes   = 8 << 20
	queuedBatches = 256
	fullRequest   = queuedBytes / 8
)

var errUnacknowledged = errors.New("a record was refused before it was sent")

// Producer is the one transactional producer of a pipeline. After any error it must be closed: the outcome of its
// last transaction is then known only to the checkpoint that the next Fence reads.
type Producer struct {
	cluster *Cluster
	client  *kgo.Client
	limits  Limits

	queue  chan *batch
	budget *semaphore.Weighted
	spare  sync.Pool

	// A record can fail while Flush and EndTransaction succeed, so acknowledgements are counted.
	asked, answered atomic.Uint64 // records, and ends of transactions
	failed          atomic.Pointer[error]
	changelogEnd    atomic.Int64

	// Run's own.
	gate       gate
	checkpoint Checkpoint
	open       bool // a Kafka transaction has begun
	notes      map[string][]byte
	counted    []*route // those with uncommitted events
	lingering  int      // bytes given to the client since it was last told to send
}

// Close ends the producer. An open transaction is left for the next Fence to abort.
func (p *Producer) Close() {
	p.client.Close()
}

// newBatch gives an empty batch, with room for as much as the last one held.
func (p *Producer) newBatch(last *batch) *batch {
	if b, ok := p.spare.Get().(*batch); ok {
		return b
	}
	b := last.successor()
	b.acknowledge = func(record *kgo.Record, err error) {
		p.acknowledge(record, err)
		p.release(b)
	}
	return b
}

func (p *Producer) enqueue(ctx context.Context, b *batch, weight int) error {
	b.weight = int64(min(weight, queuedBytes))
	if err := p.budget.Acquire(ctx, b.weight); err != nil {
		return context.Cause(ctx)
	}
	select {
	case p.queue <- b:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *Producer) release(b *batch) {
	if b.holders.Add(-1) > 0 {
		return
	}
	p.budget.Release(b.weight)
	if b.worthKeeping() && p.failed.Load() == nil {
		b.reset()
		p.spare.Put(b)
	}
}

// acknowledge runs on the client's one goroutine for callbacks.
func (p *Producer) acknowledge(record *kgo.Record, err error) {
	if err != nil {
		p.failed.CompareAndSwap(nil, new(fmt.Errorf("topic %s: %w", record.Topic, err)))
	} else if record.Topic == p.cluster.Own.Changelog {
		p.changelogEnd.Store(record.Offset + 1)
	}
	p.answered.Add(1)
}

func (p *Producer) produceOne(topic, key string, value []byte) {
	p.asked.Add(1)
	p.client.Produce(context.Background(), &kgo.Record{Topic: topic, Key: []byte(key), Value: value}, p.acknowledge)
}

// end ends the transaction, but only if every record in it succeeded.
func (p *Producer) end(ctx context.Context, how kgo.TransactionEndTry) error {
	err := p.client.Flush(ctx)
	if failed := p.failed.Load(); failed != nil {
		err = *failed
	} else if err == nil && p.answered.Load() != p.asked.Load() {
		err = errUnacknowledged
	}
	if err != nil {
		return p.cluster.failure("publishing", err)
	}
	p.open, p.lingering = false, 0
	p.asked.Add(1)
	defer p.answered.Add(1)
	if err = p.client.EndTransaction(ctx, how); err == nil {
		err = p.awaitMarkers(ctx)
	}
	return p.cluster.failure("ending a transaction", err)
}

func (p *Producer) begin() error {
	if p.open {
		return nil
	}
	p.open = true
	return p.cluster.failure("beginning a transaction", p.client.BeginTransaction())
}

// Commit writes ledger entries, and a checkpoint unless it is nil, in one transaction. It must not run beside Run.
func (p *Producer) Commit(ctx context.Context, checkpoint *Checkpoint, notes Notes) error {
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	p.notes = notes.encode(p.notes)
	return p.commit(ctx, checkpoint)
}

func (p *Producer) commit(ctx context.Context, checkpoint *Checkpoint) error {
	if err := p.begin(); err != nil {
		return err
	}
	for key, value := range p.notes {
		p.produceOne(p.cluster.Own.Ledger, key, value)
	}
	clear(p.notes)
	if checkpoint != nil {
		p.produceOne(p.cluster.Own.Checkpoint, checkpointKey, seal(checkpoint))
	}
	return p.end(ctx, kgo.TryCommit)
}

func (c *Cluster) transactionalID() string {
	return "walmap." + c.name
}
