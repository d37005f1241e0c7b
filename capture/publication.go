package capture

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"walmap/capture/change"
)

// A pipeline has two publications. Every table in use is in the first, which is harmless to any table. Those whose
// updates and deletes are needed are in the second too.
const (
	inserts = iota
	updates
)

var publishLists = [2]string{inserts: "insert, truncate", updates: "insert, update, delete, truncate"}

// publication is one of them, as the catalog has it.
type publication struct {
	publicationVersion // zero if it does not exist
	name               string
	owned              bool
	sound              bool // its options are as walmap sets them
	allTables          bool
	members            map[uint32]member
}

// member is a row of pg_publication_rel.
type member struct {
	oid      uint32
	table    change.TableName
	filtered bool // by rows or by columns
	added    writer
}

// publicationNames cannot be another pipeline's, since a pipeline's name has no dot.
func (s *Source) publicationNames() [2]string {
	return [2]string{inserts: s.slot + ".inserts", updates: s.slot}
}

func (s *Source) publishesGenerated() bool {
	return s.version >= 18
}

func (s *Source) readPublications(ctx context.Context, db querier) (publications [2]publication, err error) {
	for kind, name := range s.publicationNames() {
		p := publication{name: name, members: map[uint32]member{}}
		err := scan(ctx, db, `
			SELECT oid, xmin, pubowner, pg_has_role(pubowner, 'USAGE'), puballtables,
			       pubinsert AND pubtruncate AND pubupdate = $2 AND pubdelete = $2 AND NOT pubviaroot
			       AND coalesce(to_jsonb(p) ->> 'pubgencols', 's') = 's'
			FROM pg_publication p WHERE pubname = $1`, []any{name, kind == updates},
			&p.OID, &p.XID, &p.Owner, &p.owned, &p.allTables, &p.sound)
		if err != nil {
			return publications, err
		}
		var table uint32
		var m member
		err = each(ctx, db, `
			SELECT prrelid, r.oid, nspname, relname, r.xmin, r.cmin, jsonb_strip_nulls(to_jsonb(r)) ?| '{prqual,prattrs}'
			FROM pg_publication_rel r JOIN pg_class c ON c.oid = prrelid JOIN pg_namespace n ON n.oid = relnamespace
			WHERE prpubid = $1`, []any{p.OID},
			[]any{&table, &m.oid, &m.table.Schema, &m.table.Name, &m.added.xid, &m.added.command, &m.filtered},
			func() { p.members[table] = m })
		if err != nil {
			return publications, err
		}
		publications[kind] = p
	}
	return publications, nil
}

// members gives the relations to list in a publication: partitions follow their parent, inheritance children do not.
func (t *tree) members() []node {
	if t.table.Partitioned {
		return t.nodes[:1]
	}
	return t.nodes
}

// wanted gives the relations that a publication should list.
func (v *survey) wanted(kind int, needs []change.Need) map[uint32]node {
	wanted := map[uint32]node{}
	for _, need := range needs {
		if t := v.trees[need.Table]; t != nil && (kind == inserts || need.Updates) {
			for _, n := range t.members() {
				wanted[n.OID] = n
			}
		}
	}
	return wanted
}

// extension gives the statements that make the publications carry what is needed, and whether the role owns all that
// they touch.
func (s *Source) extension(v *survey, needs []change.Need) (statements []string, owned bool) {
	owned = true
	for kind, p := range v.publications {
		before := len(statements)
		name, options := identifier(p.name), fmt.Sprintf("publish = '%s', publish_via_partition_root = false", publishLists[kind])
		if s.publishesGenerated() {
			options += ", publish_generated_columns = stored"
		}
		if p.OID == 0 {
			statements = append(statements, fmt.Sprintf("CREATE PUBLICATION %s WITH (%s);", name, options))
		} else if !p.sound {
			statements = append(statements, fmt.Sprintf("ALTER PUBLICATION %s SET (%s);", name, options))
		}
		var filtered, missing []change.TableName
		for oid, n := range v.wanted(kind, needs) {
			m, listed := p.members[oid]
			if m.filtered {
				filtered = append(filtered, n.Name)
			}
			if m.filtered || !listed {
				missing, owned = append(missing, n.Name), owned && n.owned
			}
		}
		statements = slices.Concat(statements, p.alter("DROP", filtered), p.alter("ADD", missing))
		owned = owned && (p.OID == 0 || p.owned || len(statements) == before)
	}
	return statements, owned
}

func (p *publication) alter(verb string, tables []change.TableName) []string {
	if len(tables) == 0 {
		return nil
	}
	var list []string
	for _, table := range slices.SortedFunc(slices.Values(tables), change.TableName.Compare) {
		list = append(list, "ONLY "+qualified(table))
	}
	return []string{fmt.Sprintf("ALTER PUBLICATION %s %s TABLE %s;", identifier(p.name), verb, strings.Join(list, ", "))}
}

// Publish creates and extends the publications. It refuses whatever would make the application's statements fail, and
// hides no gap: what it mends still differs from the Facts that were observed before.
func (s *Source) Publish(ctx context.Context, needs []change.Need) error {
	return s.alterPublications(ctx, needs, func(tx querier, v *survey) ([]string, error) {
		findings, err := s.checkPublishing(ctx, tx, v, needs)
		if err != nil {
			return nil, err
		}
		statements, _ := s.extension(v, needs)
		return statements, findings.Err()
	})
}

// Prune takes what is no longer needed out of those publications that the role owns.
func (s *Source) Prune(ctx context.Context, needs []change.Need) error {
	return s.alterPublications(ctx, needs, func(_ querier, v *survey) (statements []string, _ error) {
		for kind, p := range v.publications {
			wanted := v.wanted(kind, needs)
			var unused []change.TableName
			for oid, m := range p.members {
				if _, ok := wanted[oid]; !ok && p.owned {
					unused = append(unused, m.table)
				}
			}
			statements = append(statements, p.alter("DROP", unused)...)
		}
		return statements, nil
	})
}

// alterPublications runs a plan's statements in one transaction, and asks the plan again once their locks are held,
// so that no DDL slips in between. Those locks conflict with no write, but a migration could queue behind them and
// writers behind it, so it never waits long for one while holding others.
func (s *Source) alterPublications(ctx context.Context, needs []change.Need, plan func(querier, *survey) ([]string, error)) error {
	attempt := func(tx pgx.Tx) error {
		for {
			v, err := s.readSurvey(ctx, tx, tableNames(needs))
			if err != nil {
				return err
			}
			statements, err := plan(tx, v)
			if err != nil || len(statements) == 0 {
				return err
			}
			// Longer than deadlock_timeout's default, after which autovacuum gives way.
			if _, err := tx.Exec(ctx, "SET LOCAL lock_timeout = '1500ms';"+strings.Join(statements, "")); err != nil {
				return err
			}
		}
	}
	return s.failure(poll(ctx, func() (bool, error) {
		err := pgx.BeginFunc(ctx, s.pool, attempt)
		if state := sqlState(err); state == lockNotAvailable || state == deadlockDetected {
			return false, nil
		}
		return true, err
	}))
}

func identifier(name string) string {
	return pgx.Identifier{name}.Sanitize()
}

// qualified quotes both parts, which may be reserved words.
func qualified(table change.TableName) string {
	return pgx.Identifier{table.Schema, table.Name}.Sanitize()
}
