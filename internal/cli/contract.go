package cli

import (
	"github.com/spf13/cobra"

	"walmap/internal/draft"
	"walmap/mapping/spec"
)

func (a *app) contractCommand() *cobra.Command {
	const example = "  walmap contract draft shop.orders.v2.OrderPlaced"
	return group(&cobra.Command{
		Use:     "contract",
		GroupID: authoring,
		Short:   "Draft a contract from its rules",
		Example: example,
	}, a.withFormat(&cobra.Command{
		Use:   "draft NAME",
		Short: "Write or extend a contract from its rules' expressions",
		Long: `Writes schemas/NAME.avsc with a field for each one that the contract's rules fill, typed from the database's columns.

If the contract exists, all that is in its files stays as it is. Fields are added, also to nested records, as nullable
with a null default, which breaks no consumer.`,
		Example: example,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			report, err := draft.Write(command.Context(), a.load(spec.Postgres), args[0])
			if err != nil {
				return err
			}
			return a.report(report, report.String())
		},
	}))
}
