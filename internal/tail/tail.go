// Package tail prints a topic's committed events as JSON lines.
package tail

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"walmap/internal/finding"
	"walmap/internal/project"
	"walmap/internal/publish"
)

const (
	flushInterval     = 50 * time.Millisecond
	discoveryInterval = time.Second
)

// Options says what to print.
type Options struct {
	Topics        []string // the project's if empty
	FromStart     bool     // and not only what is committed from now on
	UntilCaughtUp bool
	Missing       func(topic string) // told of each topic that `run` has not made yet
}

// Run prints until it has caught up, if asked to, and otherwise until the context ends.
func Run(ctx context.Context, p *project.Project, options Options, out io.Writer) error {
	registry, err := p.Registry()
	if err != nil {
		return err
	}
	cluster, err := publish.Connect(ctx, p)
	if err != nil {
		return err
	}
	defer cluster.Close()
	if len(options.Topics) == 0 {
		options.Topics = p.Topics()
	}
	spans, err := cluster.Spans(ctx, options.Topics...)
	if err == nil {
		err = checkTopics(p, options, spans)
	}
	if err != nil {
		return err
	}
	if !options.FromStart {
		for i := range spans {
			spans[i].From = spans[i].To
		}
	}
	t := &tailer{cluster: cluster, decoder: NewDecoder(registry), out: bufio.NewWriter(out)}
	t.encoder = json.NewEncoder(t.out)
	t.encoder.SetEscapeHTML(false)
	if options.UntilCaughtUp {
		err = t.read(ctx, spans)
	} else if err = t.follow(ctx, options.Topics, spans); ctx.Err() != nil {
		err = nil
	}
	return errors.Join(err, t.flush())
}

// checkTopics refuses a topic that neither exists nor is the project's, since it is most likely misspelt.
func checkTopics(p *project.Project, options Options, spans []publish.Span) error {
	var found finding.List
	own := p.Topics()
	for _, topic := range options.Topics {
		switch {
		case slices.ContainsFunc(spans, func(s publish.Span) bool { return s.Topic == topic }):
		case slices.Contains(own, topic):
			options.Missing(topic)
		default:
			found.Add(finding.Place{}, "unknown-topic", "there is no topic %s, in Kafka or in this project", topic).Suggest(topic, own)
		}
	}
	return found.Err()
}

type tailer struct {
	cluster *publish.Cluster

	mu      sync.Mutex // guards all below
	decoder *Decoder
	out     *bufio.Writer
	encoder *json.Encoder
}

func (t *tailer) read(ctx context.Context, spans []publish.Span) error {
	return t.cluster.Read(ctx, spans, func(record *kgo.Record) error {
		t.mu.Lock()
		defer t.mu.Unlock()
		line, err := t.decoder.Line(ctx, record)
		if err != nil {
			return err
		}
		return t.encoder.Encode(line)
	})
}

func (t *tailer) flush() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.out.Flush()
}

// follow reads on for ever, and takes up from their start the topics and partitions that appear meanwhile.
func (t *tailer) follow(ctx context.Context, topics []string, spans []publish.Span) error {
	group, ctx := errgroup.WithContext(ctx)
	followed := map[publish.Span]bool{}
	takeUp := func(spans []publish.Span) {
		var fresh []publish.Span
		for _, span := range spans {
			if partition := (publish.Span{Topic: span.Topic, Partition: span.Partition}); !followed[partition] {
				followed[partition], span.To = true, publish.Forever
				fresh = append(fresh, span)
			}
		}
		group.Go(func() error { return t.read(ctx, fresh) })
	}
	takeUp(spans)
	group.Go(func() error { return every(ctx, flushInterval, t.flush) })
	group.Go(func() error {
		return every(ctx, discoveryInterval, func() error {
			spans, err := t.cluster.Spans(ctx, topics...)
			if err == nil {
				takeUp(spans)
			}
			return err
		})
	})
	return group.Wait()
}

func every(ctx context.Context, interval time.Duration, step func() error) error {
	for ticks := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticks:
			if err := step(); err != nil {
				return err
			}
		}
	}
}
