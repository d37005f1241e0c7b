package expr

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// checkSound fails unless the source gives a placed finding with a fix, a row error, or a value of its static type.
func checkSound(t *testing.T, j *joined, source string) (compiled bool) {
	t.Helper()
	defer func() {
		if cause := recover(); cause != nil {
			t.Fatalf("%s: %v", source, cause)
		}
	}()
	got, err := j.outcome(source, j.scope)
	if err != nil && got != checkError && got != rowError {
		t.Fatalf("%s gives %s: %v", source, got, err)
	}
	all, _ := errors.AsType[Errors](err)
	for _, e := range all {
		if e.Offset < 0 || e.Offset > len([]rune(source)) || len(e.Finding.Fixes) == 0 || slices.Contains(e.Finding.Fixes, "") {
			t.Fatalf("%s: at %d: %+v", source, e.Offset, e.Finding)
		}
	}
	return got != checkError
}

func FuzzExpression(f *testing.F) {
	for _, row := range manualRows(f, "Result") {
		f.Add(row[len(row)-2])
	}
	j := newJoined(f)
	f.Fuzz(func(t *testing.T, source string) { checkSound(t, j, source) })
}

// Each expression that compiles becomes a part of later ones, so that most are deep and nearly well typed.
func TestRandomExpressionsKeepTheirTypes(t *testing.T) {
	j := newJoined(t)
	random := rand.New(rand.NewPCG(1, 2))
	atoms := strings.Fields(`nil true 0 1 -3 100 0.5 1e25 "" "a" "UTC" "YYYY" "desc" "status" "2024-03-01" [] {} [nil] [1,2.5]
		{a:1} lines lines[0] twins duration("1h") row.doc.n row.doc.tags row.doc.who.name row.doc.gone event.time # #.qty`)
	for _, column := range j.shape.Columns {
		atoms = append(atoms, `row["`+column.Name+`"]`)
	}
	forms := strings.Split(`@+@;@-@;@*@;@/@;@%@;@**@;@==@;@<@;@ in @;@??@;@&&@;@ contains @;-@;not @;@ ? @ : @;@ ?: @;`+
		`@[@];@[@:@];@.n;[@];[@,@];{a:@,b:@};true ? @ : @;false ? @ : @`, ";")
	forms = append(forms, forms...)
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		for n := 1; n <= 3; n++ {
			if functions[name].takes(n) {
				forms = append(forms, name+"(@"+strings.Repeat(",@", n-1)+")")
			}
		}
	}
	parts := slices.Clone(atoms)
	for range 30_000 {
		source := forms[random.IntN(len(forms))]
		for strings.Contains(source, "@") {
			from := [][]string{atoms, parts}[random.IntN(2)]
			source = strings.Replace(source, "@", "("+from[random.IntN(len(from))]+")", 1)
		}
		if checkSound(t, j, source) && len(source) < 100 {
			parts = append(parts, source)
		}
	}
}
