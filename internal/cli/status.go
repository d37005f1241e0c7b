package cli

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"walmap/internal/finding"
	"walmap/internal/preflight"
	"walmap/internal/status"
	"walmap/mapping/spec"
)

const (
	watchEvery  = 2 * time.Second
	clearScreen = "\x1b[H\x1b[2J"
)

func (a *app) statusCommand() *cobra.Command {
	var watch bool
	command := &cobra.Command{
		Use:     "status",
		GroupID: operating,
		Short:   "Show the position, lag, loads, counts and any halt",
		Long: `Reads the pipeline's state from PostgreSQL and Kafka, so it works from any machine, whether or not the service runs,
and disturbs nothing. It exits 3 if the pipeline has halted. If one server is down, it shows what the other knows, and
exits 1.`,
		Example: "  walmap status --watch\n  walmap status --format json | jq .lag",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			p := a.load(spec.Postgres | spec.Kafka)
			if err := preflight.SettingsFindings(p).Err(); err != nil {
				return err
			}
			observer := status.NewObserver(p)
			defer observer.Close()
			if watch {
				return a.watchStatus(command.Context(), observer)
			}
			return a.showStatus(command.Context(), observer, "")
		},
	}
	command.Flags().BoolVarP(&watch, "watch", "w", false, "report again every 2 seconds, until interrupted")
	return a.withFormat(command)
}

func (a *app) showStatus(ctx context.Context, observer *status.Observer, prefix string) error {
	report, problem := observer.Observe(ctx)
	if _, isFinding := errors.AsType[finding.List](problem); isFinding || ctx.Err() != nil {
		return problem
	}
	if _, err := io.WriteString(a.stdout, prefix); err != nil {
		return err
	}
	switch err := a.report(report, report.String()); {
	case err != nil:
		return err
	case report.Halt != nil:
		return exitCode(exitHalted)
	case problem != nil:
		return exitCode(exitOutside)
	}
	return nil
}

func (a *app) watchStatus(ctx context.Context, observer *status.Observer) error {
	prefix := ""
	if a.format == textFormat {
		if prefix = "\n"; isTerminal(a.stdout) {
			prefix = clearScreen
		}
	}
	for ctx.Err() == nil {
		err := a.showStatus(ctx, observer, prefix)
		if _, shown := errors.AsType[exitCode](err); err != nil && !shown && ctx.Err() == nil {
			return err
		}
		select {
		case <-time.After(watchEvery):
		case <-ctx.Done():
		}
	}
	return nil
}
