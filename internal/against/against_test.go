package against_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"walmap/internal/against"
	"walmap/internal/project"
)

type repository struct {
	*testing.T
	dir string
}

func (r repository) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r repository) path(name string) string {
	name = filepath.Join(r.dir, name)
	r.must(os.MkdirAll(filepath.Dir(name), 0o755))
	return name
}

func (r repository) record(file, name, kind string) {
	text := `{"type": "record", "name": "` + name + `", "fields": [{"name": "f", "type": "` + kind + `"}]}`
	r.must(os.WriteFile(r.path(file), []byte(text), 0o644))
}

func (r repository) commit() {
	for _, step := range [][]string{{"init", "-q"}, {"add", "-A"}, {"commit", "-qm", "Publish"}} {
		git := exec.Command("git", append([]string{"-c", "user.name=A", "-c", "user.email=a@example.invalid"}, step...)...)
		git.Dir, git.Env = r.dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
		if out, err := git.CombinedOutput(); err != nil {
			r.Fatalf("%v: %s", err, out)
		}
	}
}

func (r repository) expect(folder, ref, want string) {
	r.Helper()
	var got []string
	for _, f := range against.Check(r.Context(), project.Load(r.path(folder)), ref).Sorted() {
		line := f.Place.String() + " " + f.Code
		if f.Warning {
			line += " (warning)"
		}
		got = append(got, strings.TrimSpace(line))
	}
	if strings.Join(got, "\n") != want {
		r.Errorf("against %s, got:\n%s", ref, strings.Join(got, "\n"))
	}
}

func TestBreaksAndDeletionsAreFoundInASubfolder(t *testing.T) {
	r := repository{t, t.TempDir()}
	const home = "teams/Équipe [a]"
	r.record(home+"/schemas/a.avsc", "A", "Shared")
	r.record(home+"/schemas/moves.avsc", "B", "Shared")
	r.record(home+"/schemas/gone.avsc", "C", "int")
	r.record("common/shared.avsc", "Shared", "int")
	r.must(os.Symlink("../../../common", r.path(home+"/schemas/common")))
	r.must(os.Symlink(".", r.path("common/loop")))
	r.commit()
	r.expect(home, "HEAD", "")

	r.must(os.Rename(r.path(home+"/schemas/moves.avsc"), r.path(home+"/schemas/für alle/b.avsc")))
	r.must(os.Remove(r.path(home + "/schemas/gone.avsc")))
	r.record("common/shared.avsc", "Shared", "long")
	t.Setenv("GIT_DIR", r.path(".git")) // as in a hook

	r.expect(home, "HEAD", "schemas/common/shared.avsc:1:58 type-changed\nschemas/gone.avsc contract-deleted (warning)")
}

func TestAnUnchangedContractHasNoBreak(t *testing.T) {
	r := repository{t, t.TempDir()}
	const text = `{"type": "record", "name": "A", "fields": [{"name": "f", "type": "int"}, {"name": "g", "aliases": ["f"], "type": "int"}]}`
	r.must(os.WriteFile(r.path("schemas/a.avsc"), []byte(text), 0o644))
	r.commit()

	r.expect(".", "HEAD", "")
}

func TestWhatCannotBeComparedIsAWarning(t *testing.T) {
	r := repository{t, t.TempDir()}
	r.record("schemas/a.avsc", "A", "lnog")
	r.must(os.Symlink(t.TempDir(), r.path("schemas/outside")))
	r.commit()
	r.record("schemas/a.avsc", "A", "long")
	r.record("new/schemas/a.avsc", "A", "long")

	r.expect(".", "HEAD", "schemas/a.avsc not-compared (warning)\nschemas/outside not-compared (warning)")
	r.expect("new", "HEAD", "schemas not-compared (warning)")
}

func TestARefIsOnlyEverTheNameOfOneCommit(t *testing.T) {
	r := repository{t, t.TempDir()}
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(r.dir))
	r.record("schemas/a.avsc", "A", "long")
	r.expect(".", "HEAD", "no-repository")
	r.commit()

	for _, ref := range []string{"nowhere", "--all", "^HEAD", "HEAD..HEAD", "HEAD:schemas", ""} {
		r.expect(".", ref, "unknown-ref")
	}
}
