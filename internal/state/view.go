package state

import (
	"bytes"
	"math"

	"github.com/cockroachdb/pebble/v2"
)

const (
	latest    Mark = math.MaxUint64
	pageBytes      = 32 << 10
)

// Visitor is given each key and value of a scan, borrowed. It may read and write.
type Visitor func(key, value []byte) error

// layers is a sorted map that has its newest writes in memory, and the rest on disk.
type layers struct {
	overlay
	disk  *disk   // nil until there is one
	pages []*page // spare ones; scans nest
}

// view says which writes a read sees.
type view struct {
	upTo   Mark             // of those in memory
	frozen *pebble.Iterator // if set, it stands in for the disk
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

// page holds copies of a scan's next keys and values, so that no iterator is in use while they are visited.
type page struct {
	data     []byte
	ends     []int // of each key and each value
	from, to []byte
}

func (p *page) add(key, value []byte) {
	p.data = append(p.data, key...)
	p.ends = append(p.ends, len(p.data), len(p.data)+len(value))
	p.data = append(p.data, value...)
}

func (p *page) full() bool {
	return len(p.data) >= pageBytes
}

// scan visits the keys that have a prefix, in order. The prefix starts with a letter.
func (l *layers) scan(v view, prefix []byte, visit Visitor) error {
	if len(l.pages) == 0 {
		l.pages = append(l.pages, &page{})
	}
	p := l.pages[len(l.pages)-1]
	l.pages = l.pages[:len(l.pages)-1]
	defer func() { l.pages = append(l.pages, p) }()

	p.from, p.to = append(p.from[:0], prefix...), successor(p.to[:0], prefix)
	for {
		if err := l.fill(v, p); err != nil {
			return err
		}
		var key []byte
		for i, start := 0, 0; i < len(p.ends); i, start = i+2, p.ends[i+1] {
			key = p.data[start:p.ends[i]:p.ends[i]]
			if err := visit(key, p.data[p.ends[i]:p.ends[i+1]]); err != nil {
				return err
			}
		}
		if !p.full() {
			return nil
		}
		p.from = append(append(p.from[:0], key...), 0)
	}
}

// fill merges memory and disk into the page, until it is full or the range ends.
func (l *layers) fill(v view, p *page) (err error) {
	p.data, p.ends = p.data[:0], p.ends[:0]
	cursor := v.frozen
	if cursor == nil && l.disk != nil {
		if cursor, err = l.disk.cursor(p.from); err != nil {
			return err
		}
	}
	onDisk := false
	if cursor != nil {
		cursor.SetBounds(p.from, p.to)
		onDisk = cursor.SeekGE(p.from)
	}
	takeDiskBelow := func(limit []byte) {
		for ; onDisk && !p.full() && bytes.Compare(cursor.Key(), limit) < 0; onDisk = cursor.Next() {
			p.add(cursor.Key(), cursor.Value())
		}
	}
	l.tree.AscendHint(version{key: p.from}, func(last version) bool {
		if bytes.Compare(last.key, p.to) >= 0 {
			return false
		}
		if takeDiskBelow(last.key); p.full() {
			return false
		}
		if seen := last.asOf(v.upTo); seen != nil {
			if onDisk && bytes.Equal(cursor.Key(), seen.key) {
				onDisk = cursor.Next()
			}
			if seen.value != nil {
				p.add(seen.key, seen.value)
			}
		}
		return true
	}, &l.hint)
	if cursor == nil {
		return nil
	}
	takeDiskBelow(p.to)
	return l.disk.failure(cursor.Error())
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
