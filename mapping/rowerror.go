package mapping

import (
	"errors"
	"fmt"

	"walmap/internal/finding"
	"walmap/mapping/expr"
	"walmap/mapping/value"
)

const errNil value.Error = "the value is nil"

// RowError is why a rule cannot make a valid event of a row. It holds no row value.
type RowError struct {
	Rule   *Rule
	Field  string // the part of the rule that failed: field total, key, when
	At     finding.Place
	Cause  string
	Absent bool // the log lacks an old or TOASTed value that the rule needs
}

func (e *RowError) Error() string {
	return fmt.Sprintf("rule %s cannot map a row of %s: %s (%s): %s", e.Rule.Name, e.Rule.Table.Name, e.Field, e.At, e.Cause)
}

// Fixes gives the ways out, other than skipping the row.
func (e *RowError) Fixes() []string {
	if e.Absent {
		return []string{fmt.Sprintf("change %s (%s) so that it does not need that value", e.Field, e.At)}
	}
	return []string{
		fmt.Sprintf("change %s (%s) or its contract so that the row fits, and run again", e.Field, e.At),
		fmt.Sprintf("add `on_error: dead_letter` to %s, to set such rows aside", e.Rule.At.File),
	}
}

func (f *formula) failed(cause error) *RowError {
	_, absent := errors.AsType[*expr.AbsentError](cause)
	return &RowError{Field: f.role, At: f.text.At, Cause: cause.Error(), Absent: absent}
}
