package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"walmap/internal/finding"
)

// format is the value of --format.
type format string

const (
	textFormat format = "text"
	jsonFormat format = "json"
)

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "text|json" }

func (f *format) Set(value string) error {
	if format(value) != textFormat && format(value) != jsonFormat {
		return errors.New("use text or json")
	}
	*f = format(value)
	return nil
}

// withFormat gives a command that reports the --format flag.
func (a *app) withFormat(command *cobra.Command) *cobra.Command {
	command.Flags().Var(&a.format, "format", "how to write the report")
	choices := cobra.FixedCompletions([]string{string(textFormat), string(jsonFormat)}, cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc("format", choices) // fails only for an unknown flag
	return command
}

// report writes the document as one line of JSON, or the text, as --format says.
func (a *app) report(document any, text string) error {
	if a.format == jsonFormat {
		return a.printJSON(document)
	}
	_, err := fmt.Fprintln(a.stdout, finding.Printable(text))
	return err
}

func (a *app) printJSON(document any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func withYes(command *cobra.Command, yes *bool) *cobra.Command {
	command.Flags().BoolVarP(yes, "yes", "y", false, "do not ask first")
	return command
}

// confirm asks before something that cannot be undone, unless --yes was given.
func (a *app) confirm(yes bool, consequence string) error {
	if yes {
		return nil
	}
	a.complain(consequence)
	if !isTerminal(a.stdin) {
		a.complain("Nothing was changed. There is no terminal to ask on: pass --yes to go ahead.")
		return exitCode(exitFindings)
	}
	_, _ = io.WriteString(a.stderr, "Go ahead? [y/N] ")
	var answer string
	_, _ = fmt.Fscanln(a.stdin, &answer) // no answer is a no
	if answer != "y" && answer != "Y" && answer != "yes" {
		a.complain("Nothing was changed.")
		return exitCode(exitFindings)
	}
	return nil
}
