package preview

import (
	"encoding/binary"
	"os"

	"walmap/capture/change"
	"walmap/internal/state"
	"walmap/mapping"
)

// joinedRows holds each joined row once for each of its table's indexes, in a temporary folder if they outgrow memory.
type joinedRows struct {
	folder  string
	scratch *state.Scratch
	loaded  map[*mapping.Table]bool
	added   uint64

	key, encoded []byte
	found        []byte // the text of the rows that were matched since forget
}

func newJoinedRows() (*joinedRows, error) {
	folder, err := os.MkdirTemp("", "walmap-preview-")
	if err != nil {
		return nil, err
	}
	return &joinedRows{folder: folder, scratch: state.NewScratch(folder, state.MemoryLimit), loaded: map[*mapping.Table]bool{}}, nil
}

func (j *joinedRows) close() {
	_ = j.scratch.Clear() // only to close its files, which go with the folder
	_ = os.RemoveAll(j.folder)
}

func (j *joinedRows) prefix(index *mapping.Index) []byte {
	j.key = binary.AppendUvarint(append(j.key[:0], 'j'), uint64(index.Table.Number))
	return binary.AppendUvarint(j.key, uint64(index.Number))
}

func (j *joinedRows) add(evaluator *mapping.Evaluator, table *mapping.Table, row change.Row) error {
	j.added++
	j.encoded = state.AppendRow(j.encoded[:0], row)
	for _, index := range table.Indexes {
		key, matches := evaluator.IndexKey(j.prefix(index), index, row)
		if !matches {
			continue
		}
		j.key = binary.BigEndian.AppendUint64(key, j.added)
		if err := j.scratch.Put(j.key, j.encoded); err != nil {
			return err
		}
	}
	return nil
}

// forget frees the rows that were matched for the last change.
func (j *joinedRows) forget() { j.found = j.found[:0] }

// Match finds nothing within a transaction, since there is none.
func (j *joinedRows) Match(rows []change.Row, join *mapping.Join, _ mapping.Side, key []byte) ([]change.Row, error) {
	if join.Within {
		return rows, nil
	}
	j.key = append(j.prefix(join.Index), key...)
	err := j.scratch.Scan(j.key, func(_, encoded []byte) error {
		j.found = append(j.found, encoded...)
		row, _, ok := state.ReadRow(nil, j.found[len(j.found)-len(encoded):])
		if !ok {
			return state.ErrDamaged
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}
