package expr

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheManualsExamplesGiveTheirResults(t *testing.T) {
	f := manualFixture(t)
	for _, row := range manualRows(t, "Result") {
		f.expect(t, f.scope(), map[string]string{row[len(row)-2]: row[len(row)-1]})
	}
}

// functionExamples gives the manual's example for each function that it lists.
func functionExamples(t testing.TB) map[string]string {
	t.Helper()
	examples := map[string]string{}
	for _, row := range manualRows(t, `Gives \| Example \| Result`) {
		name, _, _ := strings.Cut(row[0], "(")
		examples[name] = row[2]
	}
	return examples
}

func TestTheManualListsEveryFunction(t *testing.T) {
	listed := slices.Sorted(maps.Keys(functionExamples(t)))
	if diff := cmp.Diff(slices.Sorted(maps.Keys(functions)), listed); diff != "" {
		t.Error(diff)
	}
}
