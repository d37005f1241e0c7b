package mapping_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"walmap/capture/change"
	"walmap/internal/goldentest"
	"walmap/internal/mappingtest"
	"walmap/internal/project"
	"walmap/mapping"
	"walmap/mapping/value"
)

func read(t testing.TB, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

// A folder with a migration.sql shows what Undeclared makes of it.
func TestFindings(t *testing.T) {
	goldentest.Run(t, "testdata/findings", func(t *testing.T, dir string) string {
		p, script := project.Load(dir), read(t, dir, "schema.sql")
		must(t, p.Findings.Err())
		in := inputOf(p, catalogOf(t, script))
		in.OtherTables = slices.SortedFunc(maps.Keys(in.Catalog), change.TableName.Compare)
		_, found := mapping.Check(in)
		if migration, err := os.ReadFile(filepath.Join(dir, "migration.sql")); err == nil {
			must(t, found.Err())
			in.Verified, in.Catalog = in.Catalog, catalogOf(t, script+string(migration))
			found = mapping.Undeclared(in)
		}
		return found.Error() + "\n"
	})
}

func TestEveryCodeHasAGoldenFolder(t *testing.T) {
	for _, code := range regexp.MustCompile(`= "(.+)"`).FindAllStringSubmatch(read(t, "codes.go"), -1) {
		if folders, _ := filepath.Glob("testdata/findings/" + code[1] + "*"); len(folders) == 0 {
			t.Errorf("no folder shows %s", code[1])
		}
	}
}

var counted = contract("Counted", "n long?")

func TestTablesAreAskedOnlyForWhatRulesNeed(t *testing.T) {
	script := read(t, "testdata/findings/_base/schema.sql")
	const buyer = "joins: {buyer: {table: buyer, match: {id: row.buyer_id}}}"
	need := func(table string, updates, rows bool, columns ...string) change.Need {
		return change.Need{Table: public(table), Updates: updates, Rows: rows, Columns: columns}
	}
	cases := map[string]struct {
		top, rule string
		needs     []change.Need
		kept      []string
	}{
		"inserts, with a long value and old": {
			"table: ticket", "on: insert, when: old.seats == nil, fields: {n: len(row.note)}",
			[]change.Need{need("ticket", false, false, "id", "seats", "note")}, nil,
		},
		"net inserts": {
			"table: ticket", "on: insert, per: transaction, fields: {n: len(row.note)}",
			[]change.Need{need("ticket", true, false, "id", "note")}, nil,
		},
		"a state of fixed width": {
			"table: ticket", "on: state, fields: {n: row.seats}",
			[]change.Need{need("ticket", true, true, "id", "seats")}, nil,
		},
		"a let that nothing uses": {
			"table: ticket\nlet: {gone: old.note}", "on: delete, fields: {n: row.id}",
			[]change.Need{need("ticket", true, false, "id")}, nil,
		},
		"remember": {
			"table: ticket\nremember: true", "on: update, fields: {n: len(old.note)}",
			[]change.Need{need("ticket", true, true, "id", "note")}, []string{"ticket"},
		},
		"inserts that may be moves": {
			"table: scan", "on: insert, fields: {n: 1}",
			[]change.Need{need("scan", true, false, "id", "day")}, nil,
		},
		"a join": {
			"table: ticket\n" + buyer, "on: insert, fields: {n: buyer.age}",
			[]change.Need{need("buyer", true, true, "id", "age"), need("ticket", false, false, "id", "buyer_id")},
			[]string{"buyer"},
		},
		"a join that no rule reads": {
			"table: ticket\n" + buyer, "on: insert, fields: {n: 1}",
			[]change.Need{need("buyer", true, true, "id", "name", "town_id", "age"), need("ticket", false, false, "id", "buyer_id")},
			[]string{"buyer"},
		},
		"a join that is followed": {
			"table: ticket\n" + buyer, "on: becomes, when: buyer.age > 17, fields: {n: 1}",
			[]change.Need{need("buyer", true, true, "id", "age"), need("ticket", true, true, "id", "buyer_id")},
			[]string{"buyer", "ticket"},
		},
		"a join within the transaction": {
			"table: ticket\njoins: {buyer: {table: buyer, match: {id: row.buyer_id}, within: transaction}}",
			"on: insert, fields: {n: buyer.age}",
			[]change.Need{need("buyer", true, false, "id", "age"), need("ticket", false, false, "id", "buyer_id")}, nil,
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, script, c.top+"\ntopic: out\nkey: row.id\nevents: [{contract: Counted, "+c.rule+"}]", counted)
			var kept []string
			for _, table := range r.program.Tables {
				if table.Kept {
					kept = append(kept, table.Name.Name)
				}
			}
			same(t, r.program.Needs(), c.needs)
			same(t, kept, c.kept)
		})
	}
}

func TestTopicsAndSubjectsAreKnownWithoutADatabase(t *testing.T) {
	p := mappingtest.Project(t, []string{`
table: ticket
key: row.id
events:
  - {contract: Counted, on: [insert, delete], topic: log, fields: {n: row.seats}}
  - {contract: Counted, on: state, topic: now, key: {contract: Key, fields: {id: row.id}}, fields: {n: row.seats}}
`}, counted, contract("Key", "id int"))
	program, found := mapping.Check(inputOf(p, nil))
	must(t, found.Err())

	var subjects []string
	for _, use := range program.Uses() {
		subjects = append(subjects, use.Subject)
	}

	same(t, program.Topics, []mapping.Topic{{Name: "log"}, {Name: "now", State: true}})
	same(t, subjects, []string{"log-Counted", "now-value", "now-key"})
}

func TestOnTruncateConcernsRulesThatSeeDeletes(t *testing.T) {
	const pass, halt, remove = mapping.TruncatePass, mapping.TruncateHalt, mapping.TruncateDelete
	for word, want := range map[string][]mapping.Truncation{
		"halt": {pass, halt, halt}, "ignore": {pass, pass, pass}, "delete": {remove, remove, remove},
	} {
		r := newRig(t, tickets, `
table: ticket
key: row.id
remember: true
on_truncate: `+word+`
events:
  - {contract: Counted, on: update, topic: a, fields: {n: 1}}
  - {contract: Counted, on: delete, topic: b, fields: {n: 1}}
  - {contract: Counted, on: state, topic: c, fields: {n: 1}}
`, counted)
		rules := r.program.Rules
		same(t, []mapping.Truncation{rules[0].OnTruncate, rules[1].OnTruncate, rules[2].OnTruncate}, want)
	}
}

func TestReadsAndFieldTypesNeedNoContract(t *testing.T) {
	p := mappingtest.Project(t, []string{`
table: ticket
topic: out
key: row.id
joins: {buyer: {table: buyer, match: {id: row.buyer_id}}}
let: {price: row.cents / 100}
events:
  - contract: Unwritten
    on: insert
    fields:
      each: price / row.seats
      by:
        name: buyer.name
        kind: {$value: person}
`})
	program, _ := mapping.Check(inputOf(p, catalogOf(t, read(t, "testdata/findings/_base/schema.sql"))))
	rule := program.Rules[0]

	ticket := func(column string) mapping.ColumnRef {
		return mapping.ColumnRef{Table: public("ticket"), Column: column}
	}
	name := mapping.ColumnRef{Table: public("buyer"), Column: "name"}
	same(t, rule.Reads, []mapping.ColumnRef{
		{Table: name.Table, Column: "id"}, name, ticket("buyer_id"), ticket("cents"), ticket("id"), ticket("seats"),
	})
	same(t, rule.Fields[0].Type.Kind, value.Decimal)
	same(t, rule.Fields[1].Fields[0].Column, &name)
}
