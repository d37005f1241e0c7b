package operate

import (
	"context"
	"errors"
	"fmt"

	"walmap/internal/finding"
	"walmap/internal/ledger"
	"walmap/internal/preflight"
	"walmap/internal/project"
	"walmap/internal/publish"
)

// Reset makes the next run a first start, and drops the slot so that it holds no WAL meanwhile.
func Reset(ctx context.Context, s *preflight.Servers) error {
	replication, err := lock(ctx, s.Source)
	if err != nil {
		return err
	}
	defer replication.Close()
	if err := forget(ctx, s); err != nil {
		return err
	}
	return replication.DropSlot(ctx)
}

// Teardown drops the slot and the publications, and makes the next run a first start. PostgreSQL comes first, so that
// a slot can be freed even when Kafka is gone for good.
func Teardown(ctx context.Context, p *project.Project) error {
	s := &preflight.Servers{Project: p}
	defer s.Close()
	var err error
	if s.Source, err = preflight.ConnectSource(ctx, p); err != nil {
		return err
	}
	replication, err := lock(ctx, s.Source)
	if err != nil {
		return err
	}
	defer replication.Close()
	leftOver := replication.Teardown(ctx) // a finding means that only the publications remain
	if _, ok := errors.AsType[finding.List](leftOver); leftOver != nil && !ok {
		return leftOver
	}
	if s.Cluster, err = publish.Connect(ctx, p); err == nil {
		err = s.Refresh(ctx)
	}
	if err == nil && (s.Stored.Checkpoint != nil || len(s.Stored.Ledger) > 0) {
		err = forget(ctx, s)
	}
	if err != nil {
		return fmt.Errorf("the slot is gone, but the checkpoint is not; run teardown again before the next start: %w", err)
	}
	return leftOver
}

func forget(ctx context.Context, s *preflight.Servers) error {
	producer, err := s.Fence(ctx, nil)
	if err != nil {
		return err
	}
	defer producer.Close()
	return producer.Commit(ctx, new(s.Stored.Checkpoint.Successor()), ledger.Clear(s.Stored.Ledger))
}
