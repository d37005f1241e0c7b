package registry

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"walmap/internal/finding"
	"walmap/schemas"
)

// State is how a contract stands to its subject.
type State string

// The states of an Entry.
const (
	Registered State = "registered" // the subject has this very version
	NewSubject State = "new"        // the subject does not exist
	Changed    State = "changed"    // it would be a new version that breaks nothing
	Breaking   State = "breaking"
)

// Entry is one contract beside what its subject holds.
type Entry struct {
	Subject  string          `json:"subject"`
	Contract string          `json:"contract"`
	State    State           `json:"state"`
	Version  int             `json:"version,omitempty"` // its own if it is registered, or else the latest
	ID       int             `json:"id,omitempty"`      // once it is registered
	Breaks   []schemas.Break `json:"breaks,omitempty"`

	use      Use
	findings finding.List
}

// Summary gives the state in words.
func (e *Entry) Summary() string {
	switch {
	case e.State == Registered:
		return fmt.Sprintf("registered as version %d, id %d", e.Version, e.ID)
	case e.State == Breaking:
		return string(e.State)
	case e.ID != 0:
		return fmt.Sprintf("%s, now registered with id %d", e.State, e.ID)
	case e.State == Changed:
		return fmt.Sprintf("changed since version %d", e.Version)
	default:
		return string(e.State)
	}
}

// Diff compares contracts with their subjects, and writes nothing. It gives an entry for each distinct use, and a
// finding for each break.
func (c *Client) Diff(ctx context.Context, uses []Use) ([]*Entry, finding.List, error) {
	var entries []*Entry
	seen := map[Use]bool{}
	for _, use := range uses {
		if !seen[use] {
			seen[use] = true
			entries = append(entries, &Entry{Subject: use.Subject, Contract: use.Contract.Name, use: use})
		}
	}
	if err := concurrently(ctx, entries, c.survey); err != nil {
		return nil, nil, err
	}
	var found finding.List
	for _, entry := range entries {
		found = append(found, entry.findings...)
	}
	return entries, found, nil
}

func concurrently(ctx context.Context, entries []*Entry, do func(context.Context, *Entry) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentRequests)
	for _, entry := range entries {
		group.Go(func() error { return do(ctx, entry) })
	}
	return group.Wait()
}

func (c *Client) survey(ctx context.Context, entry *Entry) error {
	stored, err := c.versions(ctx, entry.Subject)
	if err != nil {
		return err
	}
	if err := c.locate(ctx, entry, stored); err != nil {
		return err
	}
	entry.judge(stored, c.level)
	return nil
}

// locate finds a contract among its subject's versions. Registries rewrite the text, so only they can rule out a match.
func (c *Client) locate(ctx context.Context, entry *Entry, stored []*version) error {
	if len(stored) == 0 {
		entry.State = NewSubject
		return nil
	}
	text := entry.use.Contract.JSON()
	i := slices.IndexFunc(stored, func(v *version) bool { return v.text == text })
	if i < 0 {
		var err error
		if i, err = c.lookUp(ctx, entry.Subject, text, stored); err != nil {
			return err
		}
	}
	if i < 0 {
		entry.State, entry.Version = Changed, stored[len(stored)-1].number
	} else {
		entry.State, entry.Version, entry.ID = Registered, stored[i].number, stored[i].id
	}
	return nil
}

// judge compares a contract with the versions that the level covers, latest first.
func (e *Entry) judge(history []*version, level schemas.Level) {
	covered := level != "NONE"
	for _, other := range slices.Backward(history) {
		own := e.State == Registered && other.number == e.Version
		if own {
			e.verify(other)
		} else if covered {
			e.compare(other, level)
		}
		covered = covered && (own || level.Transitive())
	}
	if len(e.findings) > 0 {
		e.State = Breaking
	}
}

// verify distrusts a match, since a registry's canonical form may drop logical types or sort fields.
func (e *Entry) verify(own *version) {
	e.compare(own, schemas.DefaultLevel)
	if own.problem == nil && !schemas.SameLayout(own.contract, e.use.Contract) {
		e.use.report(&e.findings, "mistaken-version",
			"the registry takes %s for version %d of the subject %s, which is encoded differently, so consumers would read wrong values",
			e.Contract, own.number, e.Subject).
			Fix("put its fields back in the order of that version").
			Fix("turn off the registry's matching by canonical form, such as Apicurio's ccompat.use-canonical-hash")
	}
}

func (e *Entry) compare(other *version, level schemas.Level) {
	name := fmt.Sprintf("version %d of the subject %s", other.number, e.Subject)
	if other.problem != nil {
		if e.ID == 0 {
			e.use.report(&e.findings, "unreadable-version", "%s cannot be compared with %s: %v", e.Contract, name, other.problem).
				Fix("use another topic or subject, or delete that version from the registry")
		}
		return
	}
	for _, b := range schemas.Compare(other.contract, e.use.Contract, level) {
		known := slices.ContainsFunc(e.Breaks, func(k schemas.Break) bool { return k.Rule == b.Rule && k.Path == b.Path })
		// The registry has already judged a version that it holds, so a deployment can be rolled back to one.
		if known || e.ID != 0 && !b.Rule.ChangesMeaning() {
			continue
		}
		e.Breaks = append(e.Breaks, b)
		reported := b.Report(&e.findings, e.Contract, name)
		if other.contract.Name != e.Contract {
			reported.Fixes = []string{"the subject holds " + other.contract.Name + ": publish to a new topic, or set `subjects: topic_record` for this one"}
		}
	}
}
