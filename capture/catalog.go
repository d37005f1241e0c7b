package capture

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"walmap/capture/change"
)

// Catalog describes those of the named tables that exist.
func (s *Source) Catalog(ctx context.Context, names []change.TableName) (change.Catalog, error) {
	catalog := change.Catalog{}
	err := s.inSnapshot(ctx, func(tx querier) error {
		v, err := s.readSurvey(ctx, tx, names)
		if err != nil {
			return err
		}
		tables := map[uint32]*change.Table{}
		for name, t := range v.trees {
			catalog[name], tables[t.table.OID] = t.table, t.table
		}
		if err := readComments(ctx, tx, tables); err != nil {
			return err
		}
		return readForeignKeys(ctx, tx, tables)
	})
	return catalog, s.failure(err)
}

// TableNames lists the database's own tables, without their partitions.
func (s *Source) TableNames(ctx context.Context) ([]change.TableName, error) {
	var names []change.TableName
	var name change.TableName
	err := each(ctx, s.pool, `
		SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p') AND NOT relispartition AND nspname !~ '^(pg_|information_schema$)' ORDER BY 1, 2`,
		nil, []any{&name.Schema, &name.Name}, func() { names = append(names, name) })
	return names, s.failure(err)
}

// inSnapshot runs short queries that all see the catalog as it stood at one moment.
func (s *Source) inSnapshot(ctx context.Context, read func(querier) error) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return pgx.BeginTxFunc(ctx, s.pool, options, func(tx pgx.Tx) error { return read(tx) })
}

func readComments(ctx context.Context, db querier, tables map[uint32]*change.Table) error {
	var oid uint32
	var column, comment string
	return each(ctx, db, `
		SELECT objoid, coalesce(attname, ''), description
		FROM pg_description LEFT JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid
		WHERE classoid = 'pg_class'::regclass AND objoid = ANY($1)`,
		[]any{slices.Collect(maps.Keys(tables))}, []any{&oid, &column, &comment},
		func() {
			if c := tables[oid].Column(column); c != nil {
				c.Comment = comment
			} else {
				tables[oid].Comment = comment
			}
		})
}

func readForeignKeys(ctx context.Context, db querier, tables map[uint32]*change.Table) error {
	var oid uint32
	var key change.ForeignKey
	return each(ctx, db, `
		SELECT conrelid, nspname, relname, columns, targets
		FROM pg_constraint k JOIN pg_class c ON c.oid = confrelid JOIN pg_namespace n ON n.oid = relnamespace, LATERAL (
			SELECT array_agg(own.attname::text ORDER BY place), array_agg(other.attname::text ORDER BY place)
			FROM unnest(conkey, confkey) WITH ORDINALITY pair(own_number, other_number, place)
			JOIN pg_attribute own ON own.attrelid = conrelid AND own.attnum = own_number
			JOIN pg_attribute other ON other.attrelid = confrelid AND other.attnum = other_number) names(columns, targets)
		WHERE contype = 'f' AND conparentid = 0 AND conrelid = ANY($1) ORDER BY conrelid, conname`,
		[]any{slices.Collect(maps.Keys(tables))},
		[]any{&oid, &key.Target.Schema, &key.Target.Name, &key.Columns, &key.TargetColumns},
		func() { tables[oid].ForeignKeys = append(tables[oid].ForeignKeys, key) })
}
