package engine

import (
	"fmt"
	"slices"

	"walmap/capture/change"
	"walmap/internal/fault"
	"walmap/mapping"
)

// Rewrite is a migration that gave a column of a Kept table new values, with nothing being logged.
type Rewrite struct {
	Table  *mapping.Table
	Column string
	XID    uint32 // the log does not say where it committed, so this is all that places it
	Logged bool   // the log holds the column's old values, so that only joins read the stored ones
}

// Name is the Change of the halt that it leads to.
func (w Rewrite) Name() string {
	return fmt.Sprintf("rewrite of %s by %d", w.Table.Name, w.XID)
}

// doubt is a rule that would read what was stored before a Rewrite.
type doubt struct {
	Rewrite
	rule   *mapping.Rule
	joined bool // or else only through its old row
}

// Distrust makes the transactions after a rewrite halt where they would read the stored column, until its table is
// reloaded. State rules go on, since they are loaded again.
func (e *Engine) Distrust(w Rewrite) {
	for _, r := range e.Program.Rules {
		if r.State() || !slices.Contains(r.Reads, mapping.ColumnRef{Table: w.Table.Name, Column: w.Column}) {
			continue
		}
		joined := slices.ContainsFunc(r.Joins, func(j *mapping.Join) bool { return j.Table == w.Table && !j.Within })
		if joined || r.Table == w.Table && !w.Logged {
			e.doubts = append(e.doubts, doubt{w, r, joined})
		}
	}
}

func (e *Engine) checkDoubts(r *mapping.Rule) error {
	for i := range e.doubts {
		d := &e.doubts[i]
		later := e.tx.XID != 0 && int32(e.tx.XID-d.XID) >= 0
		if d.rule == r && later && r.Sees(e.subject.Op) && (d.joined || e.subject.Op != change.Insert) {
			return &fault.Halt{
				Kind: fault.UnknownPast,
				Cause: fmt.Sprintf("a migration rewrote column %s of %s, which logs no rows, and rule %s needs the new values for a later transaction (%s)",
					d.Column, d.Table.Name, r.Name, e.tx.CommitLSN),
				Fixes:  []string{"run `walmap skip` to load the table as it stands now, and accept that for the backlog"},
				Tables: e.Program.ReadersOf(func(t *mapping.Table) bool { return t == d.Table }),
				Change: d.Name(),
			}
		}
	}
	return nil
}
