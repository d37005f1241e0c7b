package cli

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"walmap/internal/finding"
	"walmap/internal/preflight"
	"walmap/mapping"
	"walmap/mapping/spec"
	"walmap/registry"
)

func (a *app) registryCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:     "registry",
		GroupID: authoring,
		Short:   "Compare contracts with the schema registry, or register them",
		Example: "  walmap registry diff\n  walmap registry push",
	}, a.registryDiffCommand(), a.registryPushCommand())
}

func (a *app) registryDiffCommand() *cobra.Command {
	return a.withFormat(&cobra.Command{
		Use:   "diff",
		Short: "Show how the contracts differ from the registry",
		Long: `Shows for each subject whether its contract is registered, new, changed or breaking. A break exits 2.
It writes nothing, and needs neither PostgreSQL nor Kafka.`,
		Example: "  walmap registry diff --format json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			client, uses, err := a.registryUses()
			if err != nil {
				return err
			}
			entries, found, err := client.Diff(command.Context(), uses)
			if err != nil {
				return err
			}
			return a.reportSubjects(entries, found)
		},
	})
}

func (a *app) registryPushCommand() *cobra.Command {
	return a.withFormat(&cobra.Command{
		Use:   "push",
		Short: "Register the contracts that the rules use",
		Long: `Sets each subject's compatibility level, and registers each contract that is new or changed. If any contract has
a break, it registers none and exits 2. It needs neither PostgreSQL nor Kafka.`,
		Example: "  walmap registry push -C examples/shop",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			client, uses, err := a.registryUses()
			if err != nil {
				return err
			}
			entries, err := client.Push(command.Context(), uses)
			found, refused := errors.AsType[finding.List](err)
			if err != nil && !refused {
				return err
			}
			return a.reportSubjects(entries, found)
		},
	})
}

func (a *app) registryUses() (*registry.Client, []registry.Use, error) {
	p := a.load(spec.Registry)
	program, found := mapping.Check(preflight.Input(p))
	if err := append(p.Findings, found...).Err(); err != nil {
		return nil, nil, err
	}
	client, err := p.Registry()
	return client, program.Uses(), err
}

func (a *app) reportSubjects(entries []*registry.Entry, found finding.List) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SUBJECT\tCONTRACT\tSTATE")
	for _, entry := range entries {
		fmt.Fprintf(table, "%s\t%s\t%s\n", entry.Subject, entry.Contract, entry.Summary())
	}
	if err := table.Flush(); err != nil {
		return err
	}
	document := map[string]any{"subjects": append([]*registry.Entry{}, entries...), "findings": found.Sorted()}
	if err := a.report(document, strings.TrimSpace(text.String()+"\n"+found.Error())); err != nil || found.Err() == nil {
		return err
	}
	return exitCode(exitFindings)
}
