package capture

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"walmap/capture/change"
	"walmap/internal/finding"
)

const noIdentity = "no-identity"

// onServer is the place of findings about the server.
var onServer finding.Place

// Check finds what in the server's set-up or the role's rights would keep the pipeline from running, or would harm
// the application. It writes nothing, and passes over tables that do not exist.
func (s *Source) Check(ctx context.Context, needs []change.Need) (findings finding.List, err error) {
	err = s.inSnapshot(ctx, func(tx querier) error {
		v, err := s.readSurvey(ctx, tx, tableNames(needs))
		if err != nil {
			return err
		}
		server, err := s.checkServer(ctx, tx)
		if err != nil {
			return err
		}
		reading, err := checkReading(ctx, tx, v, needs)
		if err != nil {
			return err
		}
		publishing, err := s.checkPublishing(ctx, tx, v, needs)
		// The mappings' check reports these at the rule that asks for updates.
		publishing = slices.DeleteFunc(publishing, func(f *finding.Finding) bool { return f.Code == noIdentity })
		findings = slices.Concat(server, reading, publishing, keylessParents(v, needs))
		return err
	})
	return findings, s.failure(err)
}

// CheckTables is the part of Check that a mere reader of the tables has use for: that the log carries their changes,
// and that the rows which are needed can be read.
func (s *Source) CheckTables(ctx context.Context, needs []change.Need) (findings finding.List, err error) {
	err = s.inSnapshot(ctx, func(tx querier) error {
		v, err := s.readSurvey(ctx, tx, tableNames(needs))
		if err != nil {
			return err
		}
		findings, err = checkReading(ctx, tx, v, needs)
		for _, need := range needs {
			if t := v.trees[need.Table]; t != nil {
				findings = append(findings, t.check(change.Need{})...)
			}
		}
		return err
	})
	return findings, s.failure(err)
}

// setUp is what Check needs to know of the server and the role.
type setUp struct {
	role, walLevel, encoding, standbyNames string
	standby, mayReplicate, unlimitedWAL    bool
	slotFree, slotTaken, hasSenders        bool
}

func (s *Source) checkServer(ctx context.Context, db querier) (finding.List, error) {
	var u setUp
	// Managed services grant replication through a role of their own.
	err := scan(ctx, db, `
		SELECT quote_ident(current_user), current_setting('wal_level'), current_setting('server_encoding'),
		       current_setting('synchronous_standby_names'), pg_is_in_recovery(),
		       EXISTS (SELECT FROM pg_roles WHERE rolname = current_user AND (rolreplication OR rolsuper)
		               OR rolname = 'rds_replication' AND pg_has_role(oid, 'MEMBER')),
		       current_setting('max_slot_wal_keep_size') = '-1',
		       (SELECT count(*) FROM pg_replication_slots WHERE slot_name <> $1) < current_setting('max_replication_slots')::int,
		       EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = $1
		               AND (database, plugin) IS DISTINCT FROM (current_database(), 'pgoutput'::name)),
		       current_setting('max_wal_senders') <> '0'`, []any{s.slot},
		&u.role, &u.walLevel, &u.encoding, &u.standbyNames, &u.standby, &u.mayReplicate, &u.unlimitedWAL,
		&u.slotFree, &u.slotTaken, &u.hasSenders)
	return u.findings(s.slot, s.config.RuntimeParams["application_name"]), err
}

func (u setUp) findings(slot, application string) (findings finding.List) {
	if u.standby {
		findings.Add(onServer, "standby", "the server is a standby").Fix("point postgres.url at the primary")
	}
	if u.walLevel != "logical" {
		findings.Add(onServer, "wal-level", "wal_level is %s, so the log holds no row changes", u.walLevel).
			Fix("ALTER SYSTEM SET wal_level = logical; and restart PostgreSQL")
	}
	if u.encoding == "SQL_ASCII" {
		findings.Add(onServer, "sql-ascii", "the database's encoding is SQL_ASCII, so nothing says what its text means").
			Fix("restore a dump of it into a database with its true encoding")
	}
	if !u.mayReplicate {
		findings.Add(onServer, "no-replication", "the role %s may not replicate", u.role).Fix("ALTER ROLE %s REPLICATION;", u.role)
	}
	if !u.hasSenders {
		findings.Add(onServer, "no-senders", "max_wal_senders is 0").Fix("ALTER SYSTEM SET max_wal_senders = 10; and restart PostgreSQL")
	}
	if !u.slotFree {
		findings.Add(onServer, "no-free-slot", "every replication slot that max_replication_slots allows is taken").
			Fix("raise max_replication_slots and restart PostgreSQL").Fix("drop a slot that is no longer used")
	}
	if u.slotTaken {
		findings.Add(onServer, "slot-taken", "the slot %s belongs to another database or program", slot).
			Fix("give this pipeline another name in walmap.yaml")
	}
	findings = append(findings, standbyFindings(u.standbyNames, application)...)
	if u.unlimitedWAL {
		findings.Warn(onServer, "unlimited-wal", "max_slot_wal_keep_size is unlimited, so a stopped pipeline can fill the server's disk").
			Fix("ALTER SYSTEM SET max_slot_wal_keep_size = '50GB'; SELECT pg_reload_conf(); -- or what the disk can spare")
	}
	return findings
}

// CheckStandbyNames is the part of Check that a mere reload of the server's settings can make urgent.
func (s *Source) CheckStandbyNames(ctx context.Context) error {
	var setting string
	if err := scan(ctx, s.pool, `SELECT current_setting('synchronous_standby_names')`, nil, &setting); err != nil {
		return s.failure(err)
	}
	return standbyFindings(setting, s.config.RuntimeParams["application_name"]).Err()
}

func standbyFindings(setting, application string) (findings finding.List) {
	if namesStandby(setting, application) {
		findings.Add(onServer, "synchronous-standby",
			"synchronous_standby_names matches %q, so the application's commits could wait for walmap", application).
			Fix("list the real standbys by name in synchronous_standby_names")
	}
	return findings
}

var standbyName = regexp.MustCompile(`"(?:[^"]|"")*"|[^\s,()"]+`)

// namesStandby tells whether a value of synchronous_standby_names matches an application_name.
func namesStandby(setting, application string) bool {
	return slices.ContainsFunc(standbyName.FindAllString(setting, -1), func(name string) bool {
		if name[0] == '"' {
			name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		}
		return name == "*" || strings.EqualFold(name, application)
	})
}

// checkReading finds the tables whose existing rows are needed and cannot all be read.
func checkReading(ctx context.Context, db querier, v *survey, needs []change.Need) (findings finding.List, err error) {
	var oids []uint32
	var columns []string
	for _, need := range needs {
		if t := v.trees[need.Table]; t != nil && need.Rows {
			read := append(Selection{Table: t.table, Columns: need.Columns}.Names(), t.table.Key...)
			if hasOtherLeaves(t.table) {
				read = append(read, "tableoid")
			}
			oids, columns = append(oids, slices.Repeat([]uint32{t.table.OID}, len(read))...), append(columns, read...)
		}
	}
	var name change.TableName
	var role string
	var reachable, readable, secured bool
	err = each(ctx, db, `
		SELECT nspname, relname, quote_ident(current_user), has_schema_privilege(n.oid, 'USAGE'),
		       bool_and(has_column_privilege(c.oid, read.name, 'SELECT')), row_security_active(c.oid)
		FROM unnest($1::oid[], $2::text[]) read(oid, name) JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
		GROUP BY c.oid, n.oid, nspname, relname ORDER BY 1, 2`,
		[]any{oids, columns}, []any{&name.Schema, &name.Name, &role, &reachable, &readable, &secured},
		func() {
			if !reachable {
				findings.Add(onServer, "no-select", "the role %s may not use the schema of %s", role, name).
					Fix("GRANT USAGE ON SCHEMA %s TO %s;", identifier(name.Schema), role)
			}
			if !readable {
				findings.Add(onServer, "no-select", "the role %s may not read %s", role, name).
					Fix("GRANT SELECT ON %s TO %s;", qualified(name), role)
			}
			if secured {
				findings.Add(onServer, "row-security", "row-level security would hide rows of %s from the role %s", name, role).
					Fix("ALTER ROLE %s BYPASSRLS;", role)
			}
		})
	return findings, err
}

// checkPublishing finds the tables that must not be published as needed, or else what only a DBA can publish.
func (s *Source) checkPublishing(ctx context.Context, db querier, v *survey, needs []change.Need) (findings finding.List, err error) {
	for _, need := range needs {
		if t := v.trees[need.Table]; t != nil {
			findings = append(findings, t.check(need)...)
		}
	}
	for _, p := range v.publications {
		if p.allTables {
			findings.Add(onServer, "publication-for-all", "the publication %s is FOR ALL TABLES, which makes updates fail on any table without a replica identity", p.name).
				Fix("DROP PUBLICATION %s; and run `walmap check` again", identifier(p.name))
		}
	}
	statements, owned := s.extension(v, needs)
	if len(findings) > 0 || len(statements) == 0 { // a DBA must not be handed statements that do harm
		return findings, nil
	}
	var mayCreate, mayWrite bool
	err = scan(ctx, db, `
		SELECT has_database_privilege(current_database(), 'CREATE'), current_setting('default_transaction_read_only') = 'off'`,
		nil, &mayCreate, &mayWrite)
	exist := v.publications[inserts].OID != 0 && v.publications[updates].OID != 0
	if !owned || !mayWrite || !exist && !mayCreate {
		findings.Add(onServer, "publication-needed", "the publications do not carry what the mappings need, and this role may not change them").
			Fix("as a superuser or the tables' owner, run: %s", strings.Join(statements, " "))
	}
	return findings, err
}

// keylessParents warns of the tables whose next partition will have no replica identity, since none is inherited.
func keylessParents(v *survey, needs []change.Need) (findings finding.List) {
	for _, need := range needs {
		if t := v.trees[need.Table]; t != nil && need.Updates && t.table.Partitioned && t.table.Key == nil {
			findings.Warn(onServer, "keyless-partitions", "%s has no primary key, so updates and deletes will fail on each new partition until that has a replica identity", need.Table).
				Fix("give %s a primary key", need.Table).Fix("set REPLICA IDENTITY FULL on each partition in the transaction that creates it")
		}
	}
	return findings
}

func (t *tree) check(need change.Need) (findings finding.List) {
	for _, n := range t.nodes {
		switch {
		case n.kind == partitionedTable:
		case n.kind != ordinaryTable:
			findings.Add(onServer, "not-a-table", "%s is a view, a foreign table or the like, whose changes are not in the log", n.Name).
				Fix("map the tables that hold its rows")
		case !n.logged:
			findings.Add(onServer, "unlogged-table", "%s is unlogged, so its changes are not in the log", n.Name).
				Fix("ALTER TABLE %s SET LOGGED;", n.Name)
		case need.Updates && !n.Identity.Exists():
			findings.Add(onServer, noIdentity, "%s has no replica identity, so publishing its updates and deletes would make them fail", n.Name).
				Fix("ALTER TABLE %s REPLICA IDENTITY FULL;", n.Name).Fix("give it a primary key that is not deferrable")
		case need.Updates && n.virtualColumn:
			findings.Add(onServer, "virtual-identity", "%s has REPLICA IDENTITY FULL and a virtual generated column, so publishing its updates and deletes would make them fail", n.Name).
				Fix("ALTER TABLE %s REPLICA IDENTITY DEFAULT; with a primary key, and `remember: true` for old values", n.Name)
		}
	}
	return findings
}
