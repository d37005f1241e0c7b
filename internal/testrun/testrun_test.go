package testrun_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"walmap/examples"
	"walmap/internal/clitest"
	"walmap/internal/goldentest"
)

var logPosition = regexp.MustCompile(`\b[0-9A-F]+/[0-9A-F]+\b`)

func TestReports(t *testing.T) {
	goldentest.Run(t, "testdata", func(t *testing.T, dir string) string {
		output, code := clitest.Run(t, "-C", dir, "test")
		return fmt.Sprintf("%sexit %d", logPosition.ReplaceAllString(output, "…"), code)
	})
}

func TestUpdateAcceptsNewEventsAndNoRowError(t *testing.T) {
	dir := t.TempDir()
	for _, layer := range []string{"testdata/_base", "testdata/failures"} {
		if err := os.CopyFS(dir, os.DirFS(layer)); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct{ args, want string }{
		{"--update another row", `["updated","broken"]`},
		{"tests/a.yaml", `["passed","failed","broken","broken"]`},
	} {
		output, code := clitest.Run(t, append([]string{"-C", dir, "test", "--format=json"}, strings.Fields(step.args)...)...)

		if got := gjson.Get(output, "tests.#.status").Raw; got != step.want || code != 2 {
			t.Fatalf("test %s: exit %d\n%s", step.args, code, output)
		}
	}
	if text, _ := os.ReadFile(filepath.Join(dir, "tests/a.yaml")); !strings.Contains(string(text), "expect: [{key: 7}]") {
		t.Errorf("the test with a row error was rewritten:\n%s", text)
	}
}

func TestTheShopPassesItsOwnTests(t *testing.T) {
	if output := clitest.Succeed(t, "-C", "../../examples/shop", "test"); !strings.HasSuffix(output, "\n10 passed\n") {
		t.Errorf("got:\n%s", output)
	}
}

func BenchmarkAHundredTestsOfTheShop(b *testing.B) {
	dir := b.TempDir()
	err := os.CopyFS(dir, examples.Shop())
	for n := 1; n < 10 && err == nil; n++ {
		err = os.CopyFS(filepath.Join(dir, "tests", fmt.Sprint(n)), os.DirFS("../../examples/shop/tests"))
	}
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if output := clitest.Succeed(b, "-C", dir, "test"); !strings.HasSuffix(output, "\n100 passed\n") {
			b.Fatal(output)
		}
	}
}
