package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"walmap/capture"
	"walmap/capture/change"
	"walmap/internal/fault"
	"walmap/internal/finding"
	"walmap/internal/project"
	"walmap/internal/publish"
	"walmap/mapping"
	"walmap/registry"
)

// Verdict is how a project stands to its tables.
type Verdict struct {
	Program  *mapping.Program
	Catalog  change.Catalog
	Findings finding.List
	// Outdated is set when the findings come only from DDL since the tables were last verified. The Program is then
	// for the tables as they were: it can publish what was logged before that DDL, and must then halt.
	Outdated *fault.Halt
}

// Err gives the findings that keep even the log's earlier changes from being published.
func (v *Verdict) Err() error {
	if v.Outdated != nil {
		return nil
	}
	return v.Findings.Err()
}

// Input gives a project's files to mapping.Check, with no tables.
func Input(p *project.Project) mapping.Input {
	return mapping.Input{Settings: p.Settings, Mappings: p.Mappings, Contracts: p.Contracts}
}

// Judge checks a project against its tables as they are, and as they were last verified, which may be nil.
func Judge(p *project.Project, verified, catalog change.Catalog, otherTables []change.TableName) *Verdict {
	input := Input(p)
	input.Catalog, input.Verified, input.OtherTables = catalog, verified, otherTables
	v := &Verdict{Catalog: catalog}
	v.Program, v.Findings = mapping.Check(input)
	if undeclared := mapping.Undeclared(input); undeclared != nil {
		line := func(f *finding.Finding) finding.Place { return finding.Place{File: f.File, Line: f.Line} }
		explained := map[finding.Place]bool{}
		for _, f := range undeclared {
			explained[line(f)] = true
		}
		v.Findings = append(slices.DeleteFunc(v.Findings, func(f *finding.Finding) bool { return explained[line(f)] }), undeclared...)
	}
	if v.Findings.Err() != nil && len(verified) > 0 && p.Findings.Err() == nil {
		input.Catalog = maps.Clone(catalog)
		maps.Copy(input.Catalog, verified)
		if program, found := mapping.Check(input); found.Err() == nil {
			v.Program, v.Outdated = program, outdated(v.Findings)
		}
	}
	v.Findings = append(v.Findings, p.Findings...)
	return v
}

func outdated(found finding.List) *fault.Halt {
	found = slices.DeleteFunc(slices.Clone(found), func(f *finding.Finding) bool { return f.Warning })
	return &fault.Halt{
		Kind:  fault.TableChanged,
		Cause: fmt.Sprintf("a table no longer fits its mapping:\n\n%v\n", found),
		Fixes: []string{"mend that and start again: the log still holds every change from here on"},
	}
}

// Judge checks the project against the live tables.
func (s *Servers) Judge(ctx context.Context) (*Verdict, error) {
	return JudgeTables(ctx, s.Project, s.Source, s.Book.Verified())
}

// JudgeTables is Judge for the tables as a database has them now.
func JudgeTables(ctx context.Context, p *project.Project, source *capture.Source, verified change.Catalog) (*Verdict, error) {
	names := mapping.TableNames(p.Mappings)
	catalog, err := source.Catalog(ctx, names)
	var others []change.TableName
	if err == nil && len(catalog) < len(names) {
		others, err = source.TableNames(ctx)
	}
	if err != nil {
		return nil, err
	}
	return Judge(p, verified, catalog, others), nil
}

// Check judges the files, the tables, the database's set-up, the topics and the registry, all at once.
func (s *Servers) Check(ctx context.Context) (*Verdict, error) {
	v, err := s.Judge(ctx)
	if err != nil {
		return nil, err
	}
	var setUp finding.List
	for _, check := range []func() (finding.List, error){
		func() (finding.List, error) { return s.Source.Check(ctx, v.Program.Needs()) },
		func() (finding.List, error) { return s.Cluster.CheckTopics(ctx, Topics(s.Project, v.Program)) },
		func() (finding.List, error) { return checkRegistry(ctx, s.Project, v.Program) },
	} {
		found, err := check()
		if err != nil && v.Err() == nil && setUp.Err() == nil {
			return nil, err
		}
		setUp = append(setUp, found...)
	}
	if setUp.Err() != nil {
		v.Outdated = nil
	}
	v.Findings = append(v.Findings, setUp...)
	return v, nil
}

func checkRegistry(ctx context.Context, p *project.Project, program *mapping.Program) (finding.List, error) {
	client, err := p.Registry()
	if err != nil {
		return nil, err
	}
	entries, found, err := client.Diff(ctx, program.Uses())
	if !p.Settings.Registry.Register {
		for _, f := range registry.Unregistered(entries) {
			f.Warning, found = true, append(found, f) // before a merge, this is as it should be
		}
	}
	return found, err
}

// Topics gives the topics that a program publishes to, with their settings.
func Topics(p *project.Project, program *mapping.Program) []publish.Topic {
	var topics []publish.Topic
	for _, topic := range program.Topics {
		topics = append(topics, publish.Topic{Name: topic.Name, State: topic.State, Topic: p.Settings.Topics[topic.Name]})
	}
	return topics
}
