package pipeline

import (
	"context"
	"time"

	"walmap/capture/change"
)

const standbyPoll = 500 * time.Millisecond

// standBy waits until it has the lock. Meanwhile it answers those who wait to catch up by what the leader has stored.
func (s *session) standBy(ctx context.Context) error {
	s.Log.Info("standing by: another instance is running this pipeline")
	s.monitor.enter(Standby)
	var horizon change.LSN // of the one who waits
	for {
		if err := sleep(ctx, standbyPoll); err != nil {
			return err
		}
		if err := s.Cluster.Ping(ctx); err != nil { // a standby that could not take over is not ready
			return err
		}
		if locked, err := s.replication.TryLock(ctx); err != nil || locked {
			return err
		}
		select {
		case answer := <-s.barriers:
			caughtUp, err := s.leaderHasReached(ctx, &horizon)
			if answer <- caughtUp; err != nil {
				return err
			}
		default:
		}
	}
}

// leaderHasReached sets the horizon if it is zero, and clears it once the answer is yes.
func (s *session) leaderHasReached(ctx context.Context, horizon *change.LSN) (_ bool, err error) {
	if *horizon == 0 {
		if *horizon, err = s.Source.Horizon(ctx); err != nil {
			return false, err
		}
	}
	err = s.Refresh(ctx)
	if err != nil || !s.Started() || s.Book.Halt != nil || !s.idle() || s.Stored.Checkpoint.Position.LSN < *horizon {
		return false, err
	}
	*horizon = 0
	return true, nil
}
