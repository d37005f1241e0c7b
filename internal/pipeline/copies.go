package pipeline

import (
	"context"
	"slices"

	"walmap/capture"
	"walmap/capture/change"
	"walmap/internal/engine"
	"walmap/internal/ledger"
	"walmap/mapping"
)

func (s *session) copyServes(table *mapping.Table) bool {
	stored := s.Book.Copies[table.Name]
	return stored.Complete && stored.Serves(table)
}

func (s *session) copiesServe() bool {
	return !slices.ContainsFunc(s.program.Tables, func(t *mapping.Table) bool { return t.Kept && !s.copyServes(t) })
}

// updateCopies drops the stored tables that nothing needs, and loads those that are missing or stale.
func (s *session) updateCopies(ctx context.Context) error {
	for name := range s.Book.Copies {
		if table := s.program.Table(name); table == nil || !table.Kept {
			if err := s.dropCopy(name); err != nil {
				return err
			}
		}
	}
	var missing, stale []*mapping.Table
	for _, table := range s.program.Tables {
		if table.Kept && !s.copyServes(table) {
			missing = append(missing, table)
		} else if table.Kept && s.Book.Copies[table.Name].Stale {
			stale = append(stale, table)
		}
	}
	if len(missing)+len(stale) == 0 {
		return nil
	}
	snapshot, err := s.Source.TemporarySnapshot(ctx)
	if err != nil {
		return err
	}
	s.snapshot = snapshot
	copyAll := func(tables []*mapping.Table) error {
		for _, table := range tables {
			if err := s.copyTable(ctx, snapshot, table); err != nil {
				return err
			}
		}
		return nil
	}
	if err := copyAll(missing); err != nil || len(stale) == 0 {
		snapshot.Close()
		return err
	}
	// A stale copy still serves the backlog better than a newer one would, so it is replaced when the stream gets there.
	s.loadsHeld = true
	s.waiting = append(s.waiting, &task{at: snapshot.LSN, run: func() error {
		defer snapshot.Close()
		s.loadsHeld = false
		return copyAll(stale)
	}})
	return nil
}

func (s *session) dropCopy(name change.TableName) error {
	s.setCopy(name, ledger.Copy{})
	if err := s.engine.Drop(name, s.settleIfFull); err != nil {
		return err
	}
	delete(s.Book.Copies, name)
	s.writer.Note(ledger.CopyKey(name), nil)
	return s.settle()
}

// copyTable replaces a table's stored rows with a snapshot's.
func (s *session) copyTable(ctx context.Context, snapshot *capture.Snapshot, table *mapping.Table) error {
	source := s.catalog[table.Name]
	estimate, err := s.Source.EstimateRows(ctx, source)
	if err != nil {
		return err
	}
	s.Log.Info("storing a table's rows", "table", table.Name)
	defer s.monitor.beginWork("storing "+table.Name.String(), 0, estimate)()
	s.setCopy(table.Name, ledger.Copy{})
	if err := s.engine.Reload(table, snapshot.LSN, s.settleIfFull); err != nil {
		return err
	}
	err = snapshot.Read(ctx, source, s.columnsOf(table), func(c *change.Change) error {
		if err := s.engine.Keep(table, c); err != nil {
			return err
		}
		s.monitor.rows.Add(1)
		return s.settleIfFull()
	})
	if err != nil {
		return err
	}
	s.setCopy(table.Name, ledger.Copy{Copy: engine.NewCopy(table, snapshot.LSN), Complete: true})
	return s.settle()
}

func (s *session) setCopy(name change.TableName, stored ledger.Copy) {
	s.Book.Copies[name] = stored
	s.writer.Note(ledger.CopyKey(name), stored)
}

func (s *session) columnsOf(table *mapping.Table) []string {
	return s.program.Needs()[table.Number].Columns
}
