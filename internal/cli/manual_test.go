package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"walmap/internal/goldentest"
)

func TestTheManualHasEveryCommandsHelp(t *testing.T) {
	root := (&app{format: textFormat}).root()
	root.InitDefaultCompletionCmd()
	var page strings.Builder
	fmt.Fprintf(&page, "# Commands\n\n<!-- Made from the commands' help by `go test ./internal/cli -run Manual -update`. -->\n\n%s\n\n", root.Long)
	fmt.Fprintf(&page, "Every command takes:\n\n```\n%s```\n\n| Command | Does |\n|---|---|\n", root.PersistentFlags().FlagUsages())
	commands := documented(root)
	for _, command := range commands {
		name := strings.TrimPrefix(command.CommandPath(), "walmap ")
		fmt.Fprintf(&page, "| [`%s`](#walmap-%s) | %s |\n", name, strings.ReplaceAll(name, " ", "-"), command.Short)
	}
	for _, command := range commands {
		describe(&page, command)
	}
	goldentest.Compare(t, "../../docs/cli.md", page.String())
}

// documented gives the commands that do something. Cobra's for each shell count as one.
func documented(parent *cobra.Command) (commands []*cobra.Command) {
	for _, command := range parent.Commands() {
		if command.HasSubCommands() && command.Name() != "completion" {
			commands = append(commands, documented(command)...)
		} else if command.IsAvailableCommand() {
			commands = append(commands, command)
		}
	}
	return commands
}

func describe(page *strings.Builder, command *cobra.Command) {
	fmt.Fprintf(page, "\n## %s\n\n%s\n\n", command.CommandPath(), strings.TrimSpace(command.Short+".\n\n"+command.Long))
	fmt.Fprintf(page, "```\n%s\n%s```\n", command.UseLine(), command.LocalNonPersistentFlags().FlagUsages())
	if command.HasExample() {
		fmt.Fprintf(page, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+command.Example, "\n  ", "\n"))
	}
}
