package capture

import (
	"context"
	"fmt"

	"walmap/capture/change"
)

// newcomer is a leaf that existed before its changes were published.
type newcomer struct {
	table    change.TableName
	leaf     change.Leaf
	since    writer // the command that brought it in
	unlocked bool   // that command did not wait for the leaf's writers
	streamed bool   // the stream has carried changes of it
}

// missesAttaching tells whether the server's sender decides once whether a table is published, at the first change of it
// that it decodes, and does not think again when the table is attached or detached.
func (s *Source) missesAttaching() bool {
	return s.version < 15
}

// judge gives the gap that a newcomer makes, or no cause.
func (s *Source) judge(ctx context.Context, c newcomer) (gap, error) {
	held, err := s.heldRows(ctx, c)
	if held || err != nil {
		return gap{c.table, fmt.Sprintf("%s joined %s with rows that were never published", c.leaf.Name, c.table)}, err
	}
	var emptied bool
	if s.missesAttaching() && !c.unlocked && !c.streamed {
		err = scan(ctx, s.pool, `
			SELECT a.xmin <> $2::xid AND (relfilenode <> c.oid OR pg_stat_get_tuples_deleted(c.oid) > 0)
			FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid AND attnum = -1 WHERE c.oid = $1`,
			[]any{c.leaf.OID, c.since.xid}, &emptied)
	}
	if emptied {
		return gap{c.table, fmt.Sprintf("%s may have been written to before it joined %s, after which PostgreSQL %d does not publish it",
			c.leaf.Name, c.table, s.version)}, err
	}
	return gap{}, err
}

// heldRows tells whether a newcomer has rows that are older than its publishing: written earlier in that transaction,
// or by an older one unless that transaction created it. Where the role may not see its rows, any row counts.
func (s *Source) heldRows(ctx context.Context, c newcomer) (held bool, err error) {
	if c.unlocked {
		if err := s.AwaitWriters(ctx, []uint32{c.leaf.OID}); err != nil {
			return false, err
		}
	}
	var used bool
	if err := scan(ctx, s.pool, `SELECT coalesce(pg_relation_size($1::oid) > 0, false)`, []any{c.leaf.OID}, &used); err != nil || !used {
		return false, err
	}
	for _, from := range []string{"ONLY " + qualified(c.leaf.Name), qualified(c.table)} { // a grant may cover only the parent
		err = s.pool.QueryRow(ctx, fmt.Sprintf(`
			SELECT EXISTS (SELECT FROM %s WHERE tableoid = $1
				AND (xmin = $2::xid AND cmin::text::bigint < $3 OR age(xmin) NOT BETWEEN 0 AND age($2::xid)
					AND (SELECT a.xmin <> $2::xid FROM pg_attribute a WHERE attrelid = $1 AND attnum = -1)))`, from),
			c.leaf.OID, c.since.xid, int64(c.since.command)).Scan(&held)
		if sqlState(err) != insufficientPrivilege {
			return held, err
		}
	}
	return true, nil
}
