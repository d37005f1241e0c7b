package publish

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

const (
	// stallLimit is how long Kafka may take nothing while records wait. Giving up frees PostgreSQL to shut down.
	stallLimit = 30 * time.Second
	// countsInCheckpoint is how many rules' totals ride in each checkpoint before they move to the ledger.
	countsInCheckpoint = 16
)

var errStalled = errors.New("nothing was acknowledged for 30 s")

// Committed describes a Kafka transaction that has been committed.
type Committed struct {
	Mark
	Events       map[string]uint64 // by rule id
	DeadLetters  uint64
	ChangelogEnd int64 // the offset after its last changelog record, or 0 if it has none
}

// Run publishes what the Writer sends until the context ends or Kafka fails. It calls committed after each commit.
func (p *Producer) Run(ctx context.Context, committed func(Committed)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return p.watch(ctx) })
	group.Go(func() error {
		alarm := time.NewTimer(time.Hour)
		defer alarm.Stop()
		for {
			var err error
			at, ok := p.gate.due(len(p.queue) > 0)
			switch wait := time.Until(at); {
			case ok && wait <= 0:
				err = p.commitSettled(ctx, committed)
			case ok:
				alarm.Reset(wait)
				err = p.await(ctx, alarm.C, committed)
			default:
				err = p.await(ctx, nil, committed)
			}
			if err != nil {
				return err
			}
		}
	})
	return group.Wait()
}

func (p *Producer) await(ctx context.Context, alarm <-chan time.Time, committed func(Committed)) error {
	select {
	case b := <-p.queue:
		return p.take(ctx, b, committed)
	case <-alarm:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *Producer) take(ctx context.Context, b *batch, committed func(Committed)) error {
	b.holders.Store(1)
	defer p.release(b)
	defer p.hasten(ctx, b.size)
	if b.settled {
		maps.Copy(p.notes, b.notes)
		p.gate.add(b.whole > 0 || len(b.notes) > 0, betweenTransactions, b.mark, b.urgency, time.Now())
		if err := p.produce(b, 0, b.whole); err != nil {
			return err
		}
	}
	if b.done != nil {
		return p.sync(ctx, b.done, committed)
	}
	if b.tailEdge == betweenTransactions {
		return nil
	}
	if p.gate.mustCommitBefore(b.tailEdge) {
		if err := p.commitSettled(ctx, committed); err != nil {
			return err
		}
	}
	p.gate.add(len(b.records) > b.whole, b.tailEdge, b.tailMark, b.urgency, time.Now())
	return p.produce(b, b.whole, len(b.records))
}

// hasten ends the client's linger whenever a request's worth has gathered. Otherwise the whole queue would go in one
// request, and the mapping, the client and the broker would take turns instead of working at once.
func (p *Producer) hasten(ctx context.Context, size int) {
	if p.lingering += size; p.lingering < fullRequest {
		return
	}
	p.lingering = 0
	ended, end := context.WithCancel(ctx)
	end()
	_ = p.client.Flush(ended) // starts the sending, and does not wait
}

// sync commits whole transactions, or aborts part of one. A Kafka transaction never holds both.
func (p *Producer) sync(ctx context.Context, done chan<- struct{}, committed func(Committed)) (err error) {
	switch {
	case p.gate.edge == betweenTransactions && p.gate.moved:
		err = p.commitSettled(ctx, committed)
	case p.open:
		err = p.end(ctx, kgo.TryAbort)
		p.gate.abort()
	}
	if err == nil {
		close(done)
	}
	return err
}

func (p *Producer) produce(b *batch, from, to int) error {
	if from == to {
		return nil
	}
	if err := p.begin(); err != nil {
		return err
	}
	b.holders.Add(int32(to - from))
	p.asked.Add(uint64(to - from))
	for i := from; i < to; i++ {
		if r := b.routes[i]; r != nil {
			if r.uncommitted++; r.uncommitted == 1 {
				p.counted = append(p.counted, r)
			}
		}
		p.client.Produce(context.Background(), &b.records[i], b.acknowledge)
	}
	return nil
}

func (p *Producer) commitSettled(ctx context.Context, committed func(Committed)) error {
	mark, c := p.gate.settled, &p.checkpoint
	letters := mark.letters - c.DeadLetters
	c.Position, c.Time, c.LastCommit, c.Creating = mark.Position, mark.Time, mark.LastCommit, mark.Creating
	c.Sequence, c.Changelog, c.DeadLetters = mark.sequence, mark.changelog, mark.letters
	events := p.count()
	if err := p.commit(ctx, c); err != nil {
		return err
	}
	p.gate.commit(time.Now())
	committed(Committed{Mark: p.gate.committed, Events: events, DeadLetters: letters, ChangelogEnd: p.changelogEnd.Swap(0)})
	return nil
}

// count moves the uncommitted events into the checkpoint's totals, and gives them.
func (p *Producer) count() map[string]uint64 {
	if p.checkpoint.Counts == nil {
		p.checkpoint.Counts = map[string]uint64{}
	}
	events, totals := make(map[string]uint64, len(p.counted)), p.checkpoint.Counts
	for _, r := range p.counted {
		r.total += r.uncommitted
		events[r.counter], totals[r.counter], r.uncommitted = r.uncommitted, r.total, 0
	}
	p.counted = p.counted[:0]
	if len(totals) > countsInCheckpoint {
		for counter, total := range totals {
			p.notes[countPrefix+counter] = seal(total)
		}
		clear(totals)
	}
	return events
}

// watch ends the run when a record has failed, or when Kafka has stopped taking what waits.
func (p *Producer) watch(ctx context.Context) error {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	seen, since := p.answered.Load(), time.Now()
	for {
		select {
		case <-ctx.Done():
			return nil
		case now := <-tick.C:
			if failed := p.failed.Load(); failed != nil {
				return p.cluster.failure("publishing", *failed)
			}
			if answered := p.answered.Load(); answered != seen || answered == p.asked.Load() {
				seen, since = answered, now
			} else if now.Sub(since) >= stallLimit {
				return p.cluster.failure("publishing", errStalled)
			}
		}
	}
}
