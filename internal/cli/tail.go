package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"walmap/internal/finding"
	"walmap/internal/tail"
	"walmap/mapping/spec"
)

func (a *app) tailCommand() *cobra.Command {
	options := tail.Options{Missing: func(topic string) {
		a.complain("The topic " + topic + " does not exist yet: `walmap run` creates it.")
	}}
	command := &cobra.Command{
		Use:     "tail [TOPIC...]",
		GroupID: operating,
		Short:   "Print committed events as JSON lines",
		Long: `Prints each committed event of these topics, or of all the project's, as one line of JSON with its topic,
partition, offset, key, contract, headers and value. It joins no consumer group and writes nothing.`,
		Example: "  walmap tail\n  walmap tail --from-start --until-caught-up shop.orders | jq .value",
		RunE: func(command *cobra.Command, topics []string) error {
			p := a.load(spec.Kafka | spec.Registry)
			// Reading needs only the connections, and the mappings only for their topics.
			if len(topics) > 0 || len(p.Topics()) > 0 {
				p.Findings = slices.DeleteFunc(p.Findings, func(f *finding.Finding) bool { return f.File != spec.SettingsFile })
			}
			if err := p.Findings.Err(); err != nil {
				return err
			}
			if options.UntilCaughtUp && !options.FromStart {
				a.complain("Without --from-start there is nothing to catch up with.")
			}
			options.Topics = topics
			return tail.Run(command.Context(), p, options, a.stdout)
		},
	}
	command.Flags().BoolVar(&options.FromStart, "from-start", false, "begin with the oldest event, not with the next one")
	command.Flags().BoolVar(&options.UntilCaughtUp, "until-caught-up", false, "exit after the events that are committed now")
	return a.withFormat(command)
}
