package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"walmap/capture"
	"walmap/capture/backfill"
	"walmap/capture/change"
	"walmap/internal/engine"
	"walmap/internal/fault"
	"walmap/internal/finding"
	"walmap/internal/ledger"
	"walmap/mapping"
)

// loading is the state of the loads in the ledger, which run one at a time.
type loading struct {
	catalog   change.Catalog // the tables as they can be read now
	loadsHeld bool           // until the stored tables that they may read are fit
	snapshot  *capture.Snapshot
	replacing map[*mapping.Table]bool // the stale copies, which wait for that snapshot
	endWork   func()

	backfill *backfill.Load
	chunk    *backfill.Chunk // waits for the stream to reach it
	visit    func(*change.Change) error
	advance  func(backfill.Progress) error
	entry    *ledger.Load // nil while the backfill serves a replay
}

func (s *session) queueLoad(entry *ledger.Load) {
	s.Book.Loads = append(s.Book.Loads, entry)
	s.writer.Note(entry.Key(), entry)
}

// queueLoadsFor queues one load for each table that has such rules, and tells whether any has.
func (s *session) queueLoadsFor(program *mapping.Program, wanted func(*mapping.Rule) bool) (queued bool) {
	for _, table := range program.Tables {
		entry := ledger.NewLoad(table.Name)
		for _, rule := range table.Rules {
			if wanted(rule) {
				entry.Rules = append(entry.Rules, rule.ID())
			}
		}
		if entry.Rules != nil {
			s.queueLoad(entry)
			queued = true
		}
	}
	return queued
}

func (s *session) loadNewStateRules() {
	s.queueLoadsFor(s.program, func(rule *mapping.Rule) bool { return rule.State() && !s.Book.StateRules[rule.ID()] })
	s.noteStateRules()
}

// noteStateRules forgets a rule that is gone, so that it is loaded again should it come back.
func (s *session) noteStateRules() {
	known := s.Book.StateRules
	s.Book.StateRules = map[string]bool{}
	for _, rule := range s.program.Rules {
		if id := rule.ID(); rule.State() {
			if s.Book.StateRules[id] = true; !known[id] {
				s.writer.Note(ledger.StatePrefix+id, true)
			}
			delete(known, id)
		}
	}
	for id := range known {
		s.writer.Note(ledger.StatePrefix+id, nil)
	}
	for id := range s.Book.Sweeps {
		if !s.Book.StateRules[id] {
			s.dropSweep(id)
		}
	}
}

// rulesOf gives those of a load's rules that the mappings still have.
func (s *session) rulesOf(entry *ledger.Load) (rules []*mapping.Rule) {
	if table := s.program.Table(entry.Table); table != nil {
		for _, rule := range table.Rules {
			if seesExistingRows(rule) && (entry.Rules == nil || slices.Contains(entry.Rules, rule.ID())) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

func (s *session) unloaded(rule *mapping.Rule) bool {
	return slices.ContainsFunc(s.Book.Loads, func(entry *ledger.Load) bool {
		return entry.Where == "" && !entry.Progress.Begun() && slices.Contains(s.rulesOf(entry), rule)
	})
}

func (s *session) beginLoad(ctx context.Context, entry *ledger.Load, now time.Time) (_ *engine.Load, err error) {
	if entry.Started.IsZero() {
		entry.Started = now.UTC().Truncate(time.Microsecond)
		if entry.Estimate, err = s.Source.EstimateRows(ctx, s.catalog[entry.Table]); err != nil {
			return nil, err
		}
		if err := s.planSweeps(ctx, entry); err != nil {
			return nil, err
		}
	}
	s.Log.Info("loading existing rows", "table", entry.Table, "load", entry.ID, "done", entry.Progress.Rows)
	s.endWork = s.monitor.beginWork("loading "+entry.Table.String(), entry.Progress.Rows, entry.Estimate)
	load := &engine.Load{Table: s.program.Table(entry.Table), ID: entry.EventsID(), Time: entry.Started, Rules: s.rulesOf(entry)}
	return load, s.advanceLoad(entry)
}

// advanceLoad stores the progress of the first load in the queue together with its events.
func (s *session) advanceLoad(entry *ledger.Load) error {
	if !entry.Progress.Done {
		s.note(entry.Notes())
		return s.settle()
	}
	s.Log.Info("loaded existing rows", "table", entry.Table, "load", entry.ID, "rows", entry.Progress.Rows)
	s.releaseSweeps(entry)
	return s.removeLoad()
}

func (s *session) removeLoad() error {
	if s.endWork != nil {
		s.endWork()
	}
	s.note(s.Book.Loads[0].Erasure())
	s.Book.Loads, s.entry, s.endWork = s.Book.Loads[1:], nil, nil
	return s.settle()
}

// startBackfill starts the next load in the queue, unless one is under way. One that is resumed must see the stream's
// changes of key even while it may not read.
func (s *session) startBackfill(ctx context.Context) error {
	for s.backfill == nil && len(s.Book.Loads) > 0 && (!s.loadsHeld || s.Book.Loads[0].Progress.Begun()) {
		entry := s.Book.Loads[0]
		if s.Book.Skips[unresumable(entry).Change] {
			entry.Progress = backfill.Progress{Restarts: entry.Progress.Restarts + 1}
		}
		if s.rulesOf(entry) == nil {
			s.Log.Warn("dropping a load, since the mappings no longer have its rules", "table", entry.Table, "load", entry.ID)
			if err := s.removeLoad(); err != nil {
				return err
			}
			continue
		}
		load, err := s.beginLoad(ctx, entry, time.Now())
		if err != nil {
			return err
		}
		number := uint64(entry.Progress.Rows)
		s.visit = func(c *change.Change) error {
			number++
			s.monitor.rows.Add(1)
			return s.engine.Existing(load, c, number-1)
		}
		s.advance = func(progress backfill.Progress) error {
			entry.Progress = progress
			load.ID = entry.EventsID()
			return s.advanceLoad(entry)
		}
		spec := backfill.Spec{Table: s.catalog[entry.Table], Columns: load.Table.Need().Columns, Where: entry.Where, OnePiece: s.producer.LongestRun()}
		if backfill.TakesRate(spec.Table, load.Table.Updates) {
			spec.Rate, spec.Folder = entry.Rate, s.statePath(".")
		}
		s.backfill, s.entry = backfill.Start(ctx, s.Source, spec, entry.Progress), entry
	}
	return nil
}

func (s *session) chunks() <-chan *backfill.Chunk {
	if s.backfill == nil || s.chunk != nil || s.loadsHeld {
		return nil
	}
	return s.backfill.Chunks()
}

// takeChunk leaves none that the stream has reached, since the pieces of a table without a key share one position.
func (s *session) takeChunk(reached change.LSN) error {
	for s.backfill != nil {
		select {
		case s.chunk = <-s.chunks():
			s.hasten(s.chunk.At)
		default:
		}
		if s.chunk == nil || s.chunk.At > reached {
			break
		}
		if err := s.publishChunk(); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) publishChunk() error {
	if err := s.guard(change.Transaction{CommitLSN: s.chunk.At - 1}); err != nil {
		return err
	}
	s.writer.BeginBackground()
	progress, err := s.backfill.Take(s.chunk, s.visit)
	if s.chunk = nil; err != nil || progress.Done {
		s.backfill.Close()
		s.backfill = nil
	}
	if found, ok := errors.AsType[finding.List](err); ok && found[0].Code == "bad-where" && s.entry != nil && s.entry.Where != "" {
		s.Log.Error("dropping a backfill, since its --where no longer works", "table", s.entry.Table, "error", found[0].Message)
		return s.removeLoad()
	}
	if errors.Is(err, backfill.ErrUnresumable) {
		return unresumable(s.entry)
	}
	if err != nil {
		return err
	}
	return s.advance(progress)
}

func unresumable(entry *ledger.Load) *fault.Halt {
	return &fault.Halt{
		Kind: fault.UnknownPast,
		Cause: fmt.Sprintf("the load of %s was interrupted after %d rows. The table has changed since, and has no key to tell which rows those were",
			entry.Table, entry.Progress.Rows),
		Fixes:  []string{"run `walmap skip` to load it again from its start, which publishes those rows a second time"},
		Change: "load " + entry.EventsID(),
	}
}

// noteMovedRows keeps, with the stream's position, the rows whose new key the backfill's walk would pass by.
func (s *session) noteMovedRows() {
	if s.backfill == nil || s.entry == nil {
		return
	}
	if progress, moved := s.backfill.Moved(); moved {
		s.entry.Progress = progress
		s.note(s.entry.Notes())
	}
}

func (s *session) closeLoads() {
	if s.backfill != nil {
		s.backfill.Close()
	}
	if s.snapshot != nil {
		s.snapshot.Close()
	}
	if s.endWork != nil {
		s.endWork()
	}
}
