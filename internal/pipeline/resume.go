package pipeline

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"walmap/capture"
	"walmap/internal/fault"
	"walmap/internal/ledger"
	"walmap/internal/publish"
)

// prepare gives the checkpoint to go on from, having made sure that the server can. For a first start it commits one.
func (s *session) prepare(ctx context.Context) (publish.Checkpoint, error) {
	stored := s.Stored.Checkpoint
	if s.Started() {
		if err := s.replication.Resumable(ctx, s.Book.Facts, stored.Position.LSN); err != nil {
			return *stored, err
		}
		if err := s.sameCommits(ctx, stored); err != nil {
			return *stored, err
		}
		return *stored, s.mindChangelog(ctx, stored)
	}
	next := stored.Successor()
	if stored == nil || !stored.Creating {
		slot, err := s.Source.Slot(ctx)
		if err != nil {
			return next, err
		}
		if slot.Exists || stored != nil || s.Book.Facts != nil {
			return next, s.checkpointLost()
		}
	}
	if err := s.producer.Commit(ctx, &next, ledger.Clear(s.Stored.Ledger)); err != nil {
		return next, err
	}
	replays := s.Book.Replays
	err := s.Adopt(&publish.Stored{Checkpoint: &next, LedgerEnd: s.Stored.LedgerEnd, Changelog: s.Stored.Changelog})
	s.Book.Replays = replays
	return next, err
}

// sameCommits goes on where a dropped publication hides that stretch of the log, since a crash soon after a `skip` leads
// there too, but not after a restore that an earlier start has seen. A backup without today's publications is a gap anyway.
func (s *session) sameCommits(ctx context.Context, stored *publish.Checkpoint) error {
	err := s.Source.SameCommits(ctx, s.Book.Facts, stored.Position.LSN, lastCommit(stored))
	if !errors.Is(err, capture.ErrUncompared) {
		return err
	}
	if earlier := s.Book.Halt; earlier != nil && earlier.Kind == fault.HistoryChanged {
		return &earlier.Halt
	}
	s.Log.Warn("going on without the check for a restore", "error", err)
	return nil
}

func lastCommit(checkpoint *publish.Checkpoint) capture.Commit {
	return capture.Commit{End: checkpoint.LastCommit, Time: checkpoint.Time}
}

func (s *session) checkpointLost() *fault.Halt {
	own := s.Cluster.Own
	return &fault.Halt{
		Kind: fault.CheckpointLost,
		Cause: fmt.Sprintf("this pipeline has run before, but the topics %s and %s no longer say how far it came",
			own.Checkpoint, own.Ledger),
		Fixes: []string{
			"point kafka.brokers at the cluster that it has been publishing to",
			"run `walmap reset` to start over with a new snapshot",
		},
	}
}

// work is the mapping goroutine: it loads what must be loaded, and then streams until something fails. The stream lasts
// as long as the producer, so that the last commit can be confirmed.
func (s *session) work(ctx, producing context.Context) error {
	if err := s.restoreStore(ctx); err != nil {
		return err
	}
	begin := s.resume
	if s.creating {
		begin = s.firstStart
	}
	defer s.closeLoads()
	found, err := begin(ctx)
	if err == nil {
		err = s.startGuard(ctx, found)
	}
	if err != nil {
		return err
	}
	stream, err := s.replication.Stream(producing, s.position.LSN, found.Facts)
	if err != nil {
		return err
	}
	s.stream.Store(stream)
	s.monitor.enter(Streaming)
	s.Log.Info("streaming", "position", s.position.LSN)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.supervise(ctx, found) })
	group.Go(func() error { return s.followRequests(ctx) })
	group.Go(func() error { return s.replayLetters(ctx) })
	group.Go(func() error { return s.sweepTopics(ctx) })
	group.Go(func() error { return s.follow(ctx, stream) })
	return group.Wait()
}

// resume fits what is stored to today's mappings, and gives the catalog's newest facts.
func (s *session) resume(ctx context.Context) (observation, error) {
	s.recallLeaves()
	found, err := s.observe(ctx, s.Book.Facts)
	if err != nil {
		return found, err
	}
	if earlier := s.Book.Halt; earlier != nil && capture.StillJoined(&earlier.Halt, s.Book.Facts, found.Facts) {
		return found, &earlier.Halt
	}
	s.followTimeline(found.Server.Timeline)
	return found, s.fitCopies(ctx, found)
}

func (s *session) fitCopies(ctx context.Context, found observation) error {
	if err := s.trimCopies(); err != nil {
		return err
	}
	if err := s.foreseeRewrites(ctx, found); err != nil {
		return err
	}
	if s.verdict.Outdated != nil {
		// Nothing can be read from a table that no longer fits.
		if !s.copiesServe() {
			return s.verdict.Outdated
		}
		s.catalog, s.loadsHeld = s.Book.Verified(), true
		return nil
	}
	s.catalog = found.Catalog()
	if err := s.updateCopies(ctx); err != nil {
		return err
	}
	s.loadNewStateRules()
	return s.settle()
}

// followTimeline records a promoted standby's timeline before any position on it, which the old one would not hold.
func (s *session) followTimeline(timeline int32) {
	if server := &s.Book.Facts.Server; timeline != server.Timeline {
		server.Timeline = timeline
		s.writer.Note(ledger.ServerKey, *server)
	}
}
