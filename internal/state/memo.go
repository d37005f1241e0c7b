package state

import (
	"bytes"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

const (
	shelfLen      = 1 + len(nameHash{})
	memoBytes     = 16 << 20
	memoPageBytes = 2 << 10 // a larger page costs little more to read than to keep
	memoOverhead  = 128
)

// memo spares Pebble the two commonest reads of a join: a row of a table that seldom changes, such as a customer, and
// the rows under a key that is above all on disk, such as the lines of a new order.
type memo struct {
	shelves map[[shelfLen]byte]*shelf
	size    int
}

// shelf is what is known of the keys of one space of one table, until one of them is written.
type shelf struct {
	last  []byte
	pages map[string]page // by prefix
	size  int
}

// shelf gives nil if the disk has nothing that starts with this prefix.
func (d *disk) shelf(prefix []byte) (*shelf, error) {
	name := [shelfLen]byte(prefix)
	s := d.memo.shelves[name]
	if s == nil {
		cursor, err := d.cursor(prefix)
		if err != nil {
			return nil, err
		}
		s = &shelf{pages: map[string]page{}}
		if cursor.SetBounds(prefix[:shelfLen], successor(nil, prefix[:shelfLen])); cursor.Last() {
			s.last = bytes.Clone(cursor.Key())
		}
		if err := cursor.Error(); err != nil {
			return nil, d.failure(err)
		}
		d.memo.shelves[name] = s
	}
	if bytes.Compare(prefix, s.last) > 0 {
		return nil, nil
	}
	return s, nil
}

// recall gives the first page of the keys that start with from, which it may have to read into spare.
func (d *disk) recall(spare *page, from, to []byte) (page, error) {
	s, err := d.shelf(from)
	if s == nil {
		return page{}, err
	}
	if known, ok := s.pages[string(from)]; ok {
		return known, nil
	}
	if err := d.read(spare, from, to); err != nil || len(spare.data) > memoPageBytes {
		return *spare, err
	}
	if d.memo.size >= memoBytes {
		d.memo.clear()
		return *spare, nil
	}
	s.pages[string(from)] = page{bytes.Clone(spare.data), slices.Clone(spare.ends)}
	size := len(from) + len(spare.data) + 8*len(spare.ends) + memoOverhead
	s.size, d.memo.size = s.size+size, d.memo.size+size
	return *spare, nil
}

func (m *memo) clear() {
	m.shelves, m.size = map[[shelfLen]byte]*shelf{}, 0
}

// forget drops the shelves that a batch writes to.
func (m *memo) forget(batch *pebble.Batch) error {
	var last []byte
	for reader := batch.Reader(); len(m.shelves) > 0; {
		_, key, _, more, err := reader.Next()
		if !more {
			return err
		}
		if len(key) < shelfLen || bytes.Equal(key[:shelfLen], last) {
			continue
		}
		last = key[:shelfLen]
		if s := m.shelves[[shelfLen]byte(last)]; s != nil {
			m.size -= s.size
			delete(m.shelves, [shelfLen]byte(last))
		}
	}
	return nil
}
