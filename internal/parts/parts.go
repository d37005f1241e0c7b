// Package parts carries values of any size in a compacted topic, as several records that each fit a broker's default limit.
//
// A record's key ends with its part's number, in two bytes. Its value starts with the number of parts, as a varint, and
// if there are several, with the CRC-32 of the whole. This is part of the stored format.
package parts

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
)

const (
	size      = 480 << 10
	numberLen = 2
)

// ErrMalformed means that a record is not a part of anything.
var ErrMalformed = errors.New("the record was not written by walmap")

// Sink takes one record, whose bytes are borrowed. A nil value is a tombstone.
type Sink func(key, value []byte) error

// Count gives the number of parts of a value, or 0 for nil.
func Count(value []byte) int {
	if value == nil {
		return 0
	}
	return max(1, (len(value)+size-1)/size)
}

// Key gives a record's key without its part's number.
func Key(key []byte) []byte {
	return key[:max(0, len(key)-numberLen)]
}

// Splitter turns values into records.
type Splitter struct {
	key, value []byte
}

// Write replaces a value that had so many parts. A nil value deletes it.
func (s *Splitter) Write(sink Sink, key, value []byte, had int) error {
	count := Count(value)
	s.value = binary.AppendUvarint(s.value[:0], uint64(count))
	if count > 1 {
		s.value = binary.BigEndian.AppendUint32(s.value, crc32.ChecksumIEEE(value))
	}
	header := len(s.value)
	for part := range max(count, had) {
		s.key = binary.BigEndian.AppendUint16(append(s.key[:0], key...), uint16(part))
		var record []byte
		if part < count {
			s.value = append(s.value[:header], value[part*size:min(len(value), (part+1)*size)]...)
			record = s.value
		}
		if err := sink(s.key, record); err != nil {
			return err
		}
	}
	return nil
}

// Joiner turns the records of one partition, in their order, back into values.
type Joiner struct {
	key, whole []byte
	next       uint64
}

// Add tells whether a record completes a value, and then gives it, borrowed, or nil if it is deleted. Compaction may
// leave only some parts of a value that was replaced later on; those are passed over.
func (j *Joiner) Add(key, value []byte) (whole []byte, complete bool, err error) {
	if len(key) < numberLen {
		return nil, false, ErrMalformed
	}
	part := uint64(binary.BigEndian.Uint16(key[len(key)-numberLen:]))
	if value == nil {
		return nil, part == 0, nil
	}
	count, n := binary.Uvarint(value)
	switch {
	case n <= 0 || part >= count || count > 1 && len(value) < n+crc32.Size:
		return nil, false, ErrMalformed
	case count == 1:
		return value[n:], true, nil
	case part == 0:
		j.key, j.whole, j.next = append(j.key[:0], Key(key)...), nil, 0
	case part != j.next || !bytes.Equal(j.key, Key(key)):
		return nil, false, nil
	}
	j.whole = append(j.whole, value[n+crc32.Size:]...)
	j.next++
	if j.next < count || crc32.ChecksumIEEE(j.whole) != binary.BigEndian.Uint32(value[n:]) {
		return nil, false, nil
	}
	return j.whole, true, nil
}
