package status

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"walmap/capture/change"
	"walmap/internal/ledger"
	"walmap/internal/publish"
	"walmap/mapping"
)

// ruleID takes mapping.Rule.ID apart, since Kafka also holds the counts of rules that the files no longer have.
var ruleID = regexp.MustCompile(`(?s)^((?:"[^"]*"|[^ "])+) (\S+) (.*)$`)

// Rule is a rule, and how many events it has published since the first start.
type Rule struct {
	Table  string `json:"table"`
	Topic  string `json:"topic"`
	Name   string `json:"rule"`
	Events uint64 `json:"events"`
}

// Load is a first load or a backfill that has not finished. Its --where is left out, since that may hold row values.
type Load struct {
	ID        string           `json:"id"`
	Table     change.TableName `json:"table"`
	Partial   bool             `json:"partial"` // it has a --where, so the estimate is too high
	Requested time.Time        `json:"requested"`
	Started   time.Time        `json:"started,omitzero"`
	Rows      int64            `json:"rows"`
	Estimate  int64            `json:"estimated_rows"`
}

func (r *Report) addStored(stored *publish.Stored, book *ledger.Book, rules []*mapping.Rule) error {
	r.Halt = book.Halt
	if c := stored.Checkpoint; c != nil && !c.Creating {
		r.Position, r.LastCommit, r.DeadLetters = c.Position.LSN, c.Time.UTC(), c.DeadLetters
	}
	for _, l := range book.Loads {
		r.Loads = append(r.Loads, Load{l.ID, l.Table, l.Where != "", l.Requested, l.Started, l.Progress.Rows, l.Estimate})
	}
	for _, replay := range book.Replays {
		r.Replays = append(r.Replays, replay.Requested)
	}
	slices.SortFunc(r.Replays, time.Time.Compare)
	skips, err := publish.Entries[*ledger.Halt](stored.Ledger, ledger.SkippedPrefix)
	if err != nil {
		return err
	}
	for _, when := range slices.Sorted(maps.Keys(skips)) {
		r.Skips = append(r.Skips, skips[when])
	}
	return r.addCounts(stored, rules)
}

func (r *Report) addCounts(stored *publish.Stored, rules []*mapping.Rule) error {
	counts, err := stored.Counts()
	if err != nil {
		return err
	}
	for _, rule := range rules {
		counts[rule.ID()] += 0
	}
	for _, id := range slices.Sorted(maps.Keys(counts)) {
		if parts := ruleID.FindStringSubmatch(id); parts != nil {
			r.Rules = append(r.Rules, Rule{parts[1], parts[2], parts[3], counts[id]})
		}
	}
	return nil
}
