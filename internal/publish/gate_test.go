package publish

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"walmap/capture/change"
	"walmap/internal/engine"
)

// play runs a script against a gate as the producer does. Each line is `MILLISECONDS [EDGE LSN [DONE] [FLAG...]]`,
// and the result lists the commits as `MILLISECONDS:LSN+DONE`.
func play(t *testing.T, script string) string {
	t.Helper()
	start := time.Unix(1000, 0)
	g, commits := gate{lastCommit: start}, []string{}
	for line := range strings.Lines(strings.TrimSpace(script)) {
		var (
			millis    int
			kind      string
			lsn, done uint64
		)
		_, _ = fmt.Sscan(line, &millis, &kind, &lsn, &done)
		now := start.Add(time.Duration(millis) * time.Millisecond)
		commit := func() {
			g.commit(now)
			commits = append(commits, fmt.Sprintf("%d:%d+%d", millis, g.committed.Position.LSN, g.committed.Position.Done.Changes))
		}
		if end, ok := map[string]edge{"whole": betweenTransactions, "part": betweenChanges, "torn": withinChange}[kind]; ok {
			urgency := Prompt
			if strings.Contains(line, "backlog") {
				urgency = Backlog
			} else if strings.Contains(line, "urgent") {
				urgency = Urgent
			}
			if g.mustCommitBefore(end) {
				commit()
			}
			g.add(!strings.Contains(line, "empty"), end, Mark{Position: Position{LSN: change.LSN(lsn), Done: engine.Step{Changes: done}}}, urgency, now)
		} else if kind == "abort" {
			g.abort()
		}
		if at, ok := g.due(strings.Contains(line, "waiting")); ok && !at.After(now) {
			commit()
		}
	}
	return strings.Join(commits, " ")
}

func TestWhenTheGateCommits(t *testing.T) {
	for name, c := range map[string]struct{ script, commits string }{
		"at once when nothing waits":      {"0 whole 10\n1 whole 20", "0:10+0 1:20+0"},
		"later while batches wait":        {"0 whole 10 waiting\n1 whole 20", "1:20+0"},
		"every 100 ms under backlog":      {"0 whole 10 backlog\n99 whole 20 backlog\n100\n150 whole 30 backlog\n250", "100:20+0 250:30+0"},
		"an idle position now and then":   {"5 whole 10 empty\n1999 whole 20 empty\n2000\n9000", "2000:20+0"},
		"an idle position when asked":     {"5 whole 10 empty urgent\n6 whole 10 empty urgent", "5:10+0"},
		"whole ones before a partial one": {"0 whole 10 backlog\n1 part 20 5\n500 part 20 9\n600 whole 30", "1:10+0 600:30+0"},
		"a slow one between changes":      {"0 part 20 5\n29999 part 20 6\n30000\n30001 part 20 7\n30002 whole 30", "30000:20+6 30002:30+0"},
		"never within a change":           {"0 part 20 5\n10 torn\n99000\n99001 part 20 6", "99001:20+6"},
		"nothing of an aborted one":       {"0 whole 10\n1 part 20 5\n2 abort\n99000", "0:10+0"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := play(t, c.script); got != c.commits {
				t.Errorf("committed %q, want %q", got, c.commits)
			}
		})
	}
}
