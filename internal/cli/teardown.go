package cli

import (
	"github.com/spf13/cobra"

	"walmap/internal/operate"
	"walmap/internal/preflight"
	"walmap/mapping/spec"
)

func (a *app) teardownCommand() *cobra.Command {
	var yes bool
	const consequence = `Changes that are not yet published are given up, and the next run is a first start. Topics and subjects stay.`
	command := &cobra.Command{
		Use:     "teardown",
		GroupID: operating,
		Short:   "Drop the pipeline's slot and publications",
		Long:    "Drops the slot and the publications, so that the database keeps no WAL for this pipeline.\n\n" + consequence,
		Example: "  walmap teardown --yes",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			p := a.load(spec.Postgres | spec.Kafka)
			if err := preflight.SettingsFindings(p).Err(); err != nil {
				return err
			}
			if err := a.confirm(yes, "This drops the slot and the publications of "+p.Settings.Name+". "+consequence); err != nil {
				return err
			}
			if err := operate.Teardown(command.Context(), p); err != nil {
				return err
			}
			return a.report(map[string]bool{"torn_down": true}, "Dropped the slot and the publications.")
		},
	}
	return a.withFormat(withYes(command, &yes))
}
