package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"walmap/internal/against"
	"walmap/internal/finding"
	"walmap/internal/migration"
	"walmap/internal/preflight"
	"walmap/internal/project"
)

func (a *app) checkCommand() *cobra.Command {
	var ref string
	var files []string
	command := &cobra.Command{
		Use:     "check",
		GroupID: authoring,
		Short:   "Find what is wrong in the files, the database's set-up, the topics and the registry",
		Long: `Checks the project's files against each other, the tables, the database's set-up, the topics and the registry, and
writes to none of them. It gives all findings at once, each with its place and its fix. Warnings alone exit 0.

With --sql it needs no servers: it runs a schema dump, and then each migration, in a throwaway PostgreSQL. Whatever the
migrations do that would halt walmap or make the application's statements fail is a finding too.`,
		Example: "  walmap check\n  walmap check --against origin/main\n  walmap check --sql db/schema.sql --sql db/migrations/0042.sql",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			p, found, err := a.checkTables(command.Context(), files)
			if err != nil {
				return err
			}
			_, inTests := p.Tests()
			found = append(found, inTests...)
			if command.Flags().Changed("against") {
				found = append(found, against.Check(command.Context(), p, ref)...)
			}
			a.annotate(found)
			return a.reportFindings(found)
		},
	}
	command.Flags().StringVar(&ref, "against", "", "also find the contract breaks since this git `commit`")
	command.Flags().StringArrayVar(&files, "sql", nil, "check against this SQL `file`, from the project's root, instead of servers; repeatable")
	return a.withFormat(command)
}

func (a *app) checkTables(ctx context.Context, files []string) (p *project.Project, found finding.List, err error) {
	if len(files) > 0 {
		p = a.load(0)
		found, err = migration.Check(ctx, p, files)
	} else {
		p = a.load(everything)
		found, err = checkLive(ctx, p)
	}
	return p, found, err
}

func checkLive(ctx context.Context, p *project.Project) (finding.List, error) {
	servers, err := preflight.Connect(ctx, p)
	if err == nil {
		defer servers.Close()
		var verdict *preflight.Verdict
		if verdict, err = servers.Check(ctx); err == nil {
			return verdict.Findings, nil
		}
	}
	if found, ok := errors.AsType[finding.List](err); ok {
		return found, nil
	}
	return nil, err
}

func (a *app) reportFindings(found finding.List) error {
	found = found.Sorted()
	warnings := 0
	for _, f := range found {
		if f.Warning {
			warnings++
		}
	}
	text := "No findings."
	if len(found) > 0 {
		text = fmt.Sprintf("%v\n\n%s, %s.", found, count(len(found)-warnings, "error"), count(warnings, "warning"))
	}
	if err := a.report(map[string]any{"findings": found}, text); err != nil || found.Err() == nil {
		return err
	}
	return exitCode(exitFindings)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
