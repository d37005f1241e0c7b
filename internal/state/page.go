package state

import "github.com/cockroachdb/pebble/v2"

const pageBytes = 32 << 10

// page holds copies of some keys and values, in order.
type page struct {
	data []byte
	ends []int // of each key and each value
}

func (p *page) reset() {
	p.data, p.ends = p.data[:0], p.ends[:0]
}

func (p *page) add(key, value []byte) {
	p.data = append(p.data, key...)
	p.ends = append(p.ends, len(p.data), len(p.data)+len(value))
	p.data = append(p.data, value...)
}

func (p *page) len() int {
	return len(p.ends) / 2
}

func (p *page) at(i int) (key, value []byte) {
	start, middle, end := 0, p.ends[2*i], p.ends[2*i+1]
	if i > 0 {
		start = p.ends[2*i-1]
	}
	return p.data[start:middle:middle], p.data[middle:end:end]
}

// full means that more may follow.
func (p *page) full() bool {
	return len(p.data) >= pageBytes
}

// read fills the page from the start of a range.
func (p *page) read(cursor *pebble.Iterator, from, to []byte) error {
	p.reset()
	cursor.SetBounds(from, to)
	for more := cursor.SeekGE(from); more && !p.full(); more = cursor.Next() {
		p.add(cursor.Key(), cursor.Value())
	}
	return cursor.Error()
}
