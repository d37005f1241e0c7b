// Package pipeline joins capture, the engine and Kafka into the running service: start-up, streaming, recovery and
// shutdown. Every failure ends the current session, and start-up is the one way to recover.
package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"walmap/internal/fault"
	"walmap/internal/finding"
	"walmap/internal/project"
	"walmap/internal/publish"
	"walmap/internal/state"
)

const (
	shortestBackoff = 100 * time.Millisecond
	longestBackoff  = 5 * time.Second
	// steadyAfter is how long a session must last for the next failure to count as a first one.
	steadyAfter = 10 * time.Second
)

// errRestart ends a session so that the next one plans anew for the database as it is now.
var errRestart = errors.New("the tables or the server have changed")

// Config is what a Pipeline runs.
type Config struct {
	Project *project.Project
	Log     *slog.Logger
	// Impatient makes Run return an outage instead of waiting it out.
	Impatient bool
}

// Pipeline is one instance of the service. It becomes the leader, or stands by.
type Pipeline struct {
	Config
	monitor  *monitor
	barriers chan chan<- bool // each is answered true once caught up, or false to be asked again

	checked     bool              // the project has passed its check once, and its warnings are logged
	replannedAt *publish.Position // where a layout that did not fit last made it plan anew
}

// New prepares a pipeline, and connects to nothing.
func New(config Config) *Pipeline {
	return &Pipeline{Config: config, monitor: newMonitor(), barriers: make(chan chan<- bool)}
}

// Run publishes until the context ends, which is no error. Its errors are findings, halts and refusals.
func (p *Pipeline) Run(ctx context.Context) error {
	defer p.watchRetained(ctx)()
	backoff := shortestBackoff
	for {
		began := time.Now()
		err := p.runSession(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, errRestart) || errors.Is(err, state.ErrDamaged):
			p.Log.Info("starting up again", "reason", err)
		case p.Impatient || !p.isOutage(err):
			return err
		default:
			p.Log.Warn("waiting out an outage", "error", err)
		}
		p.monitor.interrupt(err)
		if errors.Is(err, errRestart) {
			continue
		}
		if time.Since(began) > steadyAfter {
			backoff = shortestBackoff
		}
		if sleep(ctx, backoff/2+rand.N(backoff/2)) != nil {
			return nil
		}
		backoff = min(2*backoff, longestBackoff)
	}
}

// isOutage tells whether an error may pass by itself. A server that was a primary is a standby only during a failover.
func (p *Pipeline) isOutage(err error) bool {
	if found, ok := errors.AsType[finding.List](err); ok {
		return p.checked && slices.ContainsFunc(found, func(f *finding.Finding) bool { return f.Code == "standby" })
	}
	outside, ok := errors.AsType[*fault.Outside](err)
	return ok && !outside.Refused
}

// CatchUp waits, beside Run, until every load and replay, and all that is committed now, is in Kafka, and the catalog
// has been verified, which a standby leaves to the leader. If Run fails first, only the context ends the wait.
func (p *Pipeline) CatchUp(ctx context.Context) error {
	for {
		answer := make(chan bool, 1)
		select {
		case p.barriers <- answer:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		select {
		case caughtUp := <-answer:
			if caughtUp {
				return nil
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// RunUntilCaughtUp is Run that ends once CatchUp would.
func (p *Pipeline) RunUntilCaughtUp(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_ = p.CatchUp(ctx) // fails only once Run has ended
		stop()
	}()
	return p.Run(ctx)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
