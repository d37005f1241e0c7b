package mapping

import (
	"bytes"

	"walmap/capture/change"
)

// Fire gives all that a rule makes of the change, in order. The events last until the next Fire or Begin. A row error
// is an Event with Err set; the error is only ever that of Rows.
func (e *Evaluator) Fire(r *Rule) ([]Event, error) {
	e.events, e.bytes, e.headers = e.events[:0], e.bytes[:0], e.headers[:0]
	switch c := e.change; {
	case !r.Sees(c.Op), c.Joined && len(r.Follows) == 0:
	case r.State():
		e.fireState(r)
	default:
		named := r.On.Has(1<<c.Op) && !c.Joined
		e.fireEvents(r, c.Op == change.Update && !named && !c.Replayed)
	}
	if e.failure != nil {
		return nil, e.failure
	}
	return e.events, nil
}

// fireEvents gives an event for each element that passes; with onlyNew, for those that did not pass before.
func (e *Evaluator) fireEvents(r *Rule, onlyNew bool) {
	f := &e.current
	elements, failure := f.elements(r)
	if failure != nil {
		e.withhold(r, EveryElement, failure)
		return
	}
	e.was.reset()
	for i, item := range elements {
		f.enter(r, i, item)
		holds, failure := r.when.holds(&f.Env)
		if holds && onlyNew {
			holds, failure = e.isNew(r)
		}
		var key, value []byte
		if holds {
			key, value, failure = e.writeBoth(r, f)
		}
		if failure != nil {
			e.withhold(r, i, failure)
		} else if holds {
			e.emit(f, key, value)
		}
	}
}

// isNew tells whether the current element failed `when` before the change. Elements are told apart by their keys.
func (e *Evaluator) isNew(r *Rule) (bool, *RowError) {
	if r.each == nil {
		e.previous.enter(r, 0, once[0])
		held, failure := r.when.holds(&e.previous.Env)
		if failure != nil && failure.Absent {
			return false, failure
		}
		return !held, nil
	}
	if !e.was.known {
		e.gather(&e.was, r, &e.previous, false)
	}
	if failure := e.was.unlogged(); failure != nil {
		return false, failure
	}
	key, failure := e.write(r.key, &e.current)
	earlier := e.was.find(key)
	return failure == nil && (earlier == nil || earlier.failure != nil), failure
}

// SameKey tells whether an update is known to leave a rule's key as it was.
func (e *Evaluator) SameKey(r *Rule) bool {
	if r.each != nil {
		return e.sameRowKey(r.Table)
	}
	e.previous.enter(r, 0, once[0])
	e.current.enter(r, 0, once[0])
	was, oldFailure := e.write(r.key, &e.previous)
	is, failure := e.write(r.key, &e.current)
	e.bytes = e.bytes[:len(e.bytes)-len(was)-len(is)]
	return oldFailure == nil && failure == nil && bytes.Equal(was, is)
}

// sameRowKey stands in for the key of a rule with `each`, which has one for each element.
func (e *Evaluator) sameRowKey(t *Table) bool {
	was, oldKnown := e.RowKey(nil, t, e.change.Old)
	is, known := e.RowKey(nil, t, e.change.New)
	return oldKnown && known && bytes.Equal(was, is)
}

// write gives bytes that are not nil, unless it fails.
func (e *Evaluator) write(w writer, f *frame) ([]byte, *RowError) {
	start := len(e.bytes)
	grown, failure := w(e.bytes, &f.Env)
	if failure != nil {
		return nil, failure
	}
	e.bytes = grown
	return grown[start:len(grown):len(grown)], nil
}

func (e *Evaluator) writeBoth(r *Rule, f *frame) (key, value []byte, failure *RowError) {
	if key, failure = e.write(r.key, f); failure == nil {
		value, failure = e.write(r.value, f)
	}
	return key, value, failure
}

// emit adds the event of the element that f last entered. A nil value makes it a tombstone.
func (e *Evaluator) emit(f *frame, key, value []byte) {
	r := f.rule
	if value == nil { // even with `id`: that one is the value's, and a consumer would take this for a repeat
		f.id = f.hashedID(r, f.element, true)
	}
	id, err := f.eventID(&f.Env)
	if err != nil {
		e.withhold(r, f.element, r.id.failed(err))
		return
	}
	start := len(e.headers)
	for _, h := range r.headers {
		text, failure := h.value.eval(&f.Env)
		if failure != nil {
			e.withhold(r, f.element, failure)
			return
		}
		if !text.IsNil() {
			e.headers = append(e.headers, Header{h.name, nonNil(text.Bytes())})
		}
	}
	event := e.add(r, f.element, id)
	event.Key, event.Value, event.Headers = key, value, e.headers[start:len(e.headers):len(e.headers)]
}

// nonNil keeps empty text from becoming Kafka's null.
func nonNil(text []byte) []byte {
	if text == nil {
		return []byte{}
	}
	return text
}

func (e *Evaluator) withhold(r *Rule, element int, failure *RowError) {
	failure.Rule = r
	e.add(r, element, e.current.hashedID(r, element, false)).Err = failure
}

func (e *Evaluator) add(r *Rule, element int, id []byte) *Event {
	c := e.change
	e.events = append(e.events, Event{
		Rule: r, ID: id, Time: c.Origin.Time, Snapshot: c.Op == change.Snapshot, Element: element,
	})
	return &e.events[len(e.events)-1]
}
