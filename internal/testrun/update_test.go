package testrun

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"walmap/internal/project"
	"walmap/mapping/spec"
)

const (
	placed  = `{"topic":"orders","contract":"Placed","key":"7","value":{"id":7,"total":"19.99","lines":[{"n":1},{"n":2}],"gift":false,"memo":null}}`
	shipped = `{"topic":"orders","contract":"Shipped","key":"7","value":{"id":7}}`
)

// judged reads a test file, and judges each test against the same events.
func judged(t rapid.TB, text string, events ...string) (*spec.TestFile, []*Result) {
	t.Helper()
	file, found := spec.ReadTestFile("t.yaml", strings.TrimPrefix(text, byteOrderMark))
	if len(found) > 0 {
		t.Fatal(found)
	}
	var results []*Result
	for _, test := range file.Tests {
		result := &Result{Name: test.Name.Value, test: test}
		result.judge(gjson.Parse("[" + strings.Join(events, ",") + "]").Array())
		results = append(results, result)
	}
	return file, results
}

func TestDifferences(t *testing.T) {
	for expect, want := range map[string][]string{
		`[{contract: Placed, key: 7, value: {id: 7.0, total: 19.99, gift: false, memo: ~, lines: [{}, {n: 2}]}}, {topic: orders}]`: nil,

		`[{value: {total: "19.990"}}, {}]`:          {`event 1: value.total is "19.99", not "19.990"`},
		`[{value: {memo: "null"}}, {value: null}]`:  {`event 1: value.memo is null, not "null"`, `event 2: value is {"id":7}, not null`},
		`[{value: {lines: [{n: 1}, {n: 3}]}}, {}]`:  {`event 1: value.lines[1].n is 2, not 3`},
		`[{value: {lines: [{n: 1}]}}, {}]`:          {`event 1: value.lines is [{"n":1},{"n":2}], not [{n: 1}]`},
		`[{value: {totl: 1}}, {}]`:                  {`event 1: there is no value.totl`},
		`[{contract: Shipped}]`:                     {`event 1 was not expected: Placed, key "7"`},
		`[{key: 8}, {key: 7}, {key: 7}]`:            {`this event did not come here: {key: 8}`},
		`[{contract: Shipped}, {contract: Placed}]`: {`event 1 was not expected: Placed, key "7"`, `this event did not come here: {contract: Placed}`},
	} {
		_, results := judged(t, "tests: [{name: a, when: b, expect: "+expect+"}]", placed, shipped)

		var got []string
		for _, f := range results[0].Findings {
			line, _, _ := strings.Cut(f.Message, "\n")
			got = append(got, line)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", expect, diff)
		}
	}
}

func updated(t *testing.T, text string, events ...string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "t.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	file, results := judged(t, text, events...)
	err := update(&project.Project{Dir: dir, FS: os.DirFS(dir)}, file, results)
	after, _ := os.ReadFile(path)
	return string(after), err
}

func TestUpdateChangesOnlyWhatDiffers(t *testing.T) {
	const before = `# About the file.
setup:   [a.sql]

tests:
  - name: stale
    when: |
      SELECT  1;
    # Above.
    expect:   # Beside.
      # The first.
      - contract: Placed
        value: {total: "18.88", gone: 1} # Money.
      - contract: Refunded
      # Below.

  # About the next.
  - name:  right
    when:  x
    expect: [ {contract: Placed},   {} ]
  - expect: [] # Empty.
    name: first key
    when: x
  - name: none
    when: x
`
	const added = `      - contract: Placed
        key: "7"
        value: {id: 7, total: "19.99", lines: [{n: 1}, {n: 2}], gift: false, memo: null}
      - contract: Shipped
        key: "7"
        value: {id: 7}
`
	want := strings.NewReplacer(
		"expect:   #", "expect: #",
		`"18.88", gone: 1`, `"19.99"`,
		"Refunded\n", "Shipped\n        key: \"7\"\n        value: {id: 7}\n",
		"[] # Empty.\n", "# Empty.\n"+added,
	).Replace(before) + "    expect:\n" + added

	for name, saved := range map[string]func(string) string{
		"plain":   func(s string) string { return s },
		"Windows": func(s string) string { return byteOrderMark + strings.ReplaceAll(s, "\n", "\r\n") },
	} {
		got, err := updated(t, saved(before), placed, shipped)

		if diff := cmp.Diff(saved(want), got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestUpdateRewritesAFileInFlowStyle(t *testing.T) {
	got, err := updated(t, "# Kept.\ntests: [{name: a, when: b, expect: [{key: 8}]}]", shipped)

	if want := "# Kept.\ntests: [{name: a, when: b, expect: [{key: \"7\"}]}]\n"; got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestUpdateLeavesAFileAloneRatherThanBreakIt(t *testing.T) {
	const text = "tests:\n- name: a\n  when: b\n  expect: [{contract: Gone, key: &key 7}]\n- {name: c, when: d, expect: [{key: *key}]}\n"

	if got, err := updated(t, text, shipped); got != text || err == nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAnUpdatedTestPassesWhateverItsValues(t *testing.T) {
	words := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"null", "true", "~", "a #b", "010", "<<", "a: b", "", "N"}))
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.MapOf(words, rapid.SliceOf(rapid.OneOf(words.AsAny(), rapid.Float64().AsAny(), rapid.Int64().AsAny())))
		event, _ := json.Marshal(map[string]any{"contract": "C", "key": words.Draw(t, "key"), "value": value.Draw(t, "value")})
		const text = "tests:\n- name: a\n  when: b\n"
		_, results := judged(t, text, string(event))

		edited, err := rewrite(text, results)

		if err != nil || !holds("t.yaml", edited, results) {
			_, found := spec.ReadTestFile("t.yaml", edited)
			t.Fatalf("%v\n%s\n%v", err, edited, found)
		}
	})
}
