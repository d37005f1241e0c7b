// Package catalogue describes a project's events to those who consume them: as AsyncAPI, and as one HTML page. It reads
// only the project's files, so the same commit always gives the same catalogue.
package catalogue

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"walmap/internal/finding"
	"walmap/internal/preflight"
	"walmap/internal/project"
	"walmap/mapping"
	"walmap/mapping/spec"
	"walmap/schemas"
)

// Report says what Write did.
type Report struct {
	Files  []string `json:"files"`
	Events int      `json:"events"`
	Topics int      `json:"topics"`
}

type catalogue struct {
	Name   string
	Topics []*topic // by name
	Events []*event // by name
}

type topic struct {
	Name     string
	State    bool
	Events   []*event
	settings spec.Topic
}

// event is a contract that some rule publishes.
type event struct {
	*schemas.Contract
	Short    string // its name without the namespace
	Version  string // such as v2; empty if its name has none
	Versions []version
	Rules    []*rule
	Fields   []fieldRow
	Example  string // JSON
}

type version struct {
	Name, Label string
	Published   bool
}

type rule struct {
	*spec.Rule
	Table       string
	Subject     string
	KeyContract *schemas.Contract
	Lets        []spec.Entry
	Diagram     diagram
}

// Write puts asyncapi.yaml and index.html in a folder, which it makes if need be.
func Write(p *project.Project, folder string) (*Report, error) {
	c, err := describe(p)
	if err != nil {
		return nil, err
	}
	api, err := c.asyncAPI()
	if err != nil {
		return nil, err
	}
	page, err := c.page()
	if err != nil {
		return nil, err
	}
	report := &Report{Events: len(c.Events), Topics: len(c.Topics)}
	err = os.MkdirAll(folder, 0o755)
	for _, file := range []struct {
		name    string
		content []byte
	}{{"asyncapi.yaml", api}, {"index.html", page}} {
		if path := filepath.Join(folder, file.name); err == nil {
			report.Files, err = append(report.Files, path), os.WriteFile(path, file.content, 0o644)
		}
	}
	if err != nil {
		var found finding.List
		found.Add(finding.Place{}, "unwritable-file", "cannot write the catalogue: %v", err).Fix("give --out a folder that you can write to")
		return nil, found
	}
	return report, nil
}

func describe(p *project.Project) (*catalogue, error) {
	program, found := mapping.Check(preflight.Input(p))
	tests, inTests := p.Tests()
	if err := slices.Concat(p.Findings, found, inTests).Err(); err != nil {
		return nil, err
	}
	events, topics, checked := map[string]*event{}, map[string]*topic{}, program.Rules
	for _, m := range p.Mappings {
		names := newTracer(m)
		for _, written := range m.Rules {
			targets := names.rule(written)
			r := &rule{
				Rule: written, Table: m.Table.Name.String(), Subject: checked[0].Subject, KeyContract: checked[0].KeyContract,
				Lets: names.letsOf(m, written, targets), Diagram: draw(targets),
			}
			name, topicName := written.Contract.Value, written.Topic.Value
			checked = checked[1:]
			e := cmp.Or(events[name], &event{Contract: p.Contracts.Contract(name)})
			t := cmp.Or(topics[topicName], &topic{Name: topicName, State: written.Has(spec.State), settings: p.Settings.Topics[topicName]})
			if e.Rules = append(e.Rules, r); !slices.Contains(t.Events, e) {
				t.Events = append(t.Events, e)
			}
			events[name], topics[topicName] = e, t
		}
	}
	c := &catalogue{Name: p.Settings.Name, Events: byKey(events), Topics: byKey(topics)}
	families, expected := versions(p.Contracts, events), expectedValues(tests)
	for _, e := range c.Events {
		var family string
		family, e.Version = splitVersion(e.Name)
		e.Short, e.Versions, e.Fields = e.Record.Name(), families[family], fieldRows(e.Record)
		e.Example = example(e.Record, e.Rules[0].Fields, expected[e.Name])
	}
	return c, nil
}

func byKey[T any](all map[string]T) (sorted []T) {
	for _, key := range slices.Sorted(maps.Keys(all)) {
		sorted = append(sorted, all[key])
	}
	return sorted
}

var versionPart = regexp.MustCompile(`(?:^|\.)(v\d+)\.|(V\d+)$`)

// splitVersion takes the version out of shop.v2.Placed or shop.PlacedV2.
func splitVersion(name string) (family, version string) {
	match := versionPart.FindStringSubmatch(name)
	if match == nil {
		return name, ""
	}
	if match[1] != "" {
		return strings.TrimPrefix(strings.Replace(name, match[0], ".", 1), "."), match[1]
	}
	return strings.TrimSuffix(name, match[2]), strings.ToLower(match[2])
}

// versions groups contracts that differ only in their version, oldest first.
func versions(contracts *schemas.Set, published map[string]*event) map[string][]version {
	families := map[string][]version{}
	for _, name := range contracts.Names() {
		family, label := splitVersion(name)
		families[family] = append(families[family], version{name, cmp.Or(label, "v1"), published[name] != nil})
	}
	for _, family := range families {
		slices.SortStableFunc(family, func(a, b version) int { return cmp.Or(len(a.Label)-len(b.Label), cmp.Compare(a.Label, b.Label)) })
	}
	return families
}

// Summary says in words when the rule fires.
func (r *rule) Summary() string {
	if r.Has(spec.State) {
		return "The current state of each row of " + r.Table + ", and a tombstone once it is gone."
	}
	phrases := map[string]string{
		spec.Insert: "is inserted", spec.Update: "is updated", spec.Delete: "is deleted",
		spec.Becomes: "starts to meet the condition", spec.Snapshot: "is read by a load or a backfill",
	}
	var causes []string
	for _, word := range r.On {
		causes = append(causes, phrases[word.Value])
	}
	text := "When a row of " + r.Table + " " + causes[0]
	if last := len(causes) - 1; last > 0 {
		text = "When a row of " + r.Table + " " + strings.Join(causes[:last], ", ") + " or " + causes[last]
	}
	if r.Per.Value == spec.PerTransaction {
		text += ", once for its net change in a transaction"
	}
	return text + "."
}
