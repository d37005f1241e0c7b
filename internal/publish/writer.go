package publish

import (
	"context"
	"time"

	"walmap/capture/change"
	"walmap/internal/deadletter"
	"walmap/internal/engine"
	"walmap/mapping"
)

const (
	fullBatch = 256 << 10
	// heldTransaction is how much of one database transaction is held back, so that it may share a commit.
	heldTransaction = 2 << 20
	largestBatch    = heldTransaction + fullBatch
	// backgroundWeight keeps background records to a quarter of the queue, since live events wait behind them.
	backgroundWeight = 4
)

// Writer gathers one goroutine's records into batches for its Producer. Its calls block while the queue is full.
type Writer struct {
	producer *Producer
	ctx      context.Context //nolint:containedctx // the engine's output has no context to pass
	batch    *batch
	notes    Notes // wait for the next Settle
	commit   change.LSN
	partial  bool // part of the current transaction has been sent
	flushed  bool // since the last send, so more of it follows at the next place to split, however little that is
	routes   []route
	source   []byte
	era      []byte

	tally
	settled    Mark
	background bool // until the next Settle

	eventTime time.Time
	timeText  []byte // eventTime, in the current batch
	batchTime time.Time
}

// NewWriter continues from a checkpoint. The context ends its waiting. Run must run for it to make progress.
func (p *Producer) NewWriter(ctx context.Context, from Checkpoint, rules []*mapping.Rule, counts map[string]uint64) *Writer {
	w := &Writer{
		producer: p, ctx: ctx, batch: p.newBatch(&batch{}), notes: Notes{},
		source: []byte(sourceOf(p.cluster.name)), era: eraText(from.Era),
		tally: tally{from.Sequence, from.Changelog, from.DeadLetters},
	}
	for _, rule := range rules {
		limit := min(p.limits[rule.Topic], largestRequest)
		w.routes = append(w.routes, route{topic: rule.Topic, contract: []byte(rule.Contract.Name), limit: limit, counter: rule.ID(), total: counts[rule.ID()]})
	}
	w.settled = w.stamp(Mark{Position: from.Position, Time: from.Time, LastCommit: from.LastCommit, Creating: from.Creating})
	p.checkpoint, p.gate = from, gate{committed: w.settled, settled: w.settled}
	return w
}

func (w *Writer) stamp(m Mark) Mark {
	m.tally = w.tally
	return m
}

// now is read once a batch, since the clock costs as much as a field.
func (w *Writer) now() time.Time {
	if len(w.batch.records) == 0 {
		w.batchTime = time.Now()
	}
	return w.batchTime
}

// Changelog adds a record of the state store. A nil value deletes its key.
func (w *Writer) Changelog(key, value []byte) error {
	w.changelog++
	return w.own(w.producer.cluster.Own.Changelog, key, value)
}

// DeadLetter stores a letter, in place of any earlier one for the same event.
func (w *Writer) DeadLetter(letter *deadletter.Letter) error {
	w.letters++
	return letter.Write(w.letterRecord)
}

// Erase deletes a dead letter.
func (w *Writer) Erase(letter *deadletter.Letter) error {
	return letter.Erase(w.letterRecord)
}

func (w *Writer) letterRecord(key, value []byte) error {
	return w.own(w.producer.cluster.Own.DeadLetters, key, value)
}

func (w *Writer) own(topic string, key, value []byte) error {
	b := w.batch
	b.add(nil, topic, b.keep(key), b.keep(value), nil, w.now(), len(key)+len(value))
	return w.spill()
}

// Note sets a ledger entry, or deletes it for nil, together with the next Settle. It is encoded then.
func (w *Writer) Note(key string, entry any) {
	w.notes[key] = entry
}

// Settle says that all records so far belong to whole transactions, which end at this mark.
func (w *Writer) Settle(m Mark) error {
	b := w.batch
	w.settled, w.partial, w.background = w.stamp(m), false, false
	b.whole, b.wholeSize, b.settled, b.mark = len(b.records), b.size, true, w.settled
	if len(w.notes) > 0 {
		b.notes = w.notes.encode(b.notes)
		clear(w.notes)
	}
	if b.size >= fullBatch {
		return w.send(betweenTransactions, Backlog)
	}
	return nil
}

// Full tells whether the next Settle would send a batch.
func (w *Writer) Full() bool {
	return w.batch.size >= fullBatch
}

// Begin names the database transaction that the next records belong to. With 0 they are never split.
func (w *Writer) Begin(commit change.LSN) {
	w.commit = commit
}

// BeginBackground says that the records up to the next Settle should delay the stream's events little. They are not
// held back to share a commit with what precedes them, and take only part of the queue.
func (w *Writer) BeginBackground() {
	w.background = true
}

// Reached says that the current transaction, should it be slow, may be split here.
func (w *Writer) Reached(done engine.Step) error {
	if w.commit == 0 {
		return nil
	}
	if b := w.batch; b.size-b.wholeSize >= heldTransaction || w.partial && (b.size >= fullBatch || w.flushed) {
		b.tailMark = w.stamp(w.settled)
		b.tailMark.Position = Position{w.commit, done}
		return w.send(betweenChanges, Backlog)
	}
	return nil
}

// spill bounds the memory of a run of records that offers no place to split.
func (w *Writer) spill() error {
	if b := w.batch; b.size-b.wholeSize >= largestBatch || w.background && b.size >= fullBatch {
		return w.send(withinChange, Backlog)
	}
	return nil
}

// Flush hands over the whole transactions, unless part of the next one is already beside them and soon complete.
func (w *Writer) Flush(urgency Urgency) error {
	b := w.batch
	switch {
	case !b.settled:
		w.flushed = true
	case b.whole == len(b.records):
		return w.send(betweenTransactions, urgency)
	case time.Since(w.batchTime) >= backlogCommitEvery:
		return w.send(withinChange, urgency)
	}
	return nil
}

// Sync drops whatever follows the last Settle, and waits until the rest is committed. If part of a transaction has
// gone to Kafka already, it is aborted, and the writer is of no more use.
func (w *Writer) Sync() error {
	b := w.batch
	clear(w.notes)
	b.dropTail()
	w.tally = w.settled.tally
	done := make(chan struct{})
	b.done = done
	if err := w.send(betweenTransactions, Urgent); err != nil {
		return err
	}
	select {
	case <-done:
		return nil
	case <-w.ctx.Done():
		return context.Cause(w.ctx)
	}
}

func (w *Writer) send(tail edge, urgency Urgency) error {
	b := w.batch
	b.tailEdge, b.urgency = tail, urgency
	w.partial, w.flushed = tail != betweenTransactions, false
	w.batch, w.timeText = w.producer.newBatch(b), nil
	if w.background {
		return w.producer.enqueue(w.ctx, b, b.size*backgroundWeight)
	}
	return w.producer.enqueue(w.ctx, b, b.size)
}

func (n Notes) encode(into map[string][]byte) map[string][]byte {
	if into == nil {
		into = map[string][]byte{}
	}
	for key, entry := range n {
		into[key] = nil
		if entry != nil {
			into[key] = seal(entry)
		}
	}
	return into
}
