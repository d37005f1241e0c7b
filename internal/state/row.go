package state

import (
	"encoding/binary"

	"walmap/capture/change"
)

// AppendRow encodes a row, which may be nil. The encoding is part of the stored format: the number of values plus one,
// and then for each a varint that is 0 if it is absent, 1 if it is NULL, and otherwise its length plus 2, and its text.
func AppendRow(dst []byte, row change.Row) []byte {
	if row == nil {
		return append(dst, 0)
	}
	dst = binary.AppendUvarint(dst, uint64(len(row))+1)
	for _, v := range row {
		if v.State == change.Present {
			dst = append(binary.AppendUvarint(dst, uint64(len(v.Text))+2), v.Text...)
		} else {
			dst = append(dst, byte(v.State))
		}
	}
	return dst
}

// ReadRow decodes a row into the memory of dst, with text that points into data, and gives the rest of data.
func ReadRow(dst change.Row, data []byte) (row change.Row, rest []byte, ok bool) {
	count, n := binary.Uvarint(data)
	if n <= 0 || count > uint64(len(data)) {
		return nil, nil, false
	}
	if data = data[n:]; count == 0 {
		return nil, data, true
	}
	if row = dst[:0]; row == nil {
		row = make(change.Row, 0, count)
	}
	for range count - 1 {
		size, n := binary.Uvarint(data)
		if n <= 0 || size > uint64(len(data)-n)+2 {
			return nil, nil, false
		}
		if data = data[n:]; size < 2 {
			row = append(row, change.Value{State: change.State(size)})
			continue
		}
		row = append(row, change.Value{Text: data[: size-2 : size-2], State: change.Present})
		data = data[size-2:]
	}
	return row, data, true
}
