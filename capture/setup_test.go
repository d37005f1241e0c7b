package capture

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"walmap/capture/change"
	"walmap/internal/fault"
	"walmap/internal/finding"
	"walmap/internal/pgtest"
)

func (r *rig) check() (codes []string, findings finding.List) {
	r.t.Helper()
	findings, err := r.source.Check(r.ctx, r.needs)
	r.must(err)
	for _, f := range findings {
		if !f.Warning {
			codes = append(codes, f.Code)
		}
	}
	return codes, findings
}

// asReader goes on as a role that may only replicate.
func (r *rig) asReader() {
	r.Exec(fmt.Sprintf("CREATE ROLE %s LOGIN REPLICATION PASSWORD %s", r.source.slot, literal(r.Server.Password)))
	r.connect(r.Server.URLAs(r.source.slot, r.Name))
}

func TestTheCatalogDescribesKeysIdentitiesAndComments(t *testing.T) {
	r := newRig(t, pgtest.Database(t), item+readings+`
		CREATE TABLE "Odd; ""one" (b int NOT NULL, a int NOT NULL REFERENCES item, flag char(1), memo text,
			twice int GENERATED ALWAYS AS (a * 2) STORED);
		CREATE UNIQUE INDEX odd ON "Odd; ""one" (a, b) INCLUDE (memo);
		ALTER TABLE "Odd; ""one" REPLICA IDENTITY USING INDEX odd;
		COMMENT ON TABLE "Odd; ""one" IS 'table'; COMMENT ON COLUMN "Odd; ""one".a IS 'column';
		CREATE TABLE late (id int PRIMARY KEY DEFERRABLE);`)
	names, err := r.source.TableNames(r.ctx)
	r.must(err)
	catalog, err := r.source.Catalog(r.ctx, append(names, public("missing")))
	r.must(err)

	r.equal(names, []change.TableName{public(`Odd; "one`), public("item"), public("late"), public("reading")})
	r.equal(len(catalog), 4)
	odd := catalog[names[0]]
	r.equal([][]string{odd.Key, odd.Leaves[0].Identity.Columns}, [][]string{{"a", "b"}, {"a", "b"}})
	r.equal([]string{odd.Comment, odd.Column("a").Comment}, []string{"table", "column"})
	r.equal(odd.ForeignKeys, []change.ForeignKey{{Columns: []string{"a"}, Target: public("item"), TargetColumns: []string{"id"}}})
	r.equal([]bool{odd.Column("a").Toastable, odd.Column("flag").Toastable, odd.Column("memo").Toastable}, []bool{false, false, true})
	r.equal(odd.Column("twice").Unpublished, r.source.version < 18)
	r.equal(catalog[public("late")].Leaves[0].Identity.Exists(), false)
	r.equal(len(catalog[public("reading")].Leaves), 2)
}

func TestPublishNeverMakesTheApplicationFail(t *testing.T) {
	r := newRig(t, pgtest.Database(t), item+`
		CREATE TABLE child () INHERITS (item); INSERT INTO child VALUES (1);
		CREATE TABLE "order" (id int, twice int GENERATED ALWAYS AS (id * 2) STORED); ALTER TABLE "order" REPLICA IDENTITY FULL;
		INSERT INTO "order" VALUES (1);`, "item", "order")
	const application = `UPDATE item SET note = 'x'; UPDATE "order" SET id = 2;`

	r.mentions(r.source.Publish(r.ctx, r.needs), "public.child", "REPLICA IDENTITY")
	r.Exec(application)

	r.need("item+", "order")
	r.verify()
	r.Exec(application)
}

func TestWhatIsNotInTheLogIsAFinding(t *testing.T) {
	r := newRig(t, pgtest.Database(t), "CREATE UNLOGGED TABLE scratch (id int); CREATE VIEW sight AS SELECT 1 AS id;", "scratch+", "sight+")

	codes, _ := r.check()

	r.equal(codes, []string{"unlogged-table", "not-a-table"})
}

func TestAPublicationOfAllTablesIsAFinding(t *testing.T) {
	r := newRig(t, pgtest.Database(t), item, "item")

	r.script("CREATE PUBLICATION SLOT FOR ALL TABLES")

	r.mentions(r.source.Publish(r.ctx, r.needs), "FOR ALL TABLES", "DROP PUBLICATION")
}

func TestTheFixesForAnUnprivilegedRoleWorkAsPrinted(t *testing.T) {
	r := newRig(t, pgtest.Database(t), item+readings+"ALTER TABLE item ENABLE ROW LEVEL SECURITY;", "item", "reading+")
	r.asReader()

	codes, findings := r.check()
	r.equal(codes, []string{"no-select", "row-security", "no-select", "publication-needed"})
	for _, f := range findings {
		if !f.Warning {
			r.Exec(strings.TrimPrefix(f.Fixes[0], "as a superuser or the tables' owner, run: "))
		}
	}

	codes, _ = r.check()
	r.equal(codes, []string{})
	r.firstStart().Close()
	r.Exec("CREATE TABLE east (LIKE reading); ALTER TABLE reading ATTACH PARTITION east FOR VALUES IN (3); INSERT INTO east VALUES (3, 3);")
	r.verify()
	r.expect("insert east<reading> (3 3)")
	r.mentions(r.replicate().Teardown(r.ctx), "DROP PUBLICATION")
}

func TestTeardownLeavesNothing(t *testing.T) {
	r := started(t, item, "item")

	r.must(r.replicate().Teardown(r.ctx))
	r.must(r.replicate().Teardown(r.ctx))

	var left int
	r.must(scan(r.ctx, r.source.pool, `SELECT count(*) FROM (
		SELECT FROM pg_publication UNION ALL SELECT FROM pg_replication_slots WHERE database = current_database()) things`, nil, &left))
	r.equal(left, 0)
}

func TestStandbyNamesMatchAsInPostgreSQL(t *testing.T) {
	for setting, want := range map[string]bool{
		"": false, "*": true, `"*"`: true, "ANY 1 (a, *)": true, "2(a,WALMAP_shop)": true, `"walmap_shop"`: true,
		"walmap_shop2": false, `"a, walmap_shop"`: false,
	} {
		if got := namesStandby(setting, "walmap_shop"); got != want {
			t.Errorf("%s: got %v", setting, got)
		}
	}
}

func TestConnectingFailsWithItsCauseAndWithoutThePassword(t *testing.T) {
	address := pgtest.Database(t).Server.Address()
	for url, want := range map[string]string{
		"postgres://postgres:swordfish@%s/nowhere":                 "refused",
		"postgres://nobody:swordfish@%s/postgres":                  "refused",
		"postgres://postgres:swordfish@%s/postgres?sslmode=maybe":  "finding",
		"postgres://postgres:swordfish%%zz@%s/postgres":            "finding",
		"postgres://postgres:swordfish@%s/postgres?password=%%zz&": "finding",
		"password='swordfish host=%s":                              "finding",
	} {
		_, err := Connect(t.Context(), Config{URL: fmt.Sprintf(url, address), Name: "shop"})
		outside, _ := errors.AsType[*fault.Outside](err)
		_, isFinding := errors.AsType[finding.List](err)
		if got := map[string]bool{"refused": outside != nil && outside.Refused, "finding": isFinding}; !got[want] || strings.Contains(err.Error(), "swordfish") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestAConnectionThatHasEndedDropsNoSlot(t *testing.T) {
	r := started(t, item, "item")
	zombie := r.replicate()
	zombie.Close()

	if zombie.DropSlot(r.ctx) == nil {
		t.Error("the slot was dropped")
	}
	r.must(r.replicate().Resumable(r.ctx, r.facts, r.position))
}
