package mapping

import (
	"walmap/capture/change"
	"walmap/mapping/value"
)

// The keys of this file are equal for equal values, whatever their types and spelling, and none starts another of its
// sort. They are false if a value is absent; those for matching also if one is nil. They may be asked for inside Match.

// RowKey adds what tells a row from the others of its table: its Key or, without one, all its slots.
func (e *Evaluator) RowKey(dst []byte, t *Table, row change.Row) (key []byte, ok bool) {
	e.keys.Reset()
	slots := t.Key
	if len(slots) == 0 {
		slots = t.order
	}
	for _, slot := range slots {
		v, known := t.keyPart(row, slot, &e.keys.Arena)
		if !known {
			return dst, false
		}
		dst = value.AppendKey(dst, v)
	}
	return dst, true
}

// IndexKey adds the key under which joins find a row.
func (e *Evaluator) IndexKey(dst []byte, index *Index, row change.Row) (key []byte, ok bool) {
	e.keys.Reset()
	for _, slot := range index.Slots {
		if dst, ok = e.appendMatched(dst, index.Table, row, slot); !ok {
			return dst, false
		}
	}
	return dst, true
}

// Sought adds the key that a row of j.From looks for, as far as that row alone decides it.
func (e *Evaluator) Sought(dst []byte, j *Join, parent change.Row) (key []byte, ok bool) {
	f := &e.keys
	f.Reset()
	f.Row, f.records = parent, append(f.records[:0], value.Record{Columns: parent})
	key, ok, _ = j.appendSought(dst, f, &f.records[0], true) // a rule that reads the join reports the failure
	return key, ok
}

// Offered adds the Sought key of those rows of j.From that may read a row of j.Table.
func (e *Evaluator) Offered(dst []byte, j *Join, joined change.Row) (key []byte, ok bool) {
	e.keys.Reset()
	for _, m := range j.matches {
		if !m.local {
			continue
		}
		if dst, ok = e.appendMatched(dst, j.Table, joined, m.column.Slot); !ok {
			return dst, false
		}
	}
	return dst, true
}

func (e *Evaluator) appendMatched(dst []byte, t *Table, row change.Row, slot int) ([]byte, bool) {
	v, _ := t.keyPart(row, slot, &e.keys.Arena)
	if v, err := value.Unwrap(v); err == nil && !v.IsNil() {
		return value.AppendKey(dst, v), true
	}
	return dst, false
}

// keyPart gives a slot's value. One that cannot be decoded, such as an array of arrays, is told apart by its text.
func (t *Table) keyPart(row change.Row, slot int, arena *value.Arena) (v value.Value, known bool) {
	cell := row[slot]
	if cell.State != change.Present {
		return value.Value{}, cell.State == change.Null
	}
	v, err := t.decoders[slot](cell.Text, arena)
	if err != nil {
		return value.OfBytes(cell.Text), true
	}
	return v, true
}
