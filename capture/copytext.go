package capture

import (
	"bytes"
	"errors"

	"walmap/capture/change"
)

var errCopyText = errors.New("malformed row in COPY's output")

// parseCopyRow splits one line of COPY's text format into row, unescaping it in place.
func parseCopyRow(line []byte, row change.Row) error {
	line, ended := bytes.CutSuffix(line, []byte{'\n'})
	more := len(row) > 0 || len(line) > 0
	escaped := bytes.IndexByte(line, '\\') >= 0
	for i := range row {
		if !more {
			return errCopyText
		}
		field := line
		if tab := bytes.IndexByte(line, '\t'); tab >= 0 {
			field, line = line[:tab:tab], line[tab+1:]
		} else {
			more = false
		}
		switch {
		case !escaped:
			row[i] = change.Value{Text: field, State: change.Present}
		case string(field) == `\N`:
			row[i] = change.Value{State: change.Null}
		default:
			row[i] = change.Value{Text: unescape(field), State: change.Present}
		}
	}
	if more || !ended {
		return errCopyText
	}
	return nil
}

// controls are the escapes that COPY writes, beside the backslash's own.
var controls = [256]byte{'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}

func unescape(field []byte) []byte {
	length := bytes.IndexByte(field, '\\')
	if length < 0 {
		return field
	}
	for i := length; i < len(field); i, length = i+1, length+1 {
		c := field[i]
		if c == '\\' && i+1 < len(field) {
			i++
			if c = field[i]; controls[c] != 0 {
				c = controls[c]
			}
		}
		field[length] = c
	}
	return field[:length:length]
}
