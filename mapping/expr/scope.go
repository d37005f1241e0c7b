package expr

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"walmap/capture/change"
	"walmap/mapping/value"
)

const (
	rowName   = "row"
	oldName   = "old"
	eventName = "event"
)

// Shape is what expressions see of a table's rows: those of the mapped table, or those of one join.
type Shape struct {
	Table   string // for messages
	Columns []*Column
	Joins   []*Join // nested joins, reached as members of a row; they hide columns of the same name
}

func (s *Shape) column(name string) *Column {
	if i := slices.IndexFunc(s.Columns, func(c *Column) bool { return c.Name == name }); i >= 0 {
		return s.Columns[i]
	}
	return nil
}

func (s *Shape) String() string { return s.Table }

// Type gives the type of one such row.
func (s *Shape) Type() value.Type { return value.Type{Kind: value.Row, Shape: s} }

// Column is a member of a Shape that is decoded from the row's text.
type Column struct {
	Name    string
	Type    change.Type
	NotNull bool
	Decode  value.Decoder // if set, used in place of the Type's own
	Slot    int           // its index in a change.Row. Read only at run time, so it may be assigned once all reads are known
}

// Join is a related row, or a list of them.
type Join struct {
	Name  string
	Shape *Shape // nil if the join is faulty and has been reported: using it gives ErrReported
	Many  bool

	// Fetch gives a Row or nil, or with Many a List of Rows. parent is nil for a join of the mapped table. It is called
	// only when the join is read, once for each parent until Env.Reset, and may itself evaluate expressions in env.
	// Read only at run time.
	Fetch func(env *Env, parent *value.Record) (value.Value, error)
}

// Scope holds the names that an expression may use. It is immutable: each With method gives a new Scope, in which the
// name hides any earlier one. Expressions that share an Env must descend from one NewScope.
type Scope struct {
	names   *binding
	slots   *atomic.Int64
	codes   map[string]map[string]string
	secrets map[string][]byte
}

// binding is one name of a Scope.
type binding struct {
	name  string
	outer *binding
	use   func(c *compiler, offset int) operand // compiles a use of the name; nil for row, old and event
	row   *Shape                                // set for row and old
}

// NewScope gives a Scope with no names.
func NewScope() Scope { return Scope{slots: new(atomic.Int64)} }

func (s Scope) with(b binding) Scope {
	b.outer, s.names = s.names, &b
	return s
}

func (s Scope) find(name string) *binding {
	b := s.names
	for b != nil && b.name != name {
		b = b.outer
	}
	return b
}

// Has tells whether a name is taken.
func (s Scope) Has(name string) bool { return s.find(name) != nil }

func (s Scope) allNames() []string {
	var names []string
	for b := s.names; b != nil; b = b.outer {
		if !strings.HasPrefix(b.name, "#") {
			names = append(names, b.name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (s Scope) newSlot() int { return int(s.slots.Add(1) - 1) }

// WithRow adds row, which reads Env.Row.
func (s Scope) WithRow(shape *Shape) Scope { return s.with(binding{name: rowName, row: shape}) }

// WithOld adds old, which reads Env.Old, and allows changed(). It takes the same Shape as WithRow.
func (s Scope) WithOld(shape *Shape) Scope { return s.with(binding{name: oldName, row: shape}) }

// WithEvent adds event.id, event.time and event.op.
func (s Scope) WithEvent() Scope { return s.with(binding{name: eventName}) }

// WithCodes adds tables for code(). They hide earlier ones of the same name.
func (s Scope) WithCodes(codes map[string]map[string]string) Scope {
	all := map[string]map[string]string{}
	maps.Copy(all, s.codes)
	maps.Copy(all, codes)
	s.codes = all
	return s
}

// WithSecrets sets the keys for hmac().
func (s Scope) WithSecrets(secrets map[string][]byte) Scope {
	s.secrets = secrets
	return s
}

// Variable is a name whose value the caller gives with Env.Set.
type Variable int

// WithVariable adds a name such as it. For the rows of a join, t is Shape.Type.
func (s Scope) WithVariable(name string, t value.Type) (Scope, Variable) {
	v := Variable(s.newSlot())
	return s.with(binding{name: name, use: func(*compiler, int) operand { return v.read(t) }}), v
}

// WithLet adds a name for an expression, which is evaluated when first used and then not again until Env.Reset.
func (s Scope) WithLet(name string, e *Expression) Scope {
	eval := remembered(s.newSlot(), e.ReadsID, e.eval)
	return s.with(binding{name: name, use: func(c *compiler, offset int) operand { return c.let(e, eval, offset) }})
}

// WithJoin adds a join of the mapped table, under its name.
func (s Scope) WithJoin(join *Join) Scope {
	eval := remembered(s.newSlot(), false, func(env *Env) value.Value { return env.check(join.Fetch(env, nil)) })
	return s.with(binding{name: join.Name, use: func(c *compiler, offset int) operand {
		return c.join(join, offset, eval)
	}})
}

// WithFaulty adds a name whose definition has been reported as wrong. Using it gives ErrReported.
func (s Scope) WithFaulty(name string) Scope {
	return s.with(binding{name: name, use: func(*compiler, int) operand { return faulty }})
}

// WithRefused adds a name that exists but cannot be used here; using it is an Error with this message and fix.
func (s Scope) WithRefused(name, message, fix string) Scope {
	return s.with(binding{name: name, use: func(c *compiler, offset int) operand {
		c.errorAt(offset, codeUnknownName, "%s", message).Fix("%s", fix)
		return faulty
	}})
}
