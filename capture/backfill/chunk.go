package backfill

import (
	"strings"
	"unsafe"

	"walmap/capture"
	"walmap/capture/change"
)

// Chunk is some rows, as one snapshot saw them.
type Chunk struct {
	At change.LSN // every commit that the snapshot sees lies before it

	err        error
	visibility *capture.Visibility
	whole      rowSource // in place of all below, for a table that is read in one piece

	rows        []row
	memory      arena
	after, last capture.Cursor // as in Progress, once it is taken
	walked      bool
	sought      [][]string // the moved keys that were looked for
}

func (c *Chunk) full() bool {
	return c.memory.size >= chunkBytes
}

// add keeps a row, unless the chunk is full.
func (c *Chunk) add(read *change.Change) error {
	if !c.full() {
		c.rows = append(c.rows, row{relation: read.Relation, values: c.memory.keep(read.New)})
	}
	return nil
}

type row struct {
	relation *change.Relation
	values   change.Row // the key's come first
	gone     bool
	sought   bool // it was read for its moved key, not by the walk
	moved    bool // as in change.Change
}

// key is the values of a row's key, joined by a byte that no text in PostgreSQL can hold.
type key string

const separator = "\x00"

func joinKey(values []string) key {
	return key(strings.Join(values, separator))
}

func (k key) values() []string {
	return strings.Split(string(k), separator)
}

func (r *row) key(width int) key {
	values := make([]string, width)
	for i := range values {
		values[i] = string(r.values[i].Text)
	}
	return joinKey(values)
}

// arena keeps copies of rows in a few large allocations.
type arena struct {
	text   []byte
	values change.Row
	size   int
}

const (
	textSlab  = 64 << 10
	valueSlab = 2 << 10
)

func (a *arena) keep(borrowed change.Row) change.Row {
	if len(a.values) < len(borrowed) {
		a.values = make(change.Row, max(valueSlab, len(borrowed)))
	}
	kept := a.values[:len(borrowed):len(borrowed)]
	a.values = a.values[len(borrowed):]
	for i, value := range borrowed {
		length := len(value.Text)
		if len(a.text) < length {
			a.text = make([]byte, max(textSlab, length))
		}
		copy(a.text, value.Text)
		kept[i] = change.Value{Text: a.text[:length:length], State: value.State}
		a.text = a.text[length:]
		a.size += length + int(unsafe.Sizeof(value))
	}
	return kept
}
