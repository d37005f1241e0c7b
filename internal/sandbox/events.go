package sandbox

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/internal/publish"
	"walmap/internal/tail"
)

// Event is an event as a consumer reads it.
type Event = *tail.Line

// Events waits for all that has been committed to be published, and gives the events that are new since the last call
// of it or of Pass, in publishing order. Its error is the pipeline's, if that has ended.
func (r *Run) Events() ([]Event, error) {
	spans, err := r.advance()
	if err != nil {
		return nil, err
	}
	events := []Event{}
	err = r.cluster.Read(r.running, spans, func(record *kgo.Record) error {
		event, err := r.decoder.Line(r.running, record)
		events = append(events, event)
		return err
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(r.running), err)
	}
	slices.SortFunc(events, func(a, b Event) int { return cmp.Compare(*a.Headers["ce_sequence"], *b.Headers["ce_sequence"]) })
	return events, nil
}

// Pass is Events for a caller that has no use for them.
func (r *Run) Pass() error {
	_, err := r.advance()
	return err
}

// advance gives the offsets that are new.
func (r *Run) advance() ([]publish.Span, error) {
	if err := r.pipeline.CatchUp(r.running); err != nil {
		return nil, err
	}
	spans, err := r.cluster.Spans(r.running, r.topics...)
	for i, span := range spans {
		at := partition{span.Topic, span.Partition}
		spans[i].From, r.read[at] = r.read[at], span.To
	}
	return spans, cmp.Or(context.Cause(r.running), err)
}
