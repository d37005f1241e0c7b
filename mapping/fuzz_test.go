package mapping_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"walmap/capture/change"
	"walmap/internal/project"
	"walmap/mapping"
	"walmap/mapping/spec"
)

// FuzzCheck sees that any mapping gets findings with a place and a fix, or else a program that runs. Its seeds are the
// golden mappings, each also with every line left out in turn.
func FuzzCheck(f *testing.F) {
	const base = "testdata/findings/_base"
	in := inputOf(project.LoadFS(os.DirFS(base), os.LookupEnv), catalogOf(f, read(f, base, "schema.sql")))
	files, err := filepath.Glob("testdata/findings/*/mappings/main.yaml")
	must(f, err)
	for _, file := range files {
		lines := strings.Split(read(f, file), "\n")
		for i := range lines {
			f.Add(strings.Join(slices.Concat(lines[:i], lines[i+1:]), "\n"))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, unread := spec.ReadMapping("main.yaml", text)
		if file == nil {
			return
		}
		in := in
		in.Mappings = []*spec.Mapping{file}
		_, found := mapping.Check(in)
		for _, one := range found {
			if one.Line == 0 || len(one.Fixes) == 0 {
				t.Errorf("this lacks a place or a fix: %s", one)
			}
		}
		if unread.Err() == nil && found.Err() == nil {
			fireEveryKind(rigFor(t, in))
		}
	})
}

func fireEveryKind(r *rig) {
	filled := func(table *mapping.Table, cell string) string {
		return strings.Join(slices.Repeat([]string{cell}, len(r.catalog[table.Name].Columns)), "|")
	}
	for _, join := range r.program.Joins {
		r.store(join.Table.Name.Name, filled(join.Table, "1"))
	}
	one, null, absent := filled(r.table, "1"), filled(r.table, "~"), filled(r.table, "?")
	r.fire(r.project(r.table, change.Snapshot, "", one))
	r.fire(r.project(r.table, change.Insert, "", null))
	r.fire(r.project(r.table, change.Update, null, one))
	r.fire(r.project(r.table, change.Update, absent, one))
	r.fire(r.project(r.table, change.Delete, one, ""))
}
