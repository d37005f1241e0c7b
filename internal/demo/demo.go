// Package demo plays a day of business in the shop example, through the real pipeline on throwaway servers.
package demo

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"walmap/examples"
	"walmap/internal/project"
	"walmap/internal/sandbox"
	"walmap/mapping/spec"
)

// Step is some SQL and the events that it gave. The first has no SQL: its events are those of the first load.
type Step struct {
	Title  string          `json:"title"`
	SQL    string          `json:"sql,omitempty"`
	Events []sandbox.Event `json:"events"`
}

// Play shows each step as soon as its events are in Kafka.
func Play(ctx context.Context, show func(Step) error) (err error) {
	server, err := sandbox.Start(ctx, "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	return server.Fresh(ctx, func(db *sandbox.Database) error { return play(ctx, db, show) })
}

func play(ctx context.Context, db *sandbox.Database, show func(Step) error) error {
	shop := project.LoadFS(examples.Shop(), func(string) (string, bool) { return "", false })
	if err := db.Exec(ctx, spec.Text{Value: script("schema") + script("seed")}); err != nil {
		return err
	}
	run, err := db.Run(ctx, shop)
	if err != nil {
		return err
	}
	defer run.Close()
	for _, step := range steps() {
		if step.SQL != "" {
			if err := db.Exec(ctx, spec.Text{Value: step.SQL}); err != nil {
				return err
			}
		}
		if step.Events, err = run.Events(); err != nil {
			return err
		}
		if err := show(step); err != nil {
			return err
		}
	}
	return nil
}

// steps reads day.sql, where each paragraph is a comment and its SQL.
func steps() []Step {
	all := []Step{{Title: "walmap starts, and loads the one order that is already there onto the state topic."}}
	for paragraph := range strings.SplitSeq(script("day"), "\n\n") {
		comment, sql, _ := strings.Cut(strings.TrimSpace(paragraph), "\n")
		all = append(all, Step{Title: strings.TrimPrefix(comment, "-- "), SQL: sql})
	}
	return all
}

func script(name string) string {
	text, _ := fs.ReadFile(examples.Shop(), "db/"+name+".sql") // embedded, so it cannot fail
	return string(text)
}
