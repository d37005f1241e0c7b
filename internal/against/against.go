// Package against finds the contract breaks that a project has gained since a git commit.
package against

import (
	"context"
	"slices"

	"walmap/internal/finding"
	"walmap/internal/project"
	"walmap/schemas"
)

// Check compares a project's contracts with those at a git ref, at the project's compatibility level.
func Check(ctx context.Context, p *project.Project, ref string) finding.List {
	files, found := filesAt(ctx, p.Dir, ref)
	if found.Err() != nil {
		return found
	}
	earlier, faults := schemas.Load(files)
	for _, f := range faults {
		if !f.Warning {
			found.Warn(finding.Place{File: f.File}, "not-compared", "this file had a fault at %s, so not all of it is compared: %s", ref, f.Message)
		}
	}
	if len(files) == 0 && len(found) == 0 {
		found.Warn(finding.Place{File: schemas.Folder}, "not-compared", "this folder held no contracts at %s", ref)
	}
	return append(found, compare(p, earlier, ref)...)
}

func compare(p *project.Project, earlier *schemas.Set, ref string) (found finding.List) {
	type change struct {
		place    finding.Place
		rule     schemas.Rule
		old, new string
		field    string
	}
	reported := map[change]bool{} // a shared type's break counts once, not once for each contract that uses it
	for _, old := range published(p, earlier) {
		now := p.Contracts.Contract(old.Name)
		if now == nil {
			if !p.Contracts.Broken(old.Name) {
				found.Warn(finding.Place{File: old.Place.File}, "contract-deleted", "%s was a contract at %s, and is gone", old.Name, ref).
					Fix("make sure that no consumer still waits for it")
			}
			continue
		}
		if now.JSON() == old.JSON() { // as in a registry, it is not judged against itself, which an alias could fail
			continue
		}
		for _, b := range schemas.Compare(old, now, schemas.Level(p.Settings.Registry.Compatibility)) {
			if key := (change{b.Place, b.Rule, b.Old, b.New, b.Field()}); !reported[key] {
				reported[key] = true
				b.Report(&found, old.Name, "its version at "+ref)
			}
		}
	}
	return found
}

// published gives the earlier contracts that consumers may know, those that rules use now first.
func published(p *project.Project, earlier *schemas.Set) []*schemas.Contract {
	var contracts []*schemas.Contract
	for _, m := range p.Mappings {
		for _, rule := range m.Rules {
			contracts = append(contracts, earlier.Contract(rule.Contract.Value), earlier.Contract(rule.Key.Contract.Value))
		}
	}
	seen := map[*schemas.Contract]bool{nil: true}
	return slices.DeleteFunc(append(contracts, earlier.Declared()...), func(c *schemas.Contract) bool {
		repeated := seen[c]
		seen[c] = true
		return repeated
	})
}
