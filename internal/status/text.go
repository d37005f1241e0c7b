package status

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/vbauerster/mpb/v8/decor"
)

// String gives the report as people read it.
func (r *Report) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(format string, args ...any) { fmt.Fprintf(table, format+"\n", args...) }
	r.summarize(row)
	if len(r.Rules) > 0 {
		row("\nTABLE\tRULE\tTOPIC\tEVENTS")
	}
	for _, rule := range r.Rules {
		row("%s\t%s\t%s\t%d", rule.Table, rule.Name, rule.Topic, rule.Events)
	}
	if len(r.Loads) > 0 {
		row("\nLOAD\tTABLE\tPROGRESS")
	}
	for _, load := range r.Loads {
		row("%s\t%s\t%s", load.ID, load.Table, r.progress(load))
	}
	if len(r.Skips) > 0 {
		row("\nSKIPPED\tKIND\tCAUSE")
	}
	for _, skip := range r.Skips {
		row("%s\t%s\t%s", skip.Time.Format(time.RFC3339), skip.Kind, strings.Join(strings.Fields(skip.Cause), " "))
	}
	_ = table.Flush() // a Builder takes everything
	if r.Halt != nil {
		fmt.Fprintf(&text, "\n%s\n", r.Halt.Error())
	}
	for _, problem := range r.Errors {
		fmt.Fprintf(&text, "\nThis report is incomplete: %s\n", problem)
	}
	return strings.TrimSpace(text.String())
}

func (r *Report) summarize(row func(string, ...any)) {
	row("Pipeline\t%s", r.Pipeline)
	if r.Halt != nil {
		row("State\t%s, %s", r.State, r.ago(r.Halt.Time))
	} else {
		row("State\t%s", r.State)
	}
	if r.Position != 0 {
		row("Position\t%s", r.Position)
	}
	if r.Lag != nil && r.Lag.Bytes == 0 {
		row("Lag\tnone")
	} else if r.Lag != nil {
		row("Lag\t%s of WAL", size(r.Lag.Bytes))
	}
	if !r.LastCommit.IsZero() {
		row("Last published commit\t%s", r.ago(r.LastCommit))
	}
	if r.Slot != nil {
		row("Slot\t%s, holding %s of WAL", r.Slot.State, size(r.Slot.RetainedBytes))
	}
	if r.DeadLetters > 0 {
		row("Dead letters\t%d written; `walmap dlq list` shows those that are pending", r.DeadLetters)
	}
	for _, requested := range r.Replays {
		row("Replay\tpending, asked for %s", r.ago(requested))
	}
}

func (r *Report) progress(load Load) string {
	switch {
	case load.Started.IsZero():
		return "queued " + r.ago(load.Requested)
	case load.Partial || load.Estimate <= load.Rows:
		return fmt.Sprintf("%d rows, begun %s", load.Rows, r.ago(load.Started))
	}
	return fmt.Sprintf("%d of about %d rows (%d%%), begun %s", load.Rows, load.Estimate, 100*load.Rows/load.Estimate, r.ago(load.Started))
}

func (r *Report) ago(t time.Time) string {
	return max(0, r.Time.Sub(t)).Round(time.Second).String() + " ago"
}

func size(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%d B", bytes)
	}
	return fmt.Sprintf("% .1f", decor.SizeB1024(bytes))
}
