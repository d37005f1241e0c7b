package draft

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"walmap/capture/change"
	"walmap/internal/finding"
	"walmap/internal/preflight"
	"walmap/internal/project"
	"walmap/mapping"
)

const codeUntyped = "untyped-field"

// Report says what Write did.
type Report struct {
	Contract string       `json:"contract"`
	Files    []string     `json:"files"`  // written
	Added    []string     `json:"fields"` // each as RECORD.FIELD
	Warnings finding.List `json:"findings"`
}

func (r *Report) String() string {
	if len(r.Files) == 0 {
		return r.Contract + " already has every field that its rules fill."
	}
	return strings.TrimSpace(fmt.Sprintf("Wrote %s, adding:\n  %s\nReview the types, add docs, and run `walmap check`.\n\n%s",
		strings.Join(r.Files, " and "), strings.Join(r.Added, "\n  "), r.Warnings.Error()))
}

// Write drafts a contract against the project's database, and saves it. After a finding nothing is written.
func Write(ctx context.Context, p *project.Project, name string) (*Report, error) {
	if err := append(unused(p, name), p.Findings...).Err(); err != nil {
		return nil, err
	}
	source, err := preflight.ConnectSource(ctx, p)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	catalog, err := source.Catalog(ctx, mapping.TableNames(p.Mappings))
	if err != nil {
		return nil, err
	}
	drafted, err := fromRules(p, catalog, name)
	if err != nil {
		return nil, err
	}
	changed, err := drafted.extended(p.FS)
	if err != nil {
		return nil, err
	}
	report := &Report{Contract: name, Files: []string{}, Added: append([]string{}, drafted.Added...), Warnings: drafted.Findings.Sorted()}
	if drafted.New != "" {
		if err := p.Create(map[string]string{File(name): drafted.New}); err != nil {
			return nil, err
		}
		report.Files = append(report.Files, File(name))
	}
	for _, file := range slices.Sorted(maps.Keys(changed)) {
		if err := p.Replace(file, changed[file]); err != nil {
			return nil, err
		}
		report.Files = append(report.Files, file)
	}
	return report, nil
}

// unused reports a contract that no rule names.
func unused(p *project.Project, name string) (found finding.List) {
	names := map[string]bool{}
	for _, m := range p.Mappings {
		for _, rule := range m.Rules {
			names[rule.Contract.Value], names[rule.Key.Contract.Value] = true, true
		}
	}
	if delete(names, ""); !names[name] && p.Findings.Err() == nil {
		found.Add(finding.Place{}, "unknown-contract", "no rule has the contract %s, and a draft is made from a rule's fields", name).
			Suggest(name, slices.Collect(maps.Keys(names)))
	}
	return found
}

func fromRules(p *project.Project, catalog change.Catalog, name string) (*Draft, error) {
	program, found := mapping.Check(mapping.Input{Settings: p.Settings, Mappings: p.Mappings, Contracts: p.Contracts, Catalog: catalog})
	in, rules := Input{Contracts: p.Contracts, Catalog: catalog}, program.Rules
	for _, m := range p.Mappings {
		for _, written := range m.Rules {
			if written.Contract.Value == name {
				in.Rules = append(in.Rules, rules[0].Fields)
			}
			if written.Key.Contract.Value == name {
				in.Rules = append(in.Rules, rules[0].KeyFields)
			}
			rules = rules[1:]
		}
	}
	drafted := Contract(name, "", in)
	if slices.ContainsFunc(drafted.Findings, func(f *finding.Finding) bool { return f.Code == codeUntyped }) {
		if causes := Unmended(found); causes.Err() != nil {
			return nil, causes
		}
	}
	return drafted, drafted.Findings.Err()
}

// Unmended gives the findings of mapping.Check that drafting contracts would not mend.
func Unmended(found finding.List) finding.List {
	return slices.DeleteFunc(slices.Clone(found), func(f *finding.Finding) bool {
		return f.Warning || f.Code == "unknown-contract" || f.Code == "unknown-field"
	})
}
