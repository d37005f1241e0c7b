package demo_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"walmap/internal/clitest"
	"walmap/internal/goldentest"
)

func TestTheDemoShowsItsEventsAndLeavesNothingBehind(t *testing.T) {
	scratch, err := os.MkdirTemp("/tmp", "walmap-demo-test-") //nolint:usetesting // t.TempDir is closed to PostgreSQL's user
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	if err := os.Chmod(scratch, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", scratch)

	goldentest.Compare(t, "testdata/demo.txt", clitest.Succeed(t, "demo"))

	if left, err := os.ReadDir(scratch); len(left) > 0 || err != nil {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestTheDemoInJSONIsAStepALine(t *testing.T) {
	steps := strings.Split(strings.TrimSpace(clitest.Succeed(t, "demo", "--format=json")), "\n")

	if total := gjson.Get(steps[1], "events.0.value.total").Str; len(steps) != 8 || total != "64.90" {
		t.Errorf("got:\n%s", strings.Join(steps, "\n"))
	}
}
