package cli

import (
	"github.com/spf13/cobra"

	"walmap/internal/operate"
	"walmap/internal/preflight"
	"walmap/mapping/spec"
)

func (a *app) resetCommand() *cobra.Command {
	var yes bool
	const consequence = `Changes that are not yet published are given up. The next run publishes every existing row again, with new ids.
Events and dead letters that are already in Kafka stay.`
	command := &cobra.Command{
		Use:     "reset",
		GroupID: operating,
		Short:   "Start over with a new snapshot",
		Long:    "Drops the slot and forgets the checkpoint, if there is one.\n\n" + consequence,
		Example: "  walmap reset --yes && walmap run",
		Args:    cobra.NoArgs,
		RunE: a.connected(spec.Postgres|spec.Kafka, func(command *cobra.Command, servers *preflight.Servers, _ []string) error {
			if err := a.confirm(yes, "This starts "+servers.Project.Settings.Name+" over. "+consequence); err != nil {
				return err
			}
			if err := operate.Reset(command.Context(), servers); err != nil {
				return err
			}
			return a.report(map[string]bool{"reset": true}, "Reset. The next `walmap run` is a first start.")
		}),
	}
	return a.withFormat(withYes(command, &yes))
}
