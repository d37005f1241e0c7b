package state

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

const undoPrefixLen = 1 + 8 + 8

// relieve moves writes to disk when memory is full. It is called where rows and their indexes agree.
func (s *Store) relieve() error {
	switch {
	case s.size < s.limit:
		return nil
	case s.restoring:
		return s.settle(latest, nil)
	}
	if err := s.flush(); err != nil || s.size < s.limit/2 {
		return err
	}
	if s.working && s.before == nil {
		if err := s.spill(s.open - 1); err != nil {
			return err
		}
		before, err := s.disk.db.NewIter(nil)
		if err != nil {
			return s.disk.failure(err)
		}
		s.before = before
	}
	return s.spill(s.open)
}

// flush writes what Kafka has committed.
func (s *Store) flush() error {
	s.mutex.Lock()
	mark, version := s.committed, s.version
	s.mutex.Unlock()
	if s.flushedAt = time.Now(); mark <= s.flushed || s.disk == nil {
		return nil
	}
	if err := s.settle(mark, version); err != nil {
		return err
	}
	s.flushed = mark
	return nil
}

// settle puts the writes up to mark on disk for good, with their version if they have one.
func (s *Store) settle(mark Mark, stamp []byte) error {
	return s.move(mark, func(batch *pebble.Batch) error {
		err := s.each(func(v *version) error {
			if v = v.asOf(mark); v == nil {
				return nil
			}
			return set(batch, v.key, v.value)
		})
		if err == nil && s.spilled > s.flushed {
			err = batch.DeleteRange([]byte{undoSpace}, binary.BigEndian.AppendUint64([]byte{undoSpace}, uint64(mark+1)), nil)
		}
		if err != nil || stamp == nil {
			return err
		}
		return batch.Set([]byte{versionSpace}, slices.Concat(s.header, stamp), nil)
	})
}

// spill puts the writes up to mark on disk before Kafka has them, each with a record that undoes it.
func (s *Store) spill(mark Mark) error {
	s.spills++
	s.spilled = mark
	var key, value []byte
	return s.move(mark, func(batch *pebble.Batch) error {
		return s.each(func(last *version) (err error) {
			if last = last.asOf(mark); last == nil {
				return nil
			}
			for v := last; v != nil; v = v.older {
				var was []byte
				if v.older != nil {
					was = v.older.value
				} else if was, err = s.disk.get(v.key); err != nil {
					return err
				}
				key = binary.BigEndian.AppendUint64(append(key[:0], undoSpace), uint64(v.mark))
				key = append(binary.BigEndian.AppendUint64(key, s.spills), v.key...)
				if value = value[:0]; was != nil {
					value = append(append(value, 1), was...)
				}
				if err := batch.Set(key, value, nil); err != nil {
					return err
				}
			}
			return set(batch, last.key, last.value)
		})
	})
}

// move takes the writes up to mark out of memory, once they are on disk.
func (s *Store) move(mark Mark, fill func(*pebble.Batch) error) error {
	err := s.disk.write(fill)
	if err == nil {
		s.forget(mark)
	}
	return err
}

// rollBack applies the undo records, last first. It may be cut short at any point and run again.
func (s *Store) rollBack() error {
	undo, err := s.disk.db.NewIter(&pebble.IterOptions{LowerBound: []byte{undoSpace}, UpperBound: []byte{undoSpace + 1}})
	if err != nil {
		return err
	}
	defer undo.Close()
	for more := undo.Last(); more && err == nil; {
		err = s.disk.write(func(batch *pebble.Batch) error {
			for ; more && batch.Len() < MemoryLimit; more = undo.Prev() {
				var was []byte
				if value := undo.Value(); len(value) > 0 {
					was = value[1:]
				}
				if err := set(batch, undo.Key()[undoPrefixLen:], was); err != nil {
					return err
				}
				if err := batch.Delete(undo.Key(), nil); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	return undo.Error()
}
