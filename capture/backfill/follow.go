package backfill

import (
	"slices"

	"walmap/capture/change"
)

// deletion is the last change, if it was one. An insert into another partition may be the same row arriving.
type deletion struct {
	xid, leaf uint32
	key       key
	move      *move // of the row, if it is known to have come to that key in this transaction
}

// noteMove follows a row to its new key. The walk must not pass it by there, nor publish it a second time.
func (l *ledger) noteMove(e *entry, c *change.Change) {
	from, before, leaf, again := e.from, l.deleted, c.Relation.OID, l.justMoved(e, c)
	l.deleted = deletion{}
	switch {
	case e.op == change.Delete:
		l.deleted = deletion{e.xid, leaf, e.from, again}
		l.distrustShared(c.Relation, e.from, e.xid)
	case e.op == change.Insert && before.xid == e.xid && before.leaf != leaf:
		from, again = before.key, before.move
	}
	if again != nil && c.New != nil { // so the key was its alone
		again.sum = sumOf(c.New, c.Old)
		l.moved.set(from, *again)
	}
	if e.arrives = from != e.to; !e.arrives || l.overflowed {
		return
	}
	shared := again == nil && l.distrustShared(c.Relation, from, e.xid)
	v, followed := l.moved.get(from)
	_, taken := l.moved.get(e.to)
	switch {
	case !followed && !taken && l.state.Walked:
		return
	case !followed:
		v = move{standing: unplaced, origin: from}
	case !shared:
		l.moved.remove(from)
	}
	if v.xid, v.sum = e.xid, 0; c.Relation.Identity.Full && !taken {
		v.sum = sumOf(c.New, c.Old)
	}
	if l.moved.set(e.to, v); l.moved.bytes > mostMovedBytes { // starting again misses no row
		l.state, l.overflowed = Progress{Restarts: l.state.Restarts + 1}, true
		l.moved.clear()
	}
}

// justMoved gives the move that brought a changed row to its key in the same transaction, if its old values show that.
func (l *ledger) justMoved(e *entry, c *change.Change) *move {
	if v, _ := l.moved.get(e.from); v.sum != 0 && v.xid == e.xid && c.Old != nil && v.sum == sumOf(c.Old, nil) {
		return new(v)
	}
	return nil
}

// sumOf takes from the old row, if there is one, the values that were not sent again.
func sumOf(row, old change.Row) (sum uint64) {
	for i, value := range row {
		if value.State == change.Absent && old != nil {
			value = old[i]
		}
		sum = addToSum(sum, value)
	}
	return sum
}

// distrustShared is for a row that leaves a key which some row took in the same transaction. Under a deferred
// constraint, which an identity index never is, those may be two rows, so the key is owed either way.
func (l *ledger) distrustShared(r *change.Relation, k key, xid uint32) (shared bool) {
	v, followed := l.moved.get(k)
	if shared = followed && v.xid == xid && r.Identity.Columns == nil; shared {
		l.moved.set(k, move{standing: owed, xid: xid})
	}
	return shared
}

// place finds the standing of the rows that have moved since the walk last went on. It must come before it goes on.
func (l *ledger) place(passed func(Progress, []key) (map[key]bool, error)) error {
	keys := l.moved.all(unplaced)
	asked := slices.Clone(keys)
	for _, k := range keys {
		v, _ := l.moved.get(k)
		asked = append(asked, v.origin)
	}
	behind, err := passed(l.state, asked)
	if err != nil {
		return err
	}
	for _, k := range keys {
		switch v, _ := l.moved.get(k); {
		case !behind[v.origin]:
			l.moved.set(k, move{standing: owed})
		case !behind[k]:
			l.moved.set(k, move{standing: sent})
		default:
			l.moved.remove(k)
		}
	}
	return nil
}

// tickOff gives those of a chunk's rows that have not been published under an earlier key. It forgets the moved keys
// that were found, and those that were looked for with no row having come since.
func (l *ledger) tickOff(chunk *Chunk) []row {
	arrived := map[key]bool{}
	for _, e := range l.log {
		arrived[e.to] = arrived[e.to] || e.arrives
	}
	rows := chunk.rows[:0]
	for _, r := range chunk.rows {
		if !r.gone && l.claim(&r) {
			rows = append(rows, r)
		}
	}
	for _, values := range chunk.sought {
		k := joinKey(values)
		if v, _ := l.moved.get(k); !arrived[k] && v.standing == owed {
			l.moved.remove(k)
		}
	}
	if chunk.walked {
		for _, k := range l.moved.all(sent) {
			l.moved.remove(k)
		}
	}
	return rows
}

// claim tells whether a row is owed, and marks it if it has moved, whichever read found it. At a sought key that is no
// longer followed, another row has taken the place of the one that was owed.
func (l *ledger) claim(r *row) bool {
	var v move
	if len(l.moved.pages) > 0 {
		k := r.key(len(l.key))
		v, r.moved = l.moved.get(k)
		l.moved.remove(k)
	}
	return v.standing != sent && (r.moved || !r.sought)
}
