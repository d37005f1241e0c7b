package state

import (
	"bytes"
	"math"

	"github.com/cockroachdb/pebble/v2"
)

const latest Mark = math.MaxUint64

// Visitor is given each key and value of a scan, borrowed. It may read and write.
type Visitor func(key, value []byte) error

// layers is a sorted map that has its newest writes in memory, and the rest on disk.
type layers struct {
	overlay
	disk     *disk // nil until there is one
	scanners spares[scanner]
}

// view says which writes a read sees.
type view struct {
	upTo    Mark             // of those in memory
	frozen  *pebble.Iterator // if set, it stands in for the disk
	popular bool             // the same prefix is likely to be read again
}

// get gives nil for a missing key, and otherwise bytes that last until the next read.
func (l *layers) get(key []byte) ([]byte, error) {
	if written, ok := l.tree.GetHint(version{key: key}, &l.hint); ok {
		return written.value, nil
	}
	if l.disk == nil {
		return nil, nil
	}
	return l.disk.get(key)
}

// scanner is one scan. It visits copies, a page at a time, so that no iterator is in use meanwhile.
type scanner struct {
	view
	from, to       []byte
	stored, merged page
}

// scan visits the keys that have a prefix, in order. The prefix starts with a letter.
func (l *layers) scan(v view, prefix []byte, visit Visitor) error {
	s := l.scanners.take()
	defer l.scanners.give(s)
	s.view, s.from, s.to = v, append(s.from[:0], prefix...), successor(s.to[:0], prefix)
	for ; ; s.popular = false {
		stored, err := l.readStored(s)
		if err != nil {
			return err
		}
		last := l.merge(s, &stored)
		if last != nil {
			s.from = append(append(s.from[:0], last...), 0)
		}
		for i := range s.merged.len() {
			if err := visit(s.merged.at(i)); err != nil {
				return err
			}
		}
		if last == nil {
			return nil
		}
	}
}

func (l *layers) readStored(s *scanner) (stored page, err error) {
	switch {
	case l.disk == nil:
		return page{}, nil
	case s.frozen != nil:
		err = l.disk.failure(s.stored.read(s.frozen, s.from, s.to))
	case s.popular:
		return l.disk.recall(&s.stored, s.from, s.to)
	default:
		err = l.disk.read(&s.stored, s.from, s.to)
	}
	return s.stored, err
}

// merge lays what is in memory over a page from the disk. It gives the last key that it took, unless the range ended.
func (l *layers) merge(s *scanner, stored *page) (last []byte) {
	s.merged.reset()
	next := 0
	// takeStored takes the stored keys below a limit, passes over one that equals it, and tells whether to go on.
	takeStored := func(limit []byte) bool {
		for ; next < stored.len() && !s.merged.full(); next++ {
			key, value := stored.at(next)
			if order := bytes.Compare(key, limit); order >= 0 {
				next += 1 - order
				return true
			}
			s.merged.add(key, value)
			last = key
		}
		return !s.merged.full() && !stored.full()
	}
	l.tree.AscendHint(version{key: s.from}, func(v version) bool {
		if bytes.Compare(v.key, s.to) >= 0 {
			return false
		}
		seen := v.asOf(s.upTo)
		if seen == nil {
			return true
		}
		if !takeStored(seen.key) {
			return false
		}
		if last = seen.key; seen.value != nil {
			s.merged.add(seen.key, seen.value)
		}
		return true
	}, &l.hint)
	if takeStored(s.to) {
		return nil
	}
	return last
}

// spares holds things to be used again, by calls that nest.
type spares[T any] []*T

func (s *spares[T]) take() *T {
	if len(*s) == 0 {
		return new(T)
	}
	spare := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return spare
}

func (s *spares[T]) give(spare *T) {
	*s = append(*s, spare)
}

// successor appends the first key that is above all those with this prefix.
func successor(dst, prefix []byte) []byte {
	for prefix[len(prefix)-1] == math.MaxUint8 {
		prefix = prefix[:len(prefix)-1]
	}
	dst = append(dst, prefix...)
	dst[len(dst)-1]++
	return dst
}
