// Package change describes tables and their row changes. It does no I/O, and is all that mapping sees of capture.
package change

import (
	"time"
)

// Op is what happened to a row.
type Op uint8

// The kinds of row change. Snapshot stands for a row that was already there.
const (
	Insert Op = iota
	Update
	Delete
	Snapshot
)

// String gives the name that mappings use.
func (op Op) String() string {
	return [...]string{"insert", "update", "delete", "snapshot"}[op]
}

// State tells a value from SQL's NULL, and both from a value that the server did not send.
type State uint8

// Absent is the zero State: an unchanged TOAST value, or a non-key column of a key-only old row.
const (
	Absent State = iota
	Null
	Present
)

// Value is one column of one row.
type Value struct {
	Text  []byte // PostgreSQL's text output, in UTF-8, under pinned session settings
	State State
}

// Row has one Value for each column of its Relation.
type Row []Value

// Change is one row change. It, its rows and their bytes are borrowed: they last until the call that got them returns.
type Change struct {
	Op       Op
	Moved    bool // for a snapshot: it came to its key during the load, which may have given another row under that key
	Relation *Relation
	Old      Row // nil for inserts and snapshots, and for an update that sent no old row (its key did not change)
	New      Row // nil for deletes
}

// Transaction is a committed database transaction.
type Transaction struct {
	CommitLSN LSN
	Time      time.Time
	XID       uint32
}

// Relation is the layout of one physical table, as it stood at a change. It is immutable: a new layout is a new
// Relation, so its address may key a cache.
type Relation struct {
	OID      uint32
	Name     TableName
	Roots    []TableName // the tables in use that it is, or is a partition or inheritance child of
	Identity Identity
	Columns  []Column // only Name and Type are set
}
