package project_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"walmap/internal/goldentest"
	"walmap/internal/project"
	"walmap/mapping/spec"
)

func environment(pairs ...string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		for _, pair := range pairs {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value, true
			}
		}
		return "", false
	}
}

// Each folder is named for the code of its findings, and then after a dot for the case.
func TestFindings(t *testing.T) {
	goldentest.Run(t, "testdata/findings", func(t *testing.T, dir string) string {
		p := project.LoadFS(os.DirFS(dir), environment("EMPTY=", "SECRET=hunter2"))
		_, inTests := p.Tests()
		found := slices.Concat(p.Findings, inTests, p.Settings.Require(spec.Postgres|spec.Kafka|spec.Registry|spec.Secrets))

		code, _, _ := strings.Cut(strings.TrimPrefix(t.Name(), "TestFindings/"), ".")
		for _, f := range found {
			if f.Code != code || len(f.Fixes) == 0 {
				t.Errorf("want the code %s and a fix, got %s: %s", code, f.Code, f)
			}
		}
		if len(found) == 0 || strings.Contains(found.Error(), "hunter2") {
			t.Errorf("want findings that show no password, got:\n%s", found)
		}
		return found.Error()
	})
}
