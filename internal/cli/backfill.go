package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"walmap/internal/operate"
	"walmap/internal/preflight"
)

func (a *app) backfillCommand() *cobra.Command {
	var request operate.BackfillRequest
	command := &cobra.Command{
		Use:     "backfill TABLE",
		GroupID: operating,
		Short:   "Publish a table's existing rows again, beside the live stream",
		Long: `Records a request, and returns. The service, now or at its next start, fires the table's snapshot and state rules once
for each existing row. Requests queue, and one that is interrupted resumes.`,
		Example: "  walmap backfill erp.ord_hdr --where \"ord_dt >= '20240101'\" --rate 5000",
		Args: func(command *cobra.Command, args []string) error {
			if request.Rate < 0 {
				return errors.New("--rate must not be negative")
			}
			return cobra.ExactArgs(1)(command, args)
		},
		RunE: a.connected(everything, func(command *cobra.Command, servers *preflight.Servers, args []string) error {
			request.Table = args[0]
			load, err := operate.Backfill(command.Context(), servers, request)
			if err != nil {
				return err
			}
			text := "Nothing to record: the pipeline has not started yet, and its first run loads every existing row."
			if load != nil {
				text = fmt.Sprintf("Recorded backfill %s of %s. `walmap run` carries it out, and `walmap status` shows how far it is.", load.ID, load.Table)
			}
			return a.report(map[string]any{"backfill": load}, text)
		}),
	}
	command.Flags().StringVar(&request.Where, "where", "", "only the rows for which this `SQL` condition holds")
	command.Flags().StringArrayVar(&request.Rules, "rule", nil, "only the rule of this `name`; may be repeated")
	command.Flags().IntVar(&request.Rate, "rate", 0, "at most this many `rows` a second")
	return a.withFormat(command)
}
