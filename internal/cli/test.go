package cli

import (
	"github.com/spf13/cobra"

	"walmap/internal/testrun"
	"walmap/mapping/spec"
)

func (a *app) testCommand() *cobra.Command {
	var update bool
	command := a.withFormat(&cobra.Command{
		Use:     "test [FILE | NAME]...",
		GroupID: authoring,
		Short:   "Run the project's tests: SQL in, expected events out",
		Long: `Runs tests/ through a throwaway PostgreSQL and the real pipeline, and exits 2 if any test fails. It needs
only PostgreSQL's programs. Name files, or give words from tests' names, to run only those. A test file:

  setup: [db/schema.sql]                     # each test starts from these alone; * matches many
  tests:
    - name: shipping an order announces it
      given: INSERT INTO ord_hdr VALUES (7)  # its events are not compared
      when: UPDATE ord_hdr SET stat_cd = 'S'
      expect:                                # all events, in order; what is left out is not compared
        - contract: shop.v1.OrderShipped
          key: "7"
          value: {order_id: 7}`,
		Example: "  walmap test\n  walmap test tests/orders.yaml\n  walmap test --update shipping",
		RunE: func(command *cobra.Command, names []string) error {
			report, err := testrun.Run(command.Context(), a.load(spec.Secrets), testrun.Options{Names: names, Update: update})
			if err != nil {
				return err
			}
			if err := a.report(report, report.String()); err != nil || report.OK() {
				return err
			}
			return exitCode(exitFindings)
		},
	})
	command.Flags().BoolVar(&update, "update", false, "rewrite the expectations that differ; a row error still fails")
	return command
}
