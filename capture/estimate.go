package capture

import (
	"context"

	"walmap/capture/change"
)

// EstimateRows gives the planner's idea of a table's size, which is 0 if it has never been analysed.
func (s *Source) EstimateRows(ctx context.Context, table *change.Table) (rows int64, err error) {
	var leaves []uint32
	for _, leaf := range table.Leaves {
		leaves = append(leaves, leaf.OID)
	}
	err = scan(ctx, s.pool, `SELECT coalesce(sum(greatest(reltuples, 0)::bigint), 0) FROM pg_class WHERE oid = ANY($1)`, []any{leaves}, &rows)
	return rows, s.failure(err)
}
