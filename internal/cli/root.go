// Package cli is walmap's command line: one file a command, each a thin layer over the package that does the work.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"walmap/internal/preflight"
	"walmap/internal/project"
	"walmap/mapping/spec"
)

// The groups of the help page.
const (
	authoring = "authoring"
	operating = "operating"
)

const everything = spec.Postgres | spec.Kafka | spec.Registry | spec.Secrets

// app is what all commands share.
type app struct {
	dir    string
	format format
	stdin  io.Reader
	stdout io.Writer
	stderr io.Writer
}

// Execute runs one command line and gives its exit code.
func Execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{format: textFormat, stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.root()
	root.SetArgs(args)
	began := false
	root.PersistentPreRun = func(command *cobra.Command, _ []string) {
		began = command.ValidateFlagGroups() == nil // cobra reports that only after this hook
	}
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !began {
		if !command.HasSubCommands() { // cobra counts missing arguments, but does not name them
			err = fmt.Errorf("%w\nUsage: %s", err, command.UseLine())
		}
		err = usageError{err, command.CommandPath()}
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	return a.exit(err)
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "walmap",
		Short: "Turn PostgreSQL row changes into Avro events in Kafka, exactly once",
		Long: `walmap reads row changes from PostgreSQL's log, turns them by the rules in mappings/ into the contracts in
schemas/, and publishes them to Kafka exactly once.

Exit codes: 0 done; 1 an outside system failed or refused; 2 bad usage, or findings; 3 halted to keep a guarantee.`,
		Example:       "  walmap demo\n  walmap check -C examples/shop",
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", ".", "the project's `folder`")
	_ = root.MarkPersistentFlagDirname("directory") // fails only for an unknown flag
	root.AddGroup(&cobra.Group{ID: authoring, Title: "Write a project:"}, &cobra.Group{ID: operating, Title: "Run it:"})
	root.AddCommand(
		a.registryCommand(),
		a.demoCommand(),
		a.checkCommand(),
		a.testCommand(),
		a.previewCommand(),
		a.runCommand(),
		a.statusCommand(),
		a.backfillCommand(),
		a.dlqCommand(),
		a.skipCommand(),
		a.resetCommand(),
		a.teardownCommand(),
		a.tailCommand(),
		a.initCommand(),
		a.contractCommand(),
		a.docsCommand(),
		a.versionCommand(),
	)
	return root
}

// group makes a command that only holds others, and refuses a word that is none of them.
func group(command *cobra.Command, members ...*cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(members...)
	return command
}

// load reads the project. Its findings include what the given parts of the settings lack.
func (a *app) load(needed spec.Part) *project.Project {
	p := project.Load(a.dir)
	p.Findings = append(p.Findings, p.Settings.Require(needed)...)
	return p
}

// connected makes the body of a command that works on the project's PostgreSQL and Kafka.
func (a *app) connected(needed spec.Part, run func(*cobra.Command, *preflight.Servers, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		servers, err := preflight.Connect(command.Context(), a.load(needed))
		if err != nil {
			return err
		}
		defer servers.Close()
		return run(command, servers, args)
	}
}
