package pipeline

import (
	"context"
	"slices"

	"walmap/capture/change"
)

// task is work for the mapping goroutine, between transactions, once the stream has reached a position.
type task struct {
	at    change.LSN
	ready func() bool // if set, it waits for this too
	run   func() error
	done  chan struct{}
}

// do hands a task over and waits for it. Its error ends the session, and with it the context.
func (s *session) do(ctx context.Context, t task) error {
	t.done = make(chan struct{})
	select {
	case s.tasks <- &t:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case <-t.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// runTasks starts over after each task, since one may be what another waits for.
func (s *session) runTasks(reached change.LSN) error {
	for len(s.waiting) > 0 {
		i := slices.IndexFunc(s.waiting, func(t *task) bool { return t.at <= reached && (t.ready == nil || t.ready()) })
		if i < 0 {
			break
		}
		t := s.waiting[i]
		s.waiting = slices.Delete(s.waiting, i, i+1)
		if err := t.run(); err != nil {
			return err
		}
		if t.done != nil {
			close(t.done)
		}
	}
	return nil
}
