package backfill

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"

	"walmap/capture/change"
	"walmap/internal/finding"
)

// spool keeps rows in a nameless file, so that the database need not keep their snapshot and lock. A row is the OID of
// its leaf, and then each value's state, length and text.
type spool struct {
	folder    string
	file      *os.File
	relations map[uint32]*change.Relation
}

// rowSource visits some rows, and returns an error of the visit as it is.
type rowSource func(ctx context.Context, visit func(*change.Change) error) error

func (s *spool) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("a backfill with --rate of a table without a key needs room for its rows in %s: %w%s", s.folder, err,
		finding.Remedies([]string{"make room there, or point state_dir at a writable disk that has it, and run again"}))
}

func (s *spool) create() (err error) {
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return err
	}
	if s.file, err = os.CreateTemp(s.folder, "walmap-load-"); err != nil {
		return err
	}
	return os.Remove(s.file.Name()) // so that no crash leaves it behind
}

func (s *spool) fill(ctx context.Context, rows rowSource) error {
	if err := s.create(); err != nil {
		return s.failure(err)
	}
	s.relations = map[uint32]*change.Relation{}
	output := bufio.NewWriterSize(s.file, textSlab)
	var record []byte
	err := rows(ctx, func(c *change.Change) error {
		s.relations[c.Relation.OID] = c.Relation
		record = binary.BigEndian.AppendUint32(record[:0], c.Relation.OID)
		for _, value := range c.New {
			record = append(binary.BigEndian.AppendUint32(append(record, byte(value.State)), uint32(len(value.Text))), value.Text...)
		}
		_, err := output.Write(record)
		return s.failure(err)
	})
	if err != nil {
		return err
	}
	return s.failure(output.Flush())
}

// rows is a rowSource.
func (s *spool) rows(ctx context.Context, visit func(*change.Change) error) error {
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return s.failure(err)
	}
	input, c := bufio.NewReaderSize(s.file, textSlab), change.Change{Op: change.Snapshot, New: change.Row{}}
	header, text := make([]byte, 1+4), make([]byte, 0, textSlab)
	for ctx.Err() == nil {
		if _, err := io.ReadFull(input, header[1:]); err == io.EOF {
			return nil
		} else if err != nil {
			return s.failure(err)
		}
		c.Relation, c.New, text = s.relations[binary.BigEndian.Uint32(header[1:])], c.New[:0], text[:0]
		for range c.Relation.Columns {
			if _, err := io.ReadFull(input, header); err != nil {
				return s.failure(err)
			}
			start, length := len(text), int(binary.BigEndian.Uint32(header[1:]))
			text = slices.Grow(text, length)[:start+length]
			if _, err := io.ReadFull(input, text[start:]); err != nil {
				return s.failure(err)
			}
			c.New = append(c.New, change.Value{Text: slices.Clip(text[start:]), State: change.State(header[0])})
		}
		if err := visit(&c); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing of it is wanted any more
		s.file = nil
	}
}
