package mapping

import (
	"fmt"

	"walmap/capture/change"
	"walmap/internal/finding"
	"walmap/mapping/expr"
	"walmap/schemas"
)

// Rule is one checked entry of `events`.
type Rule struct {
	Name   string
	Number int // in Program.Rules
	At     finding.Place
	Table  *Table
	Topic  string

	Contract    *schemas.Contract
	KeyContract *schemas.Contract // nil for a key of text
	Subject     string            // of the Contract, in the registry

	On             Triggers
	PerTransaction bool
	DeadLetter     bool // a row error withholds the event, and does not halt
	OnTruncate     Truncation

	Joins   []*Join // all that it reads, at any depth
	Follows []*Join // those whose changes fire it again

	Reads []ColumnRef // every column that its events depend on

	Fields, KeyFields []*Field // as the mapping lists them

	keySubject            string
	schemaID, keySchemaID int // see Program.SetSchemaIDs

	each    *formula
	element expr.Variable
	when    *formula
	id      *formula
	headers []header
	key     writer
	value   writer

	comparedSlots []int // a state rule compares values if the old row has all of these; nil if it never can
}

type header struct {
	name  string
	value *formula
}

// Triggers is a set of the words that `on` takes.
type Triggers uint8

// The first four are the bits of the change.Op of the same name.
const (
	OnInsert Triggers = 1 << iota
	OnUpdate
	OnDelete
	OnSnapshot
	OnBecomes
	OnState
)

var triggerWords = [...]string{"insert", "update", "delete", "snapshot", "becomes", "state"}

// Has tells whether the set holds any of these.
func (t Triggers) Has(anyOf Triggers) bool { return t&anyOf != 0 }

// Truncation is what a truncate of its table means to a rule.
type Truncation uint8

// With TruncateDelete, the table is Kept and the rule sees a delete of each row.
const (
	TruncatePass Truncation = iota
	TruncateHalt
	TruncateDelete
)

// ID names the rule for as long as its table, topic and name stay the same. It is part of the stored format.
func (r *Rule) ID() string {
	return fmt.Sprintf("%s %s %s", r.Table.Name, r.Topic, r.Name)
}

// State tells whether the rule keeps a compacted topic.
func (r *Rule) State() bool { return r.On.Has(OnState) }

// Sees tells whether a change of this kind can give an event.
func (r *Rule) Sees(op change.Op) bool {
	return r.On.Has(OnState|1<<op) || r.On.Has(OnBecomes) && (op == change.Insert || op == change.Update)
}
