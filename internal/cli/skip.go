package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"walmap/internal/fault"
	"walmap/internal/operate"
	"walmap/internal/preflight"
)

func (a *app) skipCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:     "skip",
		GroupID: operating,
		Short:   "Get past the current halt, on record",
		Long: `Gets past the current halt, and no later one. A bad row becomes a dead letter, a truncate is passed, and a gap is
accepted: the slot and the publications are repaired, and the tables to backfill are named.`,
		Example: "  walmap skip\n  walmap skip --yes",
		Args:    cobra.NoArgs,
		RunE: a.connected(everything, func(command *cobra.Command, servers *preflight.Servers, _ []string) error {
			halt, err := operate.Skippable(servers)
			if err != nil {
				return err
			}
			if err := a.confirm(yes, fmt.Sprintf("The pipeline halted: %s\n\n%s", halt.Cause, skipConsequence(halt.Kind))); err != nil {
				return err
			}
			skipped, err := operate.Skip(command.Context(), servers, halt)
			if err != nil {
				return err
			}
			lines := []string{"Skipped: " + halt.Cause, skipConsequence(halt.Kind)}
			if len(skipped.Backfill) > 0 {
				lines = append(lines, "To publish their rows as they are now, backfill these tables:")
			}
			for _, table := range skipped.Backfill {
				lines = append(lines, "  walmap backfill "+shellWord(table.String()))
			}
			return a.report(skipped, strings.Join(lines, "\n"))
		}),
	}
	return a.withFormat(withYes(command, &yes))
}

func skipConsequence(kind fault.HaltKind) string {
	switch kind {
	case fault.BadRow:
		return "The next run makes a dead letter of that row, and carries on. `walmap dlq replay` sends it later."
	case fault.Truncated:
		return "The next run passes the truncate. No event is published for the rows that it removed."
	case fault.UnknownPast:
		return "The next run carries on. Its events may hold joined values from another time, or repeat those of an interrupted load."
	}
	return "The next run carries on after the gap. No event is published for the changes in it."
}

// shellWord quotes text so that a command which holds it can be pasted.
func shellWord(text string) string {
	if !strings.Contains(text, `"`) {
		return text // a table name has nothing else that is odd unless it is quoted
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
