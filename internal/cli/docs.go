package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"walmap/internal/catalogue"
	"walmap/internal/project"
)

func (a *app) docsCommand() *cobra.Command {
	var out string
	command := a.withFormat(&cobra.Command{
		Use:     "docs --out DIR",
		GroupID: authoring,
		Short:   "Write the event catalogue and an AsyncAPI document",
		Long: `Writes index.html, one searchable page with each event's fields, versions, an example and the columns that feed it,
and asyncapi.yaml, in AsyncAPI 3. Examples take their values from the project's tests where they can.

It needs no server. The page shows the names of tables and columns and the rules' expressions, but no rows.`,
		Example: "  walmap docs --out site",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			p := project.Load(a.dir)
			report, err := catalogue.Write(p, p.Path(out))
			if err != nil {
				return err
			}
			return a.report(report, fmt.Sprintf("Wrote %s.", strings.Join(report.Files, " and ")))
		},
	})
	command.Flags().StringVar(&out, "out", "site", "the `folder` to write to, absolute or from the project's root")
	_ = command.MarkFlagDirname("out") // fails only for an unknown flag
	return command
}
