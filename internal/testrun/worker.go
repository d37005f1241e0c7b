package testrun

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"walmap/internal/fault"
	"walmap/internal/finding"
	"walmap/internal/project"
	"walmap/internal/sandbox"
)

// worker runs tests one after another, each in a copy of the database that its setup made.
type worker struct {
	project  *project.Project
	server   *sandbox.Server
	setup    []string
	template *sandbox.Database
	clean    sandbox.Mark // the server as setup left it
}

func work(ctx context.Context, p *project.Project, queue <-chan *Result) (err error) {
	w := &worker{project: p}
	if w.server, err = sandbox.Start(ctx, p.Dir); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.server.Close()) }()
	for result := range queue {
		if err := w.prepare(ctx, result.setup); err != nil {
			return err
		}
		if err := w.run(ctx, result); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) prepare(ctx context.Context, setup []string) error {
	if w.template != nil && slices.Equal(setup, w.setup) {
		return w.server.Restore(ctx, w.clean)
	}
	return w.server.Fresh(ctx, func(db *sandbox.Database) (err error) {
		for _, file := range setup {
			if err := db.Load(ctx, file); err != nil {
				return err
			}
		}
		w.setup, w.template = setup, db
		w.clean, err = w.server.Mark(ctx)
		return err
	})
}

func (w *worker) run(ctx context.Context, result *Result) error {
	db, err := w.template.Copy(ctx)
	if err != nil {
		return err
	}
	run, err := db.Run(ctx, w.project)
	if err != nil {
		return err
	}
	defer run.Close()
	if err := run.Pass(); err != nil {
		if _, unfit := errors.AsType[finding.List](err); unfit { // the same for every test, so it is said once
			return err
		}
		return result.breakOn(err, result.Place)
	}
	return play(ctx, db, run, result)
}

func play(ctx context.Context, db *sandbox.Database, run *sandbox.Run, result *Result) error {
	given, when := result.test.Given, result.test.When
	if given.Given() {
		if err := cmp.Or(db.Exec(ctx, given), run.Pass()); err != nil {
			return result.breakOn(err, given.At)
		}
	}
	if err := db.Exec(ctx, when); err != nil {
		return result.breakOn(err, when.At)
	}
	events, err := run.Events()
	if err != nil {
		return result.breakOn(err, when.At)
	}
	var list strings.Builder
	encoder := json.NewEncoder(&list)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(events)
	result.judge(gjson.Parse(list.String()).Array())
	return err
}

// breakOn passes on an error that is not the test's own.
func (r *Result) breakOn(err error, at finding.Place) error {
	if halt, ok := errors.AsType[*fault.Halt](err); ok {
		r.Findings.Add(at, string(halt.Kind), "%s", halt.Cause).Fixes = sandbox.Mendings(halt)
	} else if r.Findings, ok = errors.AsType[finding.List](err); !ok {
		return err
	}
	r.Status = Broken
	return nil
}
