package migration_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"walmap/internal/clitest"
	"walmap/internal/goldentest"
)

// varying is what differs between machines and runs: PostgreSQL's version, and a change's position.
var varying = regexp.MustCompile(`machine's [\d.]+|\b[0-9A-F]+/[0-9A-F]+\b`)

func TestMigrations(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "")
	goldentest.Run(t, "testdata", func(t *testing.T, dir string) string {
		output, code := clitest.Run(t, "-C", dir, "check", "--sql", "dump.sql", "--sql", "migration.sql")
		return fmt.Sprintf("%sexit %d", varying.ReplaceAllString(output, "…"), code)
	})
}

func TestFindingsAreAnnotationsOnGitHub(t *testing.T) {
	workspace, _ := filepath.Abs(".")
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_WORKSPACE", workspace)

	output, _ := clitest.Run(t, "-C", "testdata/_base", "check", "--sql", "dump.sql", "--sql", "../renamed-column/migration.sql")

	first, _, _ := strings.Cut(output, "\n")
	if !regexp.MustCompile(`^::error file=testdata/_base/mappings/ord.yaml,line=8,col=\d+,title=[a-z-]+::.*cents.*%0A  fix: `).MatchString(first) {
		t.Errorf("got:\n%s", output)
	}
}

func TestTheShopFitsItsSchemaAndItsDayOfBusiness(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "")

	output := clitest.Succeed(t, "-C", "../../examples/shop", "check", "--sql", "db/schema.sql", "--sql", "db/seed.sql", "--sql", "db/day.sql")

	if output != "No findings.\n" {
		t.Errorf("got:\n%s", output)
	}
}

func TestWhatOneFileBreaksAndTheNextMendsIsAFinding(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "")
	mend := filepath.Join(t.TempDir(), "mend.sql")
	clitest.Must(t, os.WriteFile(mend, []byte("ALTER TABLE pay ADD PRIMARY KEY (id);"), 0o600))

	clitest.Open(t, "testdata/_base").Expect(2, "check --sql dump.sql --sql ../lost-identity/migration.sql --sql "+mend,
		"between ../lost-identity/migration.sql and the next file", "has no replica identity")
}
