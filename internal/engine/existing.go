package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"walmap/capture/change"
	"walmap/internal/deadletter"
	"walmap/mapping"
)

// Load is one reading of a table's existing rows.
type Load struct {
	Table *mapping.Table
	ID    string // the same when the load resumes, and different from that of every other
	Time  time.Time
	Rules []*mapping.Rule // nil for all of the table's
}

// Existing fires snapshot and state rules on a row of a load, between transactions. Its number in the load counts only
// where it has no key of its own.
func (e *Engine) Existing(load *Load, c *change.Change, number uint64) error {
	t := e.tables[load.Table.Number]
	row, err := e.project(t, c)
	if err != nil {
		return err
	}
	origin := mapping.Origin{Time: load.Time, Load: load.ID}
	if len(t.Key) > 0 {
		e.key, _ = e.evaluator.RowKey(e.key[:0], t.Table, row)
		origin.Row = e.key
	}
	if len(t.Key) == 0 || !t.Partitioned && c.Relation.Name != t.Name { // a key does not bind inheritance children
		origin.Ordinal = number
	} else if c.Moved {
		origin.Ordinal = fingerprint(c.New)
	}
	e.subject = mapping.Change{Op: change.Snapshot, New: row, Origin: origin}
	e.consider()
	rules := load.Rules
	if rules == nil {
		rules = t.Rules
	}
	for _, r := range rules {
		if err := e.fire(r); err != nil {
			return err
		}
	}
	return nil
}

// fingerprint tells a row from others that have had its key. Unlike its number, it is the same when it is read again.
func fingerprint(row change.Row) uint64 {
	text := make([]byte, 0, 512)
	for _, value := range row {
		text = append(append(text, value.Text...), 0, byte(value.State))
	}
	sum := sha256.Sum256(text)
	return uint64(binary.BigEndian.Uint32(sum[:])) + 1 // never the 0 of a row that has not moved
}

// project gives an existing row in a table's slots.
func (e *Engine) project(t *table, c *change.Change) (change.Row, error) {
	if t.loading != c.Relation {
		plan, err := t.Bind(c.Relation)
		if err != nil {
			return nil, err
		}
		t.loading, t.loadPlan = c.Relation, plan
	}
	_, row := t.loadPlan.Project(c)
	return row, nil
}

// Retire sends a state rule's tombstone for a key that no row has, between transactions. The key is the origin's Row.
func (e *Engine) Retire(r *mapping.Rule, origin mapping.Origin, headers []mapping.Header) error {
	e.subject = mapping.Change{Op: change.Delete, Origin: origin}
	e.consider()
	return e.Output.Event(e.evaluator.Tombstone(r, origin.Row, headers))
}

// Withheld gives the keys that the rows of a load's dead letters have in a state rule's topic, if they can be known.
func (e *Engine) Withheld(r *mapping.Rule, letters []*deadletter.Letter) (keys [][]byte, known bool, err error) {
	for _, letter := range letters {
		if e.subject, err = readLetter(r.Table, letter); err != nil {
			return nil, false, nil
		}
		e.consider()
		if keys, known, err = e.evaluator.AppendKeys(keys, r); !known {
			return nil, false, err
		}
	}
	return keys, true, nil
}
