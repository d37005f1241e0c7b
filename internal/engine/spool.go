package engine

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
)

const (
	lengthLen = 4
	readAhead = 8 << 10
)

// place is where a record starts in a spool, counted from 1 so that 0 means none.
type place int64

const firstPlace place = 1

// spool is a list of records that moves to a nameless file when it outgrows its memory.
type spool struct {
	dir     string
	limit   int
	file    *os.File
	written int64  // bytes in the file
	tail    []byte // those that follow them
	uses    int    // tells a window from one of an earlier transaction
}

// window is a reader's own copy of a part of a spool.
type window struct {
	data []byte
	from int64
	use  int
}

func (s *spool) end() place {
	return firstPlace + place(s.written) + place(len(s.tail))
}

func (s *spool) append(record []byte) error {
	s.tail = append(binary.LittleEndian.AppendUint32(s.tail, uint32(len(record))), record...)
	if len(s.tail) < s.limit {
		return nil
	}
	if err := s.spill(); err != nil {
		return fmt.Errorf("putting a large transaction aside in %s (state_dir): %w", s.dir, err)
	}
	return nil
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		if err := os.MkdirAll(s.dir, 0o700); err != nil {
			return err
		}
		if s.file, err = os.CreateTemp(s.dir, "walmap-spool-"); err != nil {
			return err
		}
		if err := os.Remove(s.file.Name()); err != nil { // so that no crash leaves it behind
			return err
		}
	}
	n, err := s.file.Write(s.tail)
	s.written, s.tail = s.written+int64(n), s.tail[:0]
	return err
}

// read gives a record, which lasts until the window's next use, and the place of the one after it.
func (s *spool) read(w *window, at place) (record []byte, next place, err error) {
	from := int64(at - firstPlace)
	if from >= s.written {
		rest := s.tail[from-s.written:]
		w.data, w.from, w.use = append(w.data[:0], rest[:lengthLen+binary.LittleEndian.Uint32(rest)]...), from, s.uses
		return w.data[lengthLen:], at + place(len(w.data)), nil
	}
	length, err := s.readFile(w, from, lengthLen)
	if err == nil {
		record, err = s.readFile(w, from+lengthLen, int64(binary.LittleEndian.Uint32(length)))
	}
	return record, at + lengthLen + place(len(record)), err
}

func (s *spool) readFile(w *window, from, length int64) ([]byte, error) {
	if w.use != s.uses || from < w.from || from+length > w.from+int64(len(w.data)) {
		size := int(min(max(length, readAhead), s.written-from))
		w.data, w.from, w.use = slices.Grow(w.data[:0], size)[:size], from, s.uses
		if _, err := s.file.ReadAt(w.data, from); err != nil {
			return nil, fmt.Errorf("reading back a large transaction in %s (state_dir): %w", s.dir, err)
		}
	}
	return w.data[from-w.from:][:length], nil
}

func (s *spool) clear() (err error) {
	if s.file != nil {
		err = s.file.Close()
		s.tail = nil
	}
	s.file, s.written, s.tail = nil, 0, s.tail[:0]
	s.uses++
	return err
}
