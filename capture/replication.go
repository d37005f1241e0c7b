package capture

import (
	"context"
	"fmt"
	"hash/fnv"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"walmap/capture/change"
)

// Replication is a replication connection. It serves one goroutine.
type Replication struct {
	source *Source
	conn   *pgconn.PgConn
	link   *link
}

// Replicate opens a replication connection. Close ends it.
func (s *Source) Replicate(ctx context.Context) (*Replication, error) {
	conn, link, err := s.dial(ctx, true)
	if err != nil {
		return nil, err
	}
	return &Replication{source: s, conn: conn, link: link}, nil
}

// Close ends the connection and frees its lock, unless a Stream has taken both over.
func (r *Replication) Close() {
	if r.conn != nil {
		hangUp(r.conn)
	}
}

// TryLock tries to become the one process that runs the pipeline, for as long as this connection lasts.
func (r *Replication) TryLock(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	results, err := r.conn.Exec(ctx, fmt.Sprintf("SELECT pg_catalog.pg_try_advisory_lock('%d'::bigint)", r.source.lockKey())).ReadAll()
	if err != nil {
		return false, r.source.failure(err)
	}
	return string(results[0].Rows[0][0]) == "t", nil
}

// Locked tells whether some process holds the lock of TryLock.
func (s *Source) Locked(ctx context.Context) (locked bool, err error) {
	err = scan(ctx, s.pool, `
		SELECT true FROM pg_locks
		WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = $1
		  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, []any{s.lockKey()}, &locked)
	return locked, s.failure(err)
}

func (s *Source) lockKey() int64 {
	hash := fnv.New64a()
	hash.Write([]byte(s.slot))
	return int64(hash.Sum64())
}

// DropSlot drops the slot, if there is one. It does so on this connection, so that a process which has lost the lock
// cannot drop its successor's slot.
func (r *Replication) DropSlot(ctx context.Context) error {
	slot, err := r.source.idleSlot(ctx)
	if err != nil || !slot.Exists {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return r.source.failure(r.conn.Exec(ctx, "DROP_REPLICATION_SLOT "+identifier(r.source.slot)).Close())
}

// CreateSlot makes the slot, and gives the database as it stands just where the slot's stream begins. It waits for the
// transactions in flight, and makes none wait.
func (r *Replication) CreateSlot(ctx context.Context) (*Snapshot, error) {
	if _, err := r.source.idleSlot(ctx); err != nil {
		return nil, err
	}
	options := "EXPORT_SNAPSHOT"
	if r.source.version >= 17 {
		options = "(SNAPSHOT 'export', FAILOVER)"
	}
	return r.createSlot(ctx, identifier(r.source.slot)+" LOGICAL pgoutput "+options)
}

// TemporarySnapshot gives the database as it stands at an exact position of the log. It needs a free slot for a moment.
func (s *Source) TemporarySnapshot(ctx context.Context) (*Snapshot, error) {
	r, err := s.Replicate(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.createSlot(ctx, fmt.Sprintf("walmap_%d_snapshot TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT", r.conn.PID()))
}

func (r *Replication) createSlot(ctx context.Context, definition string) (*Snapshot, error) {
	reader, err := r.source.NewReader(ctx) // first, so that the snapshot is as fresh as can be
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{Reader: reader}
	slot, err := pglogrepl.ParseCreateReplicationSlot(r.conn.Exec(ctx, "CREATE_REPLICATION_SLOT "+definition))
	if err == nil {
		err = snapshot.LSN.UnmarshalText([]byte(slot.ConsistentPoint))
	}
	if err == nil {
		err = reader.begin(ctx, "SET TRANSACTION SNAPSHOT "+literal(slot.SnapshotName)+";")
	}
	if err != nil {
		reader.Close()
		return nil, r.source.failure(err)
	}
	return snapshot, nil
}

// Snapshot is the database with every transaction that committed before LSN, and no other. It holds vacuum back until
// it is closed.
type Snapshot struct {
	*Reader
	LSN change.LSN
}

// Read gives every row of a table, in the order of its ReadKey if it has one. Columns that the table lacks are left
// out, and the key is added.
func (s *Snapshot) Read(ctx context.Context, table *change.Table, columns []string, visit func(*change.Change) error) error {
	return s.Select(ctx, Selection{Table: table, Columns: columns}, visit)
}
