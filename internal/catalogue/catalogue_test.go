package catalogue

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"walmap/internal/finding"
	"walmap/internal/goldentest"
	"walmap/internal/project"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// written gives the text of asyncapi.yaml and of index.html.
func written(t *testing.T, dir string) (api, page string) {
	t.Helper()
	report, err := Write(project.Load(dir), filepath.Join(t.TempDir(), "new", "site"))
	must(t, err)
	var texts []string
	for _, file := range report.Files {
		text, err := os.ReadFile(file)
		must(t, err)
		texts = append(texts, string(text))
	}
	return texts[0], texts[1]
}

func TestEachEventHasItsVersionsFieldsExampleAndLineage(t *testing.T) {
	c, err := describe(project.Load("testdata/project"))
	must(t, err)

	var b strings.Builder
	for _, e := range c.Events {
		fmt.Fprintln(&b, "==", e.Name, e.Versions)
		for _, f := range e.Fields {
			fmt.Fprintln(&b, f.Parent+f.Name+":", f.Type, f.Symbols)
		}
		fmt.Fprintln(&b, e.Example)
		for _, r := range e.Rules {
			fmt.Fprintln(&b, r.Summary(), r.Subject)
			for _, let := range r.Lets {
				fmt.Fprintln(&b, "  let", let.Name.Value)
			}
			for _, c := range r.Diagram.Curves {
				heading := c.From
				for !r.Diagram.Left[heading].Heading {
					heading--
				}
				source := r.Diagram.Left[heading]
				fmt.Fprintf(&b, "  %s <- %s[%s] %s\n", r.Diagram.Right[c.To].Name, source.Name, source.Detail, r.Diagram.Left[c.From].Name)
			}
		}
	}
	goldentest.Compare(t, "testdata/events.txt", b.String())
}

func TestTheFilesKeepTextAsTextAndHoldNoSecret(t *testing.T) {
	api, page := written(t, "testdata/project")

	goldentest.Compare(t, "testdata/asyncapi.yaml", api)
	if strings.Contains(page, "<img") || strings.Count(page, "</script>") != 1 || strings.Contains(page, "hunter2") {
		t.Errorf("the page has markup or a password from the project:\n%s", page)
	}
}

func small(contracts string) *project.Project {
	return project.LoadFS(fstest.MapFS{
		"walmap.yaml":     {Data: []byte("version: 1\nname: a\n")},
		"mappings/a.yaml": {Data: []byte("{table: a, topic: a, key: row.id, events: [{contract: T0, on: insert}]}")},
		"schemas/a.avsc":  {Data: []byte(contracts)},
	}, os.LookupEnv)
}

func TestTypesThatDoubleAtEachLevelAreCutShort(t *testing.T) {
	const twice = `{"type": "record", "name": "T%d", "fields": [
		{"name": "a", "type": ["null", "T%d"], "default": null}, {"name": "b", "type": ["null", "T%[2]d"], "default": null}]}, `
	var contracts strings.Builder
	for i := range 40 {
		fmt.Fprintf(&contracts, twice, i, i+1)
	}

	c, err := describe(small("[" + contracts.String() + `{"type": "record", "name": "T40", "fields": []}]`))

	must(t, err)
	if e := c.Events[0]; len(e.Fields) > mostFields+2 || !strings.HasPrefix(e.Example, "{") {
		t.Errorf("got %d fields and the example %.50q", len(e.Fields), e.Example)
	}
}

func TestAFaultyProjectWritesNothing(t *testing.T) {
	site := filepath.Join(t.TempDir(), "site")

	_, err := Write(small("{"), site)

	found, _ := errors.AsType[finding.List](err)
	if _, missing := os.Stat(site); !strings.Contains(found.Error(), "a.avsc") || missing == nil {
		t.Errorf("got %v", err)
	}
}
