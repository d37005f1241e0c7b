package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"walmap/internal/cli"
	"walmap/internal/pgtest"
	"walmap/internal/throwaway"
)

func TestDraftedFilesPassTheirOwnTestsAndCanBeExtendedAndDocumented(t *testing.T) {
	db, dir := pgtest.Server(t, throwaway.PostgresOptions{}), filepath.Join(t.TempDir(), "desk")
	for _, kind := range []string{"types", "names"} {
		script, err := os.ReadFile("../scaffold/testdata/" + kind + "/schema.sql")
		if err != nil {
			t.Fatal(err)
		}
		db.Exec(string(script))
	}
	t.Setenv("DATABASE_URL", db.URL)
	expect := func(path, want string, args ...string) {
		t.Helper()
		var out, messages strings.Builder
		exit := cli.Execute(t.Context(), append(args, "-C", dir, "--format", "json"), nil, &out, &messages)
		if exit != 0 || !gjson.Valid(out.String()) || gjson.Get(out.String(), path).Raw != want {
			t.Fatalf("%v: want %s at %s, got exit %d:\n%s%s", args, want, path, exit, &out, &messages)
		}
	}

	expect("tables.0.topic", `"desk.sample"`, "init", "sample")
	expect("tables.#.existed", "[true]", "init", "sample", `"Back Office"."Order's Lines"`)
	expect("tests.#.status", `["passed","passed"]`, "test")

	file := filepath.Join(dir, "mappings", "sample.yaml")
	text, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, append(text, "      large: row.a > 9\n"...), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	expect("fields", `["desk.v1.SampleChanged.large"]`, "contract", "draft", "desk.v1.SampleChanged")
	expect("events", "2", "docs", "--out", "site")
}
