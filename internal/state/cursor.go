package state

import "github.com/cockroachdb/pebble/v2"

// cursor gives an iterator that lasts until the next read or write.
func (d *disk) cursor(key []byte) (*pebble.Iterator, error) {
	select {
	case <-d.flushing: // older cursors would go on reading the batch, which has no filter
		d.flushing = nil
		d.dropCursors()
	default:
	}
	var spread byte
	for _, b := range key[:min(len(key), 2)] {
		spread = spread*7 + b
	}
	cursor := &d.cursors[int(spread)%len(d.cursors)]
	if *cursor == nil {
		made, err := d.db.NewIter(&pebble.IterOptions{UseL6Filters: true})
		if err != nil {
			return nil, d.failure(err)
		}
		*cursor = made
	}
	return *cursor, nil
}

func (d *disk) dropCursors() {
	for i, cursor := range d.cursors {
		if cursor != nil {
			_ = cursor.Close() // its error went to whoever moved it
			d.cursors[i] = nil
		}
	}
}

// get gives nil for a missing key, and otherwise bytes that last until the next read.
func (d *disk) get(key []byte) ([]byte, error) {
	if d.shelved && len(key) >= shelfLen {
		if s, err := d.shelf(key); s == nil {
			return nil, err
		}
	}
	cursor, err := d.cursor(key)
	if err != nil {
		return nil, err
	}
	cursor.SetBounds(nil, nil)
	if !cursor.SeekPrefixGE(key) {
		return nil, d.failure(cursor.Error())
	}
	return present(cursor.Value()), nil
}

func (d *disk) read(into *page, from, to []byte) error {
	cursor, err := d.cursor(from)
	if err != nil {
		return err
	}
	return d.failure(into.read(cursor, from, to))
}
