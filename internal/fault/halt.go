package fault

import (
	"fmt"

	"walmap/capture/change"
	"walmap/internal/finding"
)

// HaltKind is the stable name of a cause. Each has an entry in docs/runbook.md.
type HaltKind string

// The log still holds what these need, so mending the cause carries on from that very change.
const (
	BadRow       HaltKind = "bad-row"       // a rule cannot make a valid event of it, or lacks its old values
	Truncated    HaltKind = "truncated"     // a table with delete or state rules lost its rows
	TableChanged HaltKind = "table-changed" // DDL on a column in use that `columns` does not declare
	OtherServer  HaltKind = "other-server"  // another system id or database
)

// These are gaps, which only skip or reset ends.
const (
	SlotLost       HaltKind = "slot-lost"       // missing, invalidated, or ahead of the checkpoint
	Unpublished    HaltKind = "unpublished"     // a table swapped or attached with rows, or a publication altered
	UnknownPast    HaltKind = "unknown-past"    // a backlog would read a joined table from before it was loaded
	CheckpointLost HaltKind = "checkpoint-lost" // a slot with no checkpoint
	HistoryChanged HaltKind = "history-changed" // a restored backup, or a timeline that forked before the checkpoint
)

// Halt is a stop to keep a guarantee. It means exit code 3. Its JSON form is part of the stored format.
type Halt struct {
	Kind   HaltKind           `json:"kind"`
	Cause  string             `json:"cause"` // names the table, and the rule and field or the column; holds no row values
	Fixes  []string           `json:"fixes"` // alternatives, best first
	Tables []change.TableName `json:"tables,omitempty"`
	Change string             `json:"change,omitempty"` // names the one change that skip would pass; the same on every run
}

func (h *Halt) Error() string {
	return finding.Printable(fmt.Sprintf("halted (%s): %s%s", h.Kind, h.Cause, finding.Remedies(h.Fixes)))
}
