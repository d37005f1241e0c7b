package mapping_test

import (
	"errors"
	"strings"
	"testing"

	"walmap/capture/change"
	"walmap/internal/fault"
	"walmap/internal/mappingtest"
	"walmap/mapping"
)

const sales = "CREATE TABLE sale (id int PRIMARY KEY, stat_cd char(3), gift text, total int, rate real);"

func saleMapping(columns, field string) string {
	return "table: sale\ntopic: out\nkey: row.id\ncolumns: {" + columns + "}\nevents:\n" +
		"  - {contract: Seen, on: insert, fields: {v: '" + field + "'}}\n"
}

func TestADeclarationWorksOnBothSidesOfItsMigration(t *testing.T) {
	const old = "1|P  |N|2500|0.5"
	for name, c := range map[string]struct{ columns, field, kind, migration, row, want string }{
		"renamed":     {"status: {was: [stat_cd]}", "row.status", "string", "RENAME stat_cd TO status", old, "P"},
		"renamed key": {"id: {was: [number]}", "row.id", "int", "RENAME id TO number", old, "1"},
		"dropped":     {"gift: {default: N}", "row.gift", "string", "DROP gift", "1|P|2500|0.5", "N"},
		"dropped to nil": {
			"total: {default: null}", "(row.total ?? 2500) + 1", "int", "DROP total", "1|P|N|0.5", "2501",
		},
		"added":            {"seats: {default: 2}", "row.seats * 2", "int", "ADD seats bigint", old + "|2", "4"},
		"added, of digits": {"zip: {default: 10}", `row.zip + "!"`, "string", "ADD zip text", old + "|10", "10!"},
		"added boolean":    {"vip: {default: false}", "not row.vip", "boolean", "ADD vip boolean", old + "|f", "true"},
		"converted": {
			"total: {from_type: {int: it / 100}}", "row.total", money,
			"ALTER total TYPE numeric(12,2) USING total / 100.0", "1|P|N|25.00|0.5", "25.00",
		},
		"converted to boolean": {
			`gift: {from_type: {text: it == "Y"}}`, "row.gift", "boolean",
			"ALTER gift TYPE boolean USING gift = 'Y'", "1|P|f|2500|0.5", "false",
		},
		"renamed and converted": {
			"amount: {was: [total], from_type: {integer: string(it)}}", "row.amount", "string",
			"ALTER total TYPE text; ALTER TABLE sale RENAME total TO amount", old, "2500",
		},
		"widened":   {"", "row.total", "long", "ALTER total TYPE bigint", old, "2500"},
		"reordered": {"", "row.total", "long", "DROP stat_cd, DROP gift, ADD gift int", "1|2500|0.5|7", "2500"},
	} {
		t.Run(name, func(t *testing.T) {
			p := mappingtest.Project(t, []string{saleMapping(c.columns, c.field)}, contract("Seen", "v "+c.kind))
			before, after := catalogOf(t, sales), catalogOf(t, sales+"ALTER TABLE sale "+c.migration)
			recalling := inputOf(p, after)
			recalling.Verified = before
			must(t, mapping.Undeclared(recalling).Err())

			for _, in := range []mapping.Input{inputOf(p, before), recalling, inputOf(p, after)} {
				r := rigFor(t, in)
				r.catalog = before
				r.insert(old, "1 {v:"+c.want+"}")
				r.catalog = after
				r.insert(c.row, "1 {v:"+c.want+"}")
			}
		})
	}
}

func TestAWidenedColumnKeepsItsValues(t *testing.T) {
	before := catalogOf(t, sales)
	after := catalogOf(t, sales+"ALTER TABLE sale ALTER stat_cd TYPE text, ALTER total TYPE bigint, ALTER rate TYPE float8")

	padded := rigFor(t, inputOf(mappingtest.Project(t, []string{saleMapping("", "row.stat_cd")}, contract("Seen", "v string")), after))
	padded.catalog = before
	padded.insert("1|P  |N|1|0.5", "1 {v:P}")

	exact := rigFor(t, inputOf(mappingtest.Project(t, []string{saleMapping("", "row.rate")}, contract("Seen", "v double")), after))
	exact.catalog = before
	exact.insert("1|P|N|1|0.1", "1 {v:0.10000000149011612}")

	narrow := rigFor(t, inputOf(mappingtest.Project(t, []string{saleMapping("", "row.total")}, contract("Seen", "v int")), before))
	narrow.catalog = after
	narrow.insert("1|P|N|5000000000|0.5", "! field v: the number is beyond the range of an int")
}

func TestSpellingOutATimestampsSixPlacesChangesNothing(t *testing.T) {
	const stamped = sales + "ALTER TABLE sale ADD at timestamp;"
	p := mappingtest.Project(t, []string{saleMapping("", "string(row.at)")}, contract("Seen", "v string"))
	for places, fits := range map[string]bool{"6": true, "3": false} {
		in := inputOf(p, catalogOf(t, stamped+"ALTER TABLE sale ALTER at TYPE timestamp("+places+")"))
		in.Verified = catalogOf(t, stamped)

		if err := mapping.Undeclared(in).Err(); fits != (err == nil) {
			t.Errorf("timestamp(%s) gave %v", places, err)
		}
	}
}

func TestAnUndeclaredChangeHaltsAndShowsWhatToDeclare(t *testing.T) {
	for migration, clue := range map[string]string{
		"RENAME total TO amount":   "was: [total]",
		"DROP total":               "{total: {default: VALUE}}",
		"ALTER total TYPE numeric": "{total: {from_type: {integer: it}}}",
		"ALTER rate TYPE float8":   "is double precision in a logged change, but real to the rules; it is read by Seen",
	} {
		r := newRig(t, sales, saleMapping("", "row.total * row.rate"), contract("Seen", "v double"))

		_, err := r.table.Bind(relationOf(catalogOf(t, sales+"ALTER TABLE sale "+migration)[r.table.Name]))

		halt, _ := errors.AsType[*fault.Halt](err)
		if halt == nil || halt.Kind != fault.TableChanged || !strings.Contains(halt.Error(), clue) {
			t.Errorf("%s gave %v, want a halt that says %s", migration, err, clue)
		}
	}
}

func TestAFailedConversionFailsOnlyTheRulesThatReadIt(t *testing.T) {
	r := newRig(t, sales, saleMapping("gift: {from_type: {text: string(int(it))}}", "row.gift")+
		"  - {contract: Seen, name: other, on: insert, fields: {v: row.stat_cd}}", contract("Seen", "v string?"))

	r.insert("1|P|~|1|1", "1 {v:null}", "1 {v:P}")
	r.insert("1|P|secret|1|1", "! field v: converting gift from text: the text is not a valid decimal", "1 {v:P}")
}

func TestColumnsThatAreOnlyCarriedAlongMayChange(t *testing.T) {
	r := newRig(t, shop, `
table: ord
topic: out
key: row.id
joins: {customer: {table: customer, match: {id: row.customer_id}}}
events: [{contract: Counted, on: insert, fields: {n: 1}}]
`, counted)
	r.catalog = catalogOf(t, shop+"ALTER TABLE customer DROP name, ALTER boss_id TYPE text")

	same(t, r.slots("customer", "1|x"), mappingtest.Row("1|?|?"))
}

func TestAnUpdateWithNoOldRowKeepsItsKey(t *testing.T) {
	r := newRig(t, sales, strings.Replace(saleMapping("vip: {default: N}", `row.vip + string(row.total)`), "insert", "update", 1),
		contract("Seen", "v string"))

	c := r.project(r.table, change.Update, "", "1|P|?|25|1")

	same(t, c.Old, mappingtest.Row("1|?|N"))
	same(t, c.New, mappingtest.Row("1|25|N"))
	same(t, r.table.Missing, []string{"vip"})
}
