package testrun

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"walmap/internal/finding"
	"walmap/mapping/spec"
)

// Status is how a test ended.
type Status string

// Only a Failed test can be Updated.
const (
	Passed  Status = "passed"
	Updated Status = "updated"
	Failed  Status = "failed" // its events are not the expected ones
	Broken  Status = "broken" // its SQL failed, or walmap would have halted
)

// Result is one test's outcome.
type Result struct {
	finding.Place
	Name     string       `json:"name"`
	Status   Status       `json:"status"`
	Findings finding.List `json:"findings,omitempty"`

	test   *spec.Test
	setup  []string
	events []gjson.Result
}

// choose gives a Result to fill in for each test that one of the names picks, or for all if there are none.
func choose(files []*spec.TestFile, names []string) (results []*Result) {
	for _, file := range files {
		var setup []string
		for _, script := range file.Setup {
			setup = append(setup, script.Value)
		}
		for _, test := range file.Tests {
			picks := func(name string) bool {
				return path.Clean(name) == file.File || strings.Contains(test.Name.Value, name)
			}
			if len(names) == 0 || slices.ContainsFunc(names, picks) {
				results = append(results, &Result{Place: test.At, Name: test.Name.Value, test: test, setup: setup})
			}
		}
	}
	return results
}

func (r *Result) judge(events []gjson.Result) {
	r.events, r.Findings, r.Status = events, compare(r.test, events), Passed
	if len(r.Findings) > 0 {
		r.Status = Failed
	}
}

func (r *Result) differs() bool {
	return r.Status == Failed
}

// Report is the outcome of all tests, in file order.
type Report struct {
	Tests    []*Result    `json:"tests"`
	Findings finding.List `json:"findings,omitempty"` // about files that could not be updated
}

// OK tells whether every test passes now.
func (r *Report) OK() bool {
	return r.count(Failed)+r.count(Broken) == 0
}

func (r *Report) count(status Status) (n int) {
	for _, result := range r.Tests {
		if result.Status == status {
			n++
		}
	}
	return n
}

// String gives a line for each test, with what went wrong beneath it, and the totals.
func (r *Report) String() string {
	var b strings.Builder
	file := ""
	for _, result := range r.Tests {
		if result.File != file {
			file = result.File
			fmt.Fprintln(&b, file)
		}
		label := map[Status]string{Passed: "ok", Updated: "updated", Failed: "FAILED", Broken: "BROKEN"}[result.Status]
		fmt.Fprintf(&b, "  %-7s %s\n", label, result.Name)
		for _, f := range result.Findings {
			fmt.Fprintf(&b, "\n    %s\n", strings.ReplaceAll(f.String(), "\n", "\n    "))
		}
		if len(result.Findings) > 0 {
			b.WriteString("\n")
		}
	}
	if len(r.Findings) > 0 {
		fmt.Fprintf(&b, "\n%v\n", r.Findings)
	}
	return strings.TrimRight(b.String(), "\n") + "\n\n" + r.totals()
}

func (r *Report) totals() string {
	counts := []string{fmt.Sprintf("%d passed", r.count(Passed))}
	for _, status := range []Status{Updated, Failed, Broken} {
		if n := r.count(status); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	totals := strings.Join(counts, ", ")
	if r.count(Failed) > 0 && len(r.Findings) == 0 {
		totals += "\nIf the new events are right, `walmap test --update` makes them the expected ones."
	}
	return totals
}
