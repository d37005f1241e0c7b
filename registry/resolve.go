package registry

import (
	"context"

	"walmap/internal/finding"
)

// Push sets each subject's level and registers what is new, unless any contract has a break. The entries keep the
// states from before. With nothing changed it writes nothing. Findings come as the error.
func (c *Client) Push(ctx context.Context, uses []Use) ([]*Entry, error) {
	entries, found, err := c.Diff(ctx, uses)
	if err != nil {
		return nil, err
	}
	if err := found.Err(); err != nil {
		return entries, err
	}
	return entries, concurrently(ctx, entries, c.push)
}

func (c *Client) push(ctx context.Context, entry *Entry) error {
	registering := entry.State != Registered
	err := c.ensureLevel(ctx, entry.Subject, registering)
	if err == nil && registering {
		entry.ID, err = c.register(ctx, entry.use)
	}
	return err
}

// Resolve gives the schema id of each use, in order. It pushes, or else only looks up. Findings come as the error.
func (c *Client) Resolve(ctx context.Context, uses []Use, register bool) ([]int, error) {
	find := c.lookUpAll
	if register {
		find = c.Push
	}
	entries, err := find(ctx, uses)
	if err != nil {
		return nil, err
	}
	byUse := map[Use]int{}
	for _, entry := range entries {
		byUse[entry.use] = entry.ID
	}
	ids := make([]int, len(uses))
	for i, use := range uses {
		ids[i] = byUse[use]
	}
	return ids, nil
}

func (c *Client) lookUpAll(ctx context.Context, uses []Use) ([]*Entry, error) {
	entries, found, err := c.Diff(ctx, uses)
	if err != nil {
		return nil, err
	}
	return entries, append(found, Unregistered(entries)...).Err()
}

// Unregistered finds the contracts that a pipeline which may not register them cannot use.
func Unregistered(entries []*Entry) (found finding.List) {
	for _, entry := range entries {
		if entry.State == NewSubject || entry.State == Changed {
			entry.use.report(&found, "not-registered", "%s is not registered as it stands under the subject %s, and registry.register is false",
				entry.Contract, entry.Subject).Fix("run `walmap registry push`")
		}
	}
	return found
}
