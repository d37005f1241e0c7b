package preview_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"walmap/internal/finding"
	"walmap/internal/goldentest"
	"walmap/internal/pgtest"
	"walmap/internal/preview"
	"walmap/internal/project"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func shop(t *testing.T) (*pgtest.DB, *project.Project) {
	t.Helper()
	db := pgtest.Database(t)
	script, err := os.ReadFile("testdata/shop/schema.sql")
	if err != nil {
		t.Fatal(err)
	}
	db.Exec(string(script))
	return db, project.LoadFS(os.DirFS("testdata/shop"), func(string) (string, bool) { return db.URL, true })
}

func TestPreview(t *testing.T) {
	_, p := shop(t)
	for name, options := range map[string]preview.Options{
		"first-rows": {Shown: 2},
		"all":        {Shown: 1, All: true, Tables: []string{"ORD", "public.ord"}},
		"inserts":    {Shown: 1, Inserts: true, Tables: []string{"ord"}},
		"unmapped":   {Shown: 1, Tables: []string{"orde", "line"}},
	} {
		t.Run(name, func(t *testing.T) {
			scratch := t.TempDir()
			t.Setenv("TMPDIR", scratch)

			report, err := preview.Run(t.Context(), p, options)

			if found, refused := errors.AsType[finding.List](err); refused {
				goldentest.Compare(t, "testdata/"+name+".txt", found.Error()+"\n")
			} else if err != nil {
				t.Fatal(err)
			} else {
				goldentest.Compare(t, "testdata/"+name+".txt", report.String()+"\n")
			}
			if left, _ := os.ReadDir(scratch); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestAViewIsAFinding(t *testing.T) {
	db, p := shop(t)
	db.Exec("ALTER TABLE ord RENAME TO stored; CREATE VIEW ord AS TABLE stored")

	_, err := preview.Run(t.Context(), p, preview.Options{Shown: 1})

	if _, refused := errors.AsType[finding.List](err); !refused || !strings.Contains(err.Error(), "public.ord is a view") {
		t.Errorf("got %v", err)
	}
}
