package spec

import (
	"slices"

	"walmap/capture/change"
	"walmap/internal/finding"
)

// Mapping is one file of mappings/. Lists keep the file's order.
type Mapping struct {
	File       string
	Table      Table
	Codes      []Codes
	Let        []Entry
	Joins      []*Join
	Columns    []*Column
	Remember   bool
	OnError    Text // Halt or DeadLetter; Value holds the default if it was left out
	OnTruncate Text // Halt, Ignore or Delete; likewise
	Rules      []*Rule
}

// The words that on, per, on_error and on_truncate take.
const (
	Insert   = "insert"
	Update   = "update"
	Delete   = "delete"
	Snapshot = "snapshot"
	Becomes  = "becomes"
	State    = "state"

	PerChange      = "change"
	PerTransaction = "transaction"

	Halt       = "halt"
	DeadLetter = "dead_letter"
	Ignore     = "ignore"
)

// Table names a table. Name is zero if it is missing or unreadable, which has its finding.
type Table struct {
	Name change.TableName
	At   finding.Place
}

// Codes is one table of `codes`.
type Codes struct {
	Name  Text
	Texts map[string]string
}

// Join is one entry of `joins`.
type Join struct {
	Name              Text
	Table             Table
	Match             []Entry // a column of the joined table, and an expression
	Where             Text
	Many              bool
	OrderBy           []Text
	WithinTransaction bool
	Joins             []*Join
	Columns           []*Column
}

// Column is one entry of `columns`.
type Column struct {
	Name     Text
	Was      []Text
	Default  *Constant // nil if left out
	FromType []Entry   // a type's name, and an expression of `it`
}

// Rule is one entry of `events`, with its mapping's topic and key filled in where it has none of its own.
type Rule struct {
	At       finding.Place
	Name     Text // the contract if it was left out
	Contract Text
	On       []Text // known words only, each once
	Per      Text   // Value is PerTransaction for a state rule, and otherwise PerChange if it was left out
	When     Text
	Topic    Text
	Key      Key
	Each     Text
	As       Text
	ID       Text
	Headers  []Entry
	Fields   *Record // never nil
}

// Has tells whether `on` lists a word.
func (r *Rule) Has(word string) bool {
	return slices.ContainsFunc(r.On, func(t Text) bool { return t.Value == word })
}

// Key is an Expression, or for an Avro key a Contract and Fields. The zero Key has its finding.
type Key struct {
	Expression Text
	Contract   Text
	Fields     *Record // nil unless it is an Avro key
}

// Record fills a record, an array of records or a map.
type Record struct {
	At     finding.Place // of the key that holds it, or of the rule if there is none
	Each   Text
	As     Text
	Type   Text
	Fields []*Field
	Faulty bool // a finding says why fields may be missing from it
}

// Field fills one field, from exactly one of Expression, Constant and Record.
type Field struct {
	Name       Text
	If         Text // only beside a Constant or a Record
	Expression Text
	Constant   *Constant
	Record     *Record
}

// Constant is a value taken as written: that of $value, of a column's default, or of a test's expectation.
type Constant struct {
	Kind    ConstantKind
	Text                // a Scalar's text; for the other kinds, only the place
	Items   []*Constant // of a List
	Members []Member    // of an Object
}

// ConstantKind is the shape of a Constant.
type ConstantKind int

// The shapes of a Constant. Null is an unquoted null or ~.
const (
	Scalar ConstantKind = iota
	Null
	List
	Object
)

// Member is a named part of an Object.
type Member struct {
	Name  Text
	Value *Constant
}
