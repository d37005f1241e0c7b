// Package mappingtest spells projects and rows as text, for the tests of the packages that map them.
package mappingtest

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"walmap/capture/change"
	"walmap/internal/project"
)

// Project loads one that has these mappings and contracts, and fails the test on any finding.
func Project(t testing.TB, mappings []string, contracts ...string) *project.Project {
	t.Helper()
	files := fstest.MapFS{"walmap.yaml": {Data: []byte("version: 1\nname: test\n")}}
	for i, text := range mappings {
		files[fmt.Sprintf("mappings/%d.yaml", i)] = &fstest.MapFile{Data: []byte(text)}
	}
	for i, text := range contracts {
		files[fmt.Sprintf("schemas/%d.avsc", i)] = &fstest.MapFile{Data: []byte(text)}
	}
	p := project.LoadFS(files, func(string) (string, bool) { return "", false })
	if err := p.Findings.Err(); err != nil {
		t.Fatal(err)
	}
	return p
}

// Row reads values between bars, where ~ is NULL and ? is absent. No text is no row.
func Row(text string) change.Row {
	if text == "" {
		return nil
	}
	var row change.Row
	for cell := range strings.SplitSeq(text, "|") {
		switch cell {
		case "~":
			row = append(row, change.Value{State: change.Null})
		case "?":
			row = append(row, change.Value{})
		default:
			row = append(row, change.Value{Text: []byte(cell), State: change.Present})
		}
	}
	return row
}
