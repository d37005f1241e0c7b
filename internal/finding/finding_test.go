package finding_test

import (
	"strings"
	"testing"

	"walmap/internal/finding"
)

func TestFindingsReadLikeACompilers(t *testing.T) {
	var found finding.List
	found.Warn(finding.Place{}, "server", "WAL is kept \x1b[31mfor ever")
	if found.Err() != nil {
		t.Error("a warning alone is an error")
	}
	at := finding.Place{File: "a.yaml", Line: 3, Column: 10, Source: "  é: row.lable\r"}
	for range 2 {
		found.Add(at, "unknown-column", "no column lable").Suggest("lable", []string{"id", "label"}).Fix("add it")
	}

	want := `a.yaml:3:10: no column lable
  é: row.lable
         ^
  fix: did you mean label?
   or: add it

warning: WAL is kept �[31mfor ever`
	if got := found.Err().Error(); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestALongLineIsCutRoundItsCaret(t *testing.T) {
	source := strings.Repeat("a", 5000) + "X" + strings.Repeat("b", 5000)
	f := finding.Finding{Place: finding.Place{File: "a.yaml", Line: 1, Column: 5001, Source: source}}

	lines := strings.Split(f.String(), "\n")

	if shown := []rune(lines[1]); len(shown) > 210 || shown[len(lines[2])-1] != 'X' {
		t.Errorf("got:\n%s", f.String())
	}
}
