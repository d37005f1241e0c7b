package capture

import (
	"context"
	"fmt"
	"time"

	"walmap/capture/change"
	"walmap/internal/finding"
)

// slotPatience is how long a connection that is ending may take to let go of the slot.
const slotPatience = 10 * time.Second

// Slot is the state of the pipeline's replication slot.
type Slot struct {
	Exists    bool
	Active    bool
	Lost      bool // the server has invalidated it
	Confirmed change.LSN
	Retained  int64      // bytes of WAL that it holds
	Head      change.LSN // how far the server has written
}

// Slot reads the slot's state. One of the same name in another database does not count.
func (s *Source) Slot(ctx context.Context) (slot Slot, err error) {
	err = scan(ctx, s.pool, `
		SELECT true, active, wal_status IS NOT DISTINCT FROM 'lost' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL,
		       coalesce(confirmed_flush_lsn - '0/0', 0), coalesce(pg_current_wal_lsn() - restart_lsn, 0),
		       pg_current_wal_flush_lsn() - '0/0'
		FROM pg_replication_slots s WHERE slot_name = $1 AND database = current_database()`,
		[]any{s.slot}, &slot.Exists, &slot.Active, &slot.Lost, (*uint64)(&slot.Confirmed), &slot.Retained, (*uint64)(&slot.Head))
	return slot, s.failure(err)
}

// idleSlot waits briefly until no connection holds the slot.
func (s *Source) idleSlot(ctx context.Context) (slot Slot, err error) {
	deadline := time.Now().Add(slotPatience)
	err = poll(ctx, func() (done bool, err error) {
		if slot, err = s.Slot(ctx); err == nil && slot.Active && time.Now().After(deadline) {
			err = fmt.Errorf("another connection is using the slot %s", s.slot)
		}
		return !slot.Active, err
	})
	return slot, s.failure(err)
}

// Teardown drops the slot and the publications. Publications that the role does not own are a finding.
func (r *Replication) Teardown(ctx context.Context) error {
	if err := r.DropSlot(ctx); err != nil {
		return err
	}
	s := r.source
	names := s.publicationNames()
	statement := fmt.Sprintf("DROP PUBLICATION IF EXISTS %s, %s;", identifier(names[inserts]), identifier(names[updates]))
	_, err := s.pool.Exec(ctx, statement)
	if state := sqlState(err); state == insufficientPrivilege || state == readOnlyTransaction {
		return finding.Refusal("publication-left", "the slot is gone, but this role may not drop the publications", "as their owner, run: "+statement)
	}
	return s.failure(err)
}
