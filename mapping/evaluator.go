package mapping

import (
	"walmap/capture/change"
	"walmap/mapping/expr"
	"walmap/mapping/value"
)

// Evaluator fires the rules of a Program, on one change after another. It serves one goroutine.
type Evaluator struct {
	rows  Rows
	seeds []seed // by rule

	change   *Change
	current  frame // the row that the change gives, or the one that it deletes
	previous frame // the row as it was, for state and becomes rules
	keys     frame // for the keys of the store, which may be asked for in the middle of a Fire
	failure  error // from rows

	events  []Event
	bytes   []byte // of the events' keys and values
	headers []Header
	was, is outcomes
}

// frame is one row as expressions see it.
type frame struct {
	expr.Env
	evaluator *Evaluator
	side      Side // of the transaction that joins read
	earlier   bool // it stands for the time before the transaction, when that had written nothing

	rule    *Rule
	element int
	id      []byte // nil until it is needed

	records    []value.Record
	matched    []change.Row
	candidates []candidate
	matchKey   []byte
}

// NewEvaluator gives an Evaluator whose ids belong to an epoch, and whose joins read rows.
func (p *Program) NewEvaluator(epoch [16]byte, rows Rows) *Evaluator {
	e := &Evaluator{rows: rows, bytes: []byte{}}
	for _, r := range p.Rules {
		e.seeds = append(e.seeds, newSeed(epoch, r))
	}
	for _, f := range []*frame{&e.current, &e.previous, &e.keys} {
		f.evaluator, f.Owner, f.ID = e, f, f.eventID
	}
	e.previous.side, e.previous.earlier = Before, true
	return e
}

// Begin turns to another change, which must stay as it is until the next Begin. Lets and joins are computed once for
// all the rules fired on it.
func (e *Evaluator) Begin(c *Change) {
	e.change, e.failure = c, nil
	switch c.Op {
	case change.Update:
		e.current.side = After
		e.current.reset(c, c.New, c.Old)
		e.previous.reset(c, c.Old, c.Old)
	case change.Delete:
		e.current.side = Before
		e.current.reset(c, c.Old, nil)
		e.previous.reset(c, c.Old, nil)
	default:
		e.current.side = After
		e.current.reset(c, c.New, nil)
	}
}

func (f *frame) reset(c *Change, row, old change.Row) {
	f.Row, f.Old, f.Op, f.Time = row, old, c.Op, c.Origin.Time
	f.records = f.records[:0]
	f.Reset()
}

// once is the elements of a rule without `each`.
var once = []value.Value{{}}

// elements gives what a rule fires for.
func (f *frame) elements(r *Rule) ([]value.Value, *RowError) {
	if r.each == nil {
		return once, nil
	}
	f.rule, f.element, f.id = r, EveryElement, nil
	list, failure := r.each.eval(&f.Env)
	return list.List(), failure
}

// enter turns to one of a rule's elements.
func (f *frame) enter(r *Rule, element int, item value.Value) {
	f.rule, f.element, f.id = r, element, nil
	if r.each != nil {
		f.Set(r.element, item)
	}
}

// eventID gives the ce_id of the element that was last entered.
func (f *frame) eventID(env *expr.Env) ([]byte, error) {
	switch {
	case f.id != nil:
	case f.rule.id == nil:
		f.id = f.hashedID(f.rule, f.element, false)
	default:
		id, err := f.rule.id.Eval(env)
		if err != nil {
			return nil, err
		}
		if len(id.Bytes()) == 0 {
			return nil, value.Error("the id is nil or empty")
		}
		f.id = id.Bytes()
	}
	return f.id, nil
}

func (f *frame) hashedID(r *Rule, element int, tombstone bool) []byte {
	e := f.evaluator
	return f.Arena.Keep(appendID(f.Arena.Buffer(), &e.seeds[r.Number], &e.change.Origin, element, tombstone))
}
