package pgoutput

import (
	"bytes"
	"encoding/binary"
)

// reader consumes a message. Past its end it gives zeros and sets malformed, so that callers check only once.
type reader struct {
	rest      []byte
	malformed bool
}

func (r *reader) bytes(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.rest, r.malformed = nil, true
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) byte() byte {
	if b := r.bytes(1); len(b) == 1 {
		return b[0]
	}
	return 0
}

func (r *reader) uint16() uint16 {
	if b := r.bytes(2); len(b) == 2 {
		return binary.BigEndian.Uint16(b)
	}
	return 0
}

func (r *reader) uint32() uint32 {
	if b := r.bytes(4); len(b) == 4 {
		return binary.BigEndian.Uint32(b)
	}
	return 0
}

func (r *reader) uint64() uint64 {
	if b := r.bytes(8); len(b) == 8 {
		return binary.BigEndian.Uint64(b)
	}
	return 0
}

// text reads up to a zero byte, and past it.
func (r *reader) text() []byte {
	text := r.bytes(bytes.IndexByte(r.rest, 0))
	r.byte()
	return text
}
