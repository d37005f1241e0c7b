package publish

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/mapping"
)

// Listing is what the headers of a record in an event topic say of it.
type Listing struct {
	Ours     bool // this pipeline published it, in any epoch
	Contract string
	Headers  []mapping.Header // its rule's own
	sequence string
}

// ListingOf reads a record that anyone may have published.
func (c *Cluster) ListingOf(record *kgo.Record) (l Listing) {
	for _, h := range record.Headers {
		switch {
		case h.Key == sourceHeader:
			l.Ours = string(h.Value) == sourceOf(c.name)
		case h.Key == typeHeader:
			l.Contract = string(h.Value)
		case h.Key == sequenceHeader:
			l.sequence = string(h.Value)
		case h.Key != contentTypeHeader && !strings.HasPrefix(h.Key, standardPrefix):
			l.Headers = append(l.Headers, mapping.Header{Name: h.Key, Value: h.Value})
		}
	}
	return l
}

// Follows tells whether it came later in the same epoch. Other epochs are earlier, whatever their clocks said.
func (l Listing) Follows(sequence string) bool {
	era, _, _ := strings.Cut(sequence, "-")
	return l.Ours && strings.HasPrefix(l.sequence, era) && l.sequence > sequence
}

// Sequence gives the ce_sequence of the last event.
func (w *Writer) Sequence() string {
	return string(appendSequence(nil, w.era, w.sequence))
}
