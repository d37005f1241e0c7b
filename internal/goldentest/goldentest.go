// Package goldentest runs tests that are folders: files in, and expected.txt out. `go test -update` rewrites the latter.
package goldentest

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite golden files with what the tests give")

// base is the folder whose files every case beside it has too, unless it has its own.
const base = "_base"

// Run has a subtest for each folder in root. It gives run a copy of the folder, laid over root's _base if there is
// one, and compares the result with the folder's expected.txt.
func Run(t *testing.T, root string, run func(t *testing.T, dir string) string) {
	t.Helper()
	cases, err := os.ReadDir(root)
	if err != nil || len(cases) == 0 {
		t.Fatalf("no cases in %s: %v", root, err)
	}
	for _, c := range cases {
		if !c.IsDir() || c.Name() == base {
			continue
		}
		t.Run(c.Name(), func(t *testing.T) {
			dir := t.TempDir()
			for _, layer := range []string{base, c.Name()} {
				if err := copyOver(dir, os.DirFS(filepath.Join(root, layer))); err != nil && !errors.Is(err, fs.ErrNotExist) {
					t.Fatal(err)
				}
			}
			Compare(t, filepath.Join(root, c.Name(), "expected.txt"), run(t, dir))
		})
	}
}

// Compare fails the test unless a file holds a text.
func Compare(t *testing.T, file, got string) {
	t.Helper()
	got = strings.TrimRight(got, "\n") + "\n"
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("%s differs (-want +got); `go test -update` accepts it:\n%s", file, diff)
	}
}

func copyOver(dir string, layer fs.FS) error {
	return fs.WalkDir(layer, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(dir, name), 0o755)
		}
		data, err := fs.ReadFile(layer, name)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, name), data, 0o644)
	})
}
