package operate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"walmap/internal/deadletter"
	"walmap/internal/finding"
	"walmap/internal/ledger"
	"walmap/internal/publish"
)

// Choice names dead letters.
type Choice struct {
	All        bool
	IDs, Rules []string
}

func (c Choice) has(letter *deadletter.Letter) bool {
	return c.All || slices.Contains(c.Rules, letter.Rule) || slices.Contains(c.IDs, letter.ID())
}

// Discard erases the chosen dead letters, but for those that a sweep has yet to read: they tell it which keys to spare.
func Discard(ctx context.Context, cluster *publish.Cluster, scratch string, choice Choice) (int, error) {
	// Read after the letters were listed, so that it has the sweep of each one's load.
	sweeps := sync.OnceValues(func() (map[string]*ledger.Sweep, error) {
		stored, err := cluster.Peek(ctx)
		if err != nil {
			return nil, err
		}
		return publish.Entries[*ledger.Sweep](stored.Ledger, ledger.SweepPrefix)
	})
	kept := 0
	discarded, err := cluster.Discard(ctx, scratch, func(letter *deadletter.Letter) (bool, error) {
		if !choice.has(letter) {
			return false, nil
		}
		planned, err := sweeps()
		for _, sweep := range planned {
			if sweep.Covers(letter.Origin.Load) {
				kept++
				return false, nil
			}
		}
		return true, err
	})
	switch {
	case err != nil:
	case kept > 0:
		err = finding.Refusal("load-under-way",
			fmt.Sprintf("%d letters are discarded, and %d kept: their load would take their rows for deleted", discarded, kept),
			"discard them once `walmap run` has ended that load and swept its state topics")
	case discarded == 0 && !choice.All:
		err = finding.Refusal("no-such-letter", "no pending dead letter has that id or rule", "see them with `walmap dlq list --format json`")
	}
	return discarded, err
}
