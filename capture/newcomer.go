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
