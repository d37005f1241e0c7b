package backfill

import (
	"slices"
	"sync/atomic"

	"walmap/capture"
	"walmap/capture/change"
)

const (
	mostLoggedBytes = 16 << 20
	entryOverhead   = 96
)

// sight is what the goroutine that reads tells the ledger.
type sight struct {
	watching atomic.Bool                        // until then, every streamed commit is waited for instead
	latest   atomic.Pointer[capture.Visibility] // what it sees, every later snapshot sees too
}

// ledger decides what may be published of a chunk, and what is left to read. It does no I/O.
type ledger struct {
	sight
	table    *change.Table
	key      []string
	columns  []string
	bindings map[*change.Relation]binding
	scratch  change.Row

	log    []entry  // changes that a chunk may not have seen
	memory arena    // of the log
	lost   []uint32 // transactions that are not in the log, so that a chunk is no good unless it saw them

	state      Progress // without its moved keys
	moved      *moves
	overflowed bool // since the chunk under way was asked for
	deleted    deletion
}

// binding says where a relation has the load's columns.
type binding struct {
	covered bool
	fits    bool  // it has them all, with their types
	places  []int // -1 where it has none of that name
}

// entry is one change. Only an update can have different keys before and after.
type entry struct {
	xid      uint32
	op       change.Op
	from, to key
	arrives  bool       // an existing row comes to have the key to
	values   change.Row // absent where unchanged
}

func newLedger(spec Spec, progress Progress) *ledger {
	l := &ledger{
		table:    spec.Table,
		key:      capture.ReadKey(spec.Table),
		columns:  capture.Selection{Table: spec.Table, Columns: spec.Columns}.Names(),
		bindings: map[*change.Relation]binding{},
	}
	l.scratch = make(change.Row, len(l.columns))
	if slices.Equal(progress.After.Columns, l.key) {
		l.state = progress
		l.state.Moved, l.state.Pages = nil, nil
	} else { // a place in another key's order says nothing
		l.state.Restarts, progress = progress.Restarts, Progress{Sealed: progress.Sealed}
	}
	l.moved = newMoves(len(l.key), progress)
	for number := 1; l.state.After.Values == nil && number <= progress.Sealed; number++ {
		l.moved.changed[number] = true // so that it is deleted
	}
	return l
}

// progress gives what is to be stored.
func (l *ledger) progress() Progress {
	p := l.state
	p.Done = p.Walked && len(l.moved.pages) == 0
	l.moved.save(&p)
	return p
}

// request gives what the next chunk goes on from.
func (l *ledger) request() Progress {
	p := l.state
	p.Moved = l.moved.oldest()
	return p
}

func (l *ledger) covers(r *change.Relation) bool {
	return slices.Contains(r.Roots, l.table.Name)
}

func (l *ledger) bind(r *change.Relation) binding {
	b, ok := l.bindings[r]
	if !ok {
		b.covered, b.fits = l.covers(r), true
		for i := 0; b.covered && i < len(l.columns); i++ {
			at := slices.IndexFunc(r.Columns, func(c change.Column) bool { return c.Name == l.columns[i] })
			b.places, b.fits = append(b.places, at), b.fits && at >= 0 && r.Columns[at].Type.OID == l.table.Column(l.columns[i]).Type.OID
		}
		l.bindings[r] = b
	}
	return b
}

// keyOf gives the key in the first of these rows that has it, column by column.
func (l *ledger) keyOf(b binding, rows ...change.Row) (key, bool) {
	values := make([]string, len(l.key))
	for i, place := range b.places[:len(l.key)] {
		at := slices.IndexFunc(rows, func(r change.Row) bool { return r != nil && place >= 0 && r[place].State == change.Present })
		if at < 0 {
			return "", false
		}
		values[i] = string(rows[at][place].Text)
	}
	return joinKey(values), l.key != nil
}

func (l *ledger) observe(xid uint32, c *change.Change) {
	b := l.bind(c.Relation)
	if !b.covered {
		return
	}
	e := entry{xid: xid, op: c.Op}
	var known bool
	if e.to, known = l.keyOf(b, c.New, c.Old); known {
		e.from, known = l.keyOf(b, c.Old, c.New)
	}
	if !known {
		l.lose(xid)
		return
	}
	l.noteMove(&e, c)
	if !l.matters(xid) {
		return
	}
	if !b.fits || l.memory.size > mostLoggedBytes {
		l.lose(xid)
		return
	}
	if c.New != nil {
		for i, place := range b.places {
			l.scratch[i] = c.New[place]
		}
		e.values = l.memory.keep(l.scratch)
	}
	l.memory.size += entryOverhead + 2*len(e.from)
	l.log = append(l.log, e)
}

// matters tells whether a chunk may yet come that does not see a transaction.
func (l *ledger) matters(xid uint32) bool {
	latest := l.latest.Load()
	return l.watching.Load() && (latest == nil || !latest.Sees(xid))
}

func (l *ledger) lose(xid uint32) {
	if l.matters(xid) && (len(l.lost) == 0 || l.lost[len(l.lost)-1] != xid) {
		l.lost = append(l.lost, xid)
	}
}

// spoils tells whether a snapshot misses changes that cannot be applied to what it shows.
func (l *ledger) spoils(v *capture.Visibility) bool {
	l.lost = slices.DeleteFunc(l.lost, v.Sees)
	return len(l.lost) > 0
}

// settle brings a chunk up to the stream's position, and gives its rows. Where it cannot, it gives none and leaves the
// progress alone, so that they are read again.
func (l *ledger) settle(chunk *Chunk) []row {
	l.forget(chunk.visibility)
	overflowed := l.overflowed
	l.overflowed = false
	if l.spoils(chunk.visibility) || overflowed || !l.apply(chunk) {
		return nil
	}
	rows := l.tickOff(chunk)
	l.state.After, l.state.Last, l.state.Walked = chunk.after, chunk.last, chunk.walked
	l.state.Rows += int64(len(rows))
	return rows
}

// forget drops the changes that a snapshot sees.
func (l *ledger) forget(v *capture.Visibility) {
	l.log, l.memory = slices.DeleteFunc(l.log, func(e entry) bool { return v.Sees(e.xid) }), arena{}
	for i, e := range l.log {
		l.log[i].values = l.memory.keep(e.values)
		l.memory.size += entryOverhead + 2*len(e.from)
	}
}

// apply plays the log over a chunk's rows. It fails if two come to share a key, as a deferred constraint lets them.
func (l *ledger) apply(chunk *Chunk) bool {
	if len(l.log) == 0 {
		return true
	}
	byKey := make(map[key]*row, len(chunk.rows))
	for i := range chunk.rows {
		byKey[chunk.rows[i].key(len(l.key))] = &chunk.rows[i]
	}
	for _, e := range l.log {
		if taken := byKey[e.to]; taken != nil && !taken.gone && (e.op == change.Insert || e.arrives) {
			return false
		}
		r := byKey[e.from]
		switch {
		case r == nil || r.gone && e.op != change.Insert:
			continue
		case e.op == change.Delete || e.from != e.to && !chunk.walked: // the walk may yet come to the new key
			r.gone = true
			continue
		}
		delete(byKey, e.from)
		byKey[e.to], r.gone = r, false
		for i, value := range e.values {
			if value.State != change.Absent {
				r.values[i] = value
			}
		}
	}
	return true
}
