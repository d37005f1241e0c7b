package publish

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/internal/engine"
	"walmap/mapping"
)

// route is what all events of one rule share.
type route struct {
	topic    string
	contract []byte
	limit    int
	counter  string

	// The producer's own.
	total       uint64
	uncommitted uint64
}

// Event adds an event with its CloudEvents headers, copying its bytes.
func (w *Writer) Event(e *mapping.Event) error {
	r, b := &w.routes[e.Rule.Number], w.batch
	bytesFrom, headersFrom := len(b.bytes), len(b.headers)
	if !e.Time.Equal(w.eventTime) || w.timeText == nil {
		w.eventTime = e.Time
		from := len(b.bytes)
		b.bytes = e.Time.UTC().AppendFormat(b.bytes, time.RFC3339Nano)
		w.timeText = b.bytes[from:]
	}
	given := standard{w.source, r.contract, w.timeText, w.sequenceText(b), b.keep(e.ID), e.Snapshot}
	b.headers = given.appendTo(b.headers)
	if size := recordSize(e, b.headers[headersFrom:]); size > r.limit {
		b.headers = b.headers[:headersFrom]
		return &engine.TooLarge{Size: size, Limit: r.limit}
	}
	for _, h := range e.Headers {
		b.headers = append(b.headers, kgo.RecordHeader{Key: h.Name, Value: b.keep(h.Value)})
	}
	key, value := b.keep(e.Key), b.keep(e.Value)
	if key == nil {
		key = []byte{} // a missing key would go to any partition
	}
	b.add(r, r.topic, key, value, b.headers[headersFrom:], w.now(), len(b.bytes)-bytesFrom)
	w.sequence++
	return w.spill()
}

func (w *Writer) sequenceText(b *batch) []byte {
	from := len(b.bytes)
	b.bytes = appendSequence(b.bytes, w.era, w.sequence+1)
	return b.bytes[from:]
}

// appendSequence adds the era and an event's number, each of a fixed width so that they sort as bytes.
func appendSequence(dst, era []byte, sequence uint64) []byte {
	var number [8]byte
	binary.BigEndian.PutUint64(number[:], sequence)
	return hex.AppendEncode(append(dst, era...), number[2:])
}

func eraText(era uint64) []byte {
	return fmt.Appendf(nil, "%012x-", era)
}
