package draft

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/hamba/avro/v2"
	"github.com/tidwall/gjson"

	"walmap/internal/finding"
	"walmap/internal/projectfile"
	"walmap/mapping/spec"
	"walmap/schemas"
)

// insertion is text to put in at a byte offset.
type insertion struct {
	offset int
	text   string
}

// extended gives the new text of each file that has a record with additions. All that was there stays as it is.
func (d *Draft) extended(fsys fs.FS) (map[string]string, error) {
	byFile := map[string][]*avro.RecordSchema{}
	for existing := range d.additions {
		file := schemas.PlaceOf(existing).File
		byFile[file] = append(byFile[file], existing)
	}
	texts := map[string]string{}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		text, found := projectfile.Read(fsys, file, spec.MaxFileSize)
		var insertions []insertion
		for _, existing := range byFile[file] {
			fields := fieldsAt(gjson.Parse(text), offsetOf(text, schemas.PlaceOf(existing)))
			if !fields.IsArray() {
				found.Add(finding.Place{File: file}, "file-changed", "this file changed while it was being read").Fix("try again")
				return nil, found
			}
			insertions = append(insertions, afterLast(text, fields, d.additions[existing]))
		}
		slices.SortFunc(insertions, func(a, b insertion) int { return cmp.Compare(b.offset, a.offset) })
		for _, in := range insertions {
			text = text[:in.offset] + in.text + text[in.offset:]
		}
		texts[file] = text
	}
	return texts, nil
}

func offsetOf(text string, at finding.Place) int {
	offset, line, column := 0, 1, 1
	for i, r := range text {
		if offset = i; line == at.Line && column == at.Column {
			break
		}
		if column++; r == '\n' {
			line, column = line+1, 1
		}
	}
	return offset
}

// fieldsAt gives the fields of the record whose name stands at an offset.
func fieldsAt(v gjson.Result, offset int) (fields gjson.Result) {
	v.ForEach(func(key, member gjson.Result) bool {
		switch {
		case key.Str == "name" && member.Index == offset:
			fields = v.Get("fields")
		case member.Type == gjson.JSON && member.Index <= offset && offset < member.Index+len(member.Raw):
			fields = fieldsAt(member, offset)
		}
		return !fields.Exists()
	})
	return fields
}

// afterLast adds to a list of fields, in the manner of the last one that it has.
func afterLast(text string, list gjson.Result, added []field) insertion {
	in, separator, start := insertion{offset: list.Index + len("[")}, "", list.Index
	list.ForEach(func(_, last gjson.Result) bool {
		in.offset, separator, start = last.Index+len(last.Raw), ",", last.Index
		return true
	})
	line := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
	margin := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	if margin != line {
		margin += "  "
	}
	for _, f := range added {
		in.text += separator + "\n" + margin + layOut(f, margin)
		separator = ","
	}
	if strings.Contains(text, "\r\n") {
		in.text = strings.ReplaceAll(in.text, "\n", "\r\n")
	}
	return in
}
