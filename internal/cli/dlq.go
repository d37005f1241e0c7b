package cli

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"walmap/internal/deadletter"
	"walmap/internal/operate"
	"walmap/internal/preflight"
	"walmap/internal/publish"
	"walmap/mapping/spec"
)

func (a *app) dlqCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:     "dlq",
		GroupID: operating,
		Short:   "List dead letters, send them again, or give them up",
		Example: "  walmap dlq list\n  walmap dlq replay",
	}, a.dlqListCommand(), a.dlqReplayCommand(), a.dlqDiscardCommand())
}

func (a *app) dlqListCommand() *cobra.Command {
	var values bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the pending dead letters, with rule and cause",
		Long: `Lists each event that was withheld and has not been replayed, one a line, in the order in which they were stored.
It shows no row values unless asked to, and needs only Kafka.`,
		Example: "  walmap dlq list --values\n  walmap dlq list --format json | jq -r .cause | sort | uniq -c",
		Args:    cobra.NoArgs,
		RunE: a.withCluster(func(ctx context.Context, cluster *publish.Cluster) error {
			out, pending := bufio.NewWriter(a.stdout), 0
			buffered := app{format: a.format, stdout: out}
			err := cluster.Letters(ctx, scratchFolder(), func(letter *deadletter.Letter) error {
				pending++
				summary := letter.Summarize(values)
				return buffered.report(summary, summary.String())
			})
			if err == nil && a.format == textFormat {
				err = buffered.report(nil, count(pending, "pending dead letter")+".")
			}
			return cmp.Or(err, out.Flush())
		}),
	}
	command.Flags().BoolVar(&values, "values", false, "also show each row's columns, which may hold personal data")
	return a.withFormat(command)
}

func (a *app) dlqReplayCommand() *cobra.Command {
	return a.withFormat(&cobra.Command{
		Use:   "replay",
		Short: "Send the pending dead letters through the current rules",
		Long: `Records a request, and returns. The service, now or at its next start, sends each pending letter once through the
rules that it is running, with the id and time that it would have had. One that fails again is kept. So deploy the
mended mapping first. Replayed events come after later events of the same key.`,
		Example: "  walmap dlq replay",
		Args:    cobra.NoArgs,
		RunE: a.withCluster(func(ctx context.Context, cluster *publish.Cluster) error {
			request, err := operate.Replay(ctx, cluster)
			if err != nil {
				return err
			}
			text := "Nothing to record: there are no dead letters."
			if request != nil {
				text = "Recorded a replay. `walmap run` carries it out, and `walmap status` shows it until it is done."
			}
			return a.report(map[string]any{"replay": request}, text)
		}),
	})
}

func (a *app) dlqDiscardCommand() *cobra.Command {
	var choice operate.Choice
	var yes bool
	command := &cobra.Command{
		Use:   "discard",
		Short: "Give up dead letters for good",
		Long: `Erases the chosen pending letters, whose events are then never published. It is for those that no mapping can send, or
that should not be sent. ` + "`dlq list --format json`" + ` gives each letter's id.`,
		Example: "  walmap dlq discard --rule shop.orders.v1.OrderPlaced\n  walmap dlq discard --id a892a5fe65b20be1ffbb99207291ac55 --yes",
		Args:    cobra.NoArgs,
		RunE: a.withCluster(func(ctx context.Context, cluster *publish.Cluster) error {
			if err := a.confirm(yes, "The events of the chosen dead letters will never be published."); err != nil {
				return err
			}
			discarded, err := operate.Discard(ctx, cluster, scratchFolder(), choice)
			if err != nil {
				return err
			}
			return a.report(map[string]int{"discarded": discarded}, "Discarded "+count(discarded, "dead letter")+".")
		}),
	}
	command.Flags().StringArrayVar(&choice.IDs, "id", nil, "the letter with this `ID`; may be repeated")
	command.Flags().StringArrayVar(&choice.Rules, "rule", nil, "the letters of the rule with this `NAME`; may be repeated")
	command.Flags().BoolVar(&choice.All, "all", false, "every pending letter")
	command.MarkFlagsOneRequired("id", "rule", "all")
	command.MarkFlagsMutuallyExclusive("id", "rule", "all")
	return a.withFormat(withYes(command, &yes))
}

// scratchFolder names one that does not exist.
func scratchFolder() string {
	return filepath.Join(os.TempDir(), "walmap-"+rand.Text())
}

// withCluster makes the body of a command that needs only Kafka, and so works while the mappings are broken.
func (a *app) withCluster(run func(context.Context, *publish.Cluster) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) error {
		p := a.load(spec.Kafka)
		if err := preflight.SettingsFindings(p).Err(); err != nil {
			return err
		}
		cluster, err := publish.Connect(command.Context(), p)
		if err != nil {
			return err
		}
		defer cluster.Close()
		return run(command.Context(), cluster)
	}
}
