package pipeline

import (
	"context"
	"time"

	"walmap/internal/preflight"
)

const measurePatience = 10 * time.Second

// watchRetained measures the WAL that the slot holds while no stream does, which is just when it grows: during a first
// load, or an outage of Kafka. The function that it gives ends it.
func (p *Pipeline) watchRetained(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for sleep(ctx, verifyEvery) == nil {
			switch p.Health().Phase {
			case Starting, Loading, Interrupted:
				p.measureRetained(ctx)
			case Standby: // the leader reports it
				p.monitor.retained.Store(0)
			case Streaming:
			}
		}
	}()
	return func() { cancel(); <-ended }
}

// measureRetained leaves it to the session to report that PostgreSQL is down.
func (p *Pipeline) measureRetained(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, measurePatience)
	defer cancel()
	source, err := preflight.ConnectSource(ctx, p.Project)
	if err != nil {
		return
	}
	defer source.Close()
	if slot, err := source.Slot(ctx); err == nil {
		p.monitor.retained.Store(slot.Retained)
	}
}
