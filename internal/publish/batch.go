package publish

import (
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/capture/change"
	"walmap/internal/state"
)

// Mark is a place in the stream at which a Kafka transaction may end.
type Mark struct {
	Position   Position
	Time       time.Time  // of the last database commit that was read
	LastCommit change.LSN // where that one ends
	Creating   bool
	Store      state.Mark

	tally
}

// tally counts what an epoch has written.
type tally struct {
	sequence  uint64
	changelog int64
	letters   uint64
}

// Notes are ledger entries by key. Nil deletes one.
type Notes map[string]any

// batch is records on their way from the writer to the producer: whole transactions, and then perhaps part of one.
type batch struct {
	records []kgo.Record
	routes  []*route // for each record; nil for walmap's own
	headers []kgo.RecordHeader
	bytes   []byte // what the records point into, until it grows
	size    int    // memory in use
	room    int    // the size that it was made for or has grown to

	whole     int  // records of whole transactions
	wholeSize int  // size at that point
	settled   bool // mark is set
	mark      Mark // after the whole transactions
	notes     map[string][]byte
	tailEdge  edge // betweenTransactions if there is no partial transaction
	tailMark  Mark
	urgency   Urgency
	done      chan struct{} // if set, closed once the batch is committed

	weight      int64        // taken from the producer's budget
	holders     atomic.Int32 // unacknowledged records, and the producer while it reads the batch
	acknowledge func(*kgo.Record, error)
}

// successor makes an empty batch with room for a little more than this one holds, up to largestBatch. Growing would
// leave records that point into every earlier array, and so take several times the memory.
func (b *batch) successor() *batch {
	size := min(b.size, largestBatch)
	room := func(length int) int { return length * size / max(b.size, 1) * 4 / 3 }
	return &batch{
		room:    size,
		records: make([]kgo.Record, 0, room(len(b.records))),
		routes:  make([]*route, 0, room(len(b.routes))),
		headers: make([]kgo.RecordHeader, 0, room(len(b.headers))),
		bytes:   make([]byte, 0, room(len(b.bytes))),
	}
}

// keep copies data into the batch. Nil stays nil, which makes a tombstone.
func (b *batch) keep(data []byte) []byte {
	if data == nil {
		return nil
	}
	from := len(b.bytes)
	b.bytes = append(b.bytes, data...)
	return b.bytes[from:len(b.bytes):len(b.bytes)]
}

// add appends a record whose bytes are in the batch already.
func (b *batch) add(r *route, topic string, key, value []byte, headers []kgo.RecordHeader, now time.Time, payload int) {
	b.records = append(b.records, kgo.Record{Topic: topic, Key: key, Value: value, Headers: headers, Timestamp: now})
	b.routes = append(b.routes, r)
	b.size += payload + int(unsafe.Sizeof(kgo.Record{})) + len(headers)*int(unsafe.Sizeof(kgo.RecordHeader{}))
}

func (b *batch) dropTail() {
	b.records, b.routes, b.size = b.records[:b.whole], b.routes[:b.whole], b.wholeSize
}

// worthKeeping is false for a batch that would hold on to much more memory than the next is likely to use.
func (b *batch) worthKeeping() bool {
	return max(b.room, b.size) <= 2*max(fullBatch, min(b.size, largestBatch))
}

func (b *batch) reset() {
	b.room = max(b.room, b.size)
	b.records, b.routes, b.headers, b.bytes = b.records[:0], b.routes[:0], b.headers[:0], b.bytes[:0]
	b.size, b.whole, b.wholeSize = 0, 0, 0
	b.settled, b.notes, b.tailEdge, b.done = false, nil, betweenTransactions, nil
}
