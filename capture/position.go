package capture

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"walmap/capture/change"
)

// Horizon gives a position that the stream surely and soon reaches, with every commit that is visible now before it.
func (s *Source) Horizon(ctx context.Context) (change.LSN, error) {
	var inserted, flushed uint64
	err := scan(ctx, s.pool, `SELECT pg_current_wal_insert_lsn() - '0/0', pg_current_wal_flush_lsn() - '0/0'`, nil, &inserted, &flushed)
	if err == nil && inserted > flushed {
		// The insert position may lie past the last record, or after records that nobody will flush for a while. The
		// commit of an empty transaction lies beyond it, and the WAL writer flushes that.
		err = scan(ctx, s.pool, `SELECT txid_current()`, nil, nil)
	}
	return change.LSN(inserted), s.failure(err)
}

// AwaitWriters waits until the transactions that have written to these relations, or to any if there are none, have
// ended and are visible. Later ones do not hold it up.
func (s *Source) AwaitWriters(ctx context.Context, relations []uint32) error {
	var writers []uint32 // nil until the first answer
	return s.failure(poll(ctx, func() (bool, error) {
		err := scan(ctx, s.pool, `
			WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted)
			SELECT ARRAY(
				SELECT transactionid::text::oid FROM locks WHERE locktype = 'transactionid' AND mode = 'ExclusiveLock'
				AND coalesce(transactionid::text::oid = ANY($2), virtualtransaction IN (
					SELECT virtualtransaction FROM locks
					WHERE mode IN ('RowExclusiveLock', 'AccessExclusiveLock') AND coalesce(relation = ANY($1), true)
					  AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))))`,
			[]any{relations, writers}, &writers)
		return len(writers) == 0, err
	}))
}

// Visibility tells which committed transactions a snapshot sees.
type Visibility struct {
	next    uint32
	running []uint32 // sorted
}

// ParseVisibility reads the text of a pg_snapshot, such as 10:20:10,14.
func ParseVisibility(text string) (*Visibility, error) {
	var xids []uint32
	for _, field := range strings.FieldsFunc(text, func(r rune) bool { return r == ':' || r == ',' }) {
		xid, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return nil, err
		}
		xids = append(xids, uint32(xid)) // the stream knows no epoch
	}
	if len(xids) < 2 {
		return nil, fmt.Errorf("%q is not a snapshot", text)
	}
	slices.Sort(xids[2:])
	return &Visibility{next: xids[1], running: xids[2:]}, nil
}

// Sees tells whether the snapshot shows a transaction that the stream has carried.
func (v *Visibility) Sees(xid uint32) bool {
	_, running := slices.BinarySearch(v.running, xid)
	return int32(xid-v.next) < 0 && !running
}
