// Package migration checks a project against SQL files: a schema dump, and then the migrations that are to follow it.
package migration

import (
	"context"
	"errors"
	"slices"

	"walmap/capture"
	"walmap/internal/finding"
	"walmap/internal/preflight"
	"walmap/internal/project"
	"walmap/internal/sandbox"
)

// Check runs the files in a throwaway PostgreSQL. It finds all that is wrong in the project once they have run, and
// whatever the files after the first do that would halt a running pipeline or make the application's statements fail.
func Check(ctx context.Context, p *project.Project, files []string) (found finding.List, err error) {
	if preflight.SettingsFindings(p).Err() != nil {
		return preflight.Judge(p, nil, nil, nil).Findings, nil
	}
	server, err := sandbox.Start(ctx, p.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, server.Close()) }()

	var wroteRows bool
	err = server.Fresh(ctx, func(db *sandbox.Database) (err error) {
		found, wroteRows, err = judge(ctx, p, db, files)
		return err
	})
	if err == nil && wroteRows && found.Err() == nil {
		err = server.Fresh(ctx, func(db *sandbox.Database) error { return rehearse(ctx, p, db, files) })
	}
	if failed, ok := errors.AsType[finding.List](err); ok {
		return slices.Concat(found, failed, p.Findings), nil
	}
	return found, err
}

// judge also tells whether the migrations write to tables in use.
func judge(ctx context.Context, p *project.Project, db *sandbox.Database, files []string) (found finding.List, wroteRows bool, err error) {
	if err := db.Load(ctx, files[0]); err != nil {
		return nil, false, err
	}
	source, err := capture.Connect(ctx, capture.Config{URL: db.URL(), Name: p.Settings.Name})
	if err != nil {
		return nil, false, err
	}
	defer source.Close()
	verdict, err := preflight.JudgeTables(ctx, p, source, nil)
	if err != nil {
		return nil, false, err
	}
	w := &watcher{project: p, source: source}
	if dump := verdict; len(files) > 1 {
		if err := w.watch(ctx, db, dump, files[1:]); err != nil {
			return nil, false, err
		}
		if verdict, err = preflight.JudgeTables(ctx, p, source, dump.Catalog); err != nil {
			return nil, false, err
		}
		if verdict.Findings.Err() == nil {
			found = append(readTooEarly(dump.Findings), w.between...)
		}
	}
	setUp, err := source.Check(ctx, verdict.Program.Needs())
	return slices.Concat(found, verdict.Findings, setUp, w.findings(verdict.Program)), w.wroteRows, err
}

// readTooEarly warns of the columns that only the migrations bring, given what is wrong before them.
func readTooEarly(before finding.List) (found finding.List) {
	for _, f := range before {
		if f.Code == "unknown-column" {
			found.Warn(f.Place, "column-comes-later", "until it is migrated, %s: changes logged by then would halt these mappings", f.Message).
				Fix("declare it in `columns`, with `was` if it is renamed or `default` if it is new").
				Fix("deploy these mappings only once walmap has caught up with the migration")
		}
	}
	return found
}
