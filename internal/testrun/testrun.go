// Package testrun runs a project's tests: their SQL in a throwaway PostgreSQL, and its changes through the real pipeline.
package testrun

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"walmap/internal/finding"
	"walmap/internal/project"
	"walmap/mapping/spec"
)

const (
	// testsPerServer is about how many tests take as long as starting another server.
	testsPerServer = 8
	mostServers    = 8
)

// Options choose the tests, and what becomes of those that fail.
type Options struct {
	Names  []string // files of tests/, or words of a test's name; none for all tests
	Update bool     // rewrite the expectations that differ
}

// Run gives a finding.List if no test can run: the project, a test file or a setup file is at fault.
func Run(ctx context.Context, p *project.Project, options Options) (*Report, error) {
	files, found := p.Tests()
	if err := append(found, p.Findings...).Err(); err != nil {
		return nil, err
	}
	report := &Report{Tests: choose(files, options.Names)}
	if len(report.Tests) == 0 {
		return nil, noTests(files)
	}
	if err := runAll(ctx, haltingOnErrors(p), report.Tests); err != nil {
		return nil, err
	}
	if !options.Update {
		return report, nil
	}
	for _, file := range files {
		err := update(p, file, report.Tests)
		if refused, ok := errors.AsType[finding.List](err); ok {
			report.Findings = append(report.Findings, refused...)
		} else if err != nil {
			return nil, err
		}
	}
	return report, nil
}

func noTests(files []*spec.TestFile) (found finding.List) {
	if len(files) > 0 {
		found.Add(finding.Place{File: "tests"}, "no-tests", "no test has such a file or name").
			Fix("give a file's path from the project's root, or words from a test's name")
	} else {
		found.Add(finding.Place{File: "tests"}, "no-tests", "this project has no tests").
			Fix("write one as tests/NAME.yaml: `walmap test --help` shows how")
	}
	return found
}

// haltingOnErrors makes every row error fail its test, where a dead letter would pass for no event at all.
func haltingOnErrors(p *project.Project) *project.Project {
	strict := *p
	strict.Mappings = nil
	for _, m := range p.Mappings {
		halting := *m
		halting.OnError.Value = spec.Halt
		strict.Mappings = append(strict.Mappings, &halting)
	}
	return &strict
}

// runAll gives each worker a server of its own, since slots and roles are common to a whole server.
func runAll(ctx context.Context, p *project.Project, results []*Result) error {
	queue := make(chan *Result, len(results))
	for _, result := range slices.SortedStableFunc(slices.Values(results), func(a, b *Result) int { return slices.Compare(a.setup, b.setup) }) {
		queue <- result
	}
	close(queue)
	group, ctx := errgroup.WithContext(ctx)
	// A test also waits a good deal, so there are more workers than cores.
	for range min(runtime.GOMAXPROCS(0)+1, mostServers, 1+len(results)/testsPerServer) {
		group.Go(func() error { return work(ctx, p, queue) })
	}
	return group.Wait()
}
