package capture

import (
	"strings"
	"testing"

	"walmap/capture/change"
)

var copyEscapes = strings.NewReplacer(`\`, `\\`, "\b", `\b`, "\f", `\f`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\v", `\v`)

func FuzzCopyRow(f *testing.F) {
	f.Add("plain", "")
	f.Add(`\N`, "a\tb\nc\\\r\b\f\v")
	f.Add("1\t\\N\t\\\n", "é")
	f.Fuzz(func(t *testing.T, first, last string) {
		row := make(change.Row, 3)
		_ = parseCopyRow([]byte(first), row) // must not panic

		err := parseCopyRow([]byte(copyEscapes.Replace(first)+"\t\\N\t"+copyEscapes.Replace(last)+"\n"), row)

		if err != nil || string(row[0].Text) != first || string(row[2].Text) != last ||
			row[0].State != change.Present || row[1].State != change.Null || row[2].State != change.Present {
			t.Errorf("got %v, %v", row, err)
		}
	})
}

func TestACopyRowMustHaveItsColumnsAndItsEnd(t *testing.T) {
	for _, c := range []struct {
		line    string
		columns int
		valid   bool
	}{{"\n", 0, true}, {"\n", 1, true}, {"a\n", 0, false}, {"a\tb\n", 1, false}, {"a\n", 2, false}, {"a", 1, false}} {
		if err := parseCopyRow([]byte(c.line), make(change.Row, c.columns)); (err == nil) != c.valid {
			t.Errorf("%q as %d columns: %v", c.line, c.columns, err)
		}
	}
}

func BenchmarkCopyRowOf12Columns(b *testing.B) {
	line, row := []byte(strings.Repeat("0123456789\t", 11)+"\\N\n"), make(change.Row, 12)
	b.ReportAllocs()
	for b.Loop() {
		if err := parseCopyRow(line, row); err != nil {
			b.Fatal(err)
		}
	}
}
