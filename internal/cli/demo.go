package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"walmap/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	return a.withFormat(&cobra.Command{
		Use:     "demo",
		GroupID: authoring,
		Short:   "Show SQL statements becoming events, on throwaway servers",
		Long: `Runs the shop example on a throwaway PostgreSQL with an embedded broker and registry, and shows each SQL
statement with its events. It needs only PostgreSQL's programs, and leaves nothing behind.`,
		Example: "  walmap demo\n  walmap demo --format json | jq .events",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if a.format == jsonFormat {
				return demo.Play(command.Context(), func(step demo.Step) error { return a.printJSON(step) })
			}
			say := func(text string) error {
				_, err := fmt.Fprintln(a.stdout, text)
				return err
			}
			painter := demo.Painter{Colour: isTerminal(a.stdout) && os.Getenv("NO_COLOR") == ""}
			if err := say(demo.Opening); err != nil {
				return err
			}
			if err := demo.Play(command.Context(), func(step demo.Step) error { return say(painter.Step(step)) }); err != nil {
				return err
			}
			return say(demo.Closing)
		},
	})
}
