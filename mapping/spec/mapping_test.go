package spec

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"walmap/capture/change"
	"walmap/internal/finding"
)

func plain(value string) Text { return Text{Value: value} }

func TestEveryMappingKeyIsRead(t *testing.T) {
	got, found := ReadMapping("m.yaml", fixture(t, "mapping"))

	id := &Field{Name: plain("order_id"), Expression: plain("row.ord_no")}
	labels := &Field{Name: plain("labels"), Constant: &Constant{Kind: List, Items: []*Constant{
		{Text: plain("a")}, {Kind: Object, Members: []Member{{plain("b"), &Constant{Kind: Null, Text: plain("null")}}}},
	}}}
	lines := &Field{Name: plain("lines"), If: plain("lines != nil"), Record: &Record{
		Each: plain("lines"), As: plain("line"), Type: plain("shop.v1.Line"),
		Fields: []*Field{{Name: plain("quantity"), Expression: plain("line.qty")}},
	}}
	erp := func(name string) Table { return Table{Name: change.TableName{Schema: "erp", Name: name}} }
	want := &Mapping{
		File: "m.yaml", Table: erp("Orders"), Remember: true, OnError: plain(DeadLetter), OnTruncate: plain(Delete),
		Codes: []Codes{{plain("status"), map[string]string{"N": "no", "010": "007", "on": "off"}}},
		Let:   []Entry{{plain("total"), plain("row.tot_cents / 100")}},
		Columns: []*Column{
			{Name: plain("status"), Was: []Text{plain("stat_cd")}},
			{Name: plain("gift"), Default: &Constant{Text: plain("N")}},
			{Name: plain("total"), FromType: []Entry{{plain("integer"), plain("it / 100")}}},
		},
		Joins: []*Join{{
			Name: plain("lines"), Table: erp("ord_ln"), Match: []Entry{{plain("ord_no"), plain("row.ord_no")}},
			Where: plain(`it.void_flg != "Y"`), Many: true, WithinTransaction: true,
			OrderBy: []Text{plain("it.ln_no"), plain("desc(it.qty)")},
			Columns: []*Column{{Name: plain("qty"), Was: []Text{plain("amount"), plain("count")}}},
			Joins:   []*Join{{Name: plain("item"), Table: erp("itm_mst"), Match: []Entry{{plain("itm_cd"), plain("it.itm_cd")}}}},
		}},
		Rules: []*Rule{{
			Name: plain("shop.v1.Placed"), Contract: plain("shop.v1.Placed"), On: []Text{plain(Insert), plain(Snapshot)},
			Per: plain(PerTransaction), When: plain("row.kind != \"T\"\n  && total > 0"),
			Topic: plain("shop.orders"), Key: Key{Expression: plain("row.ord_no")},
			Each: plain("row.tags"), As: plain("tag"), ID: plain("row.uuid"), Headers: []Entry{{plain("origin"), plain("row.source")}},
			Fields: &Record{Fields: []*Field{id, {Name: plain("currency"), Constant: &Constant{Text: plain("EUR")}}, labels, lines}},
		}, {
			Name: plain("current"), Contract: plain("shop.v1.Order"), On: []Text{plain(State)}, Per: plain(PerTransaction),
			Topic:  plain("shop.state"),
			Key:    Key{Contract: plain("shop.v1.Key"), Fields: &Record{Fields: []*Field{{Name: plain("number"), Expression: plain("row.ord_no")}}}},
			Fields: &Record{Fields: []*Field{id, labels, lines, {Name: plain("currency"), Expression: Text{Value: `"USD"`, Quoted: true}}}},
		}},
	}
	if diff := cmp.Diff(want, got, byValue); diff != "" || len(found) > 0 {
		t.Errorf("%s\n%s", found, diff)
	}
}

func TestATestFileIsRead(t *testing.T) {
	got, found := ReadTestFile("t.yaml", fixture(t, "test"))

	seven := func(name string) *Constant {
		return &Constant{Kind: Object, Members: []Member{{plain(name), &Constant{Text: plain("7")}}}}
	}
	want := []*Expectation{{
		Contract: plain("shop.v1.Shipped"), Topic: plain("shop.orders"), Key: &Constant{Text: Text{Value: "7", Quoted: true}},
		Value: seven("order_id"), Headers: []Entry{{plain("origin"), plain("web")}},
	}, {Key: seven("number"), Value: &Constant{Kind: Null, Text: plain("null")}}}
	if diff := cmp.Diff(want, got.Tests[0].Expect, byValue); diff != "" || len(found) > 0 {
		t.Errorf("%s\n%s", found, diff)
	}
	if got.Setup[0].Value != "db/schema.sql" || got.Tests[0].ExpectAt.Line != 8 || got.Tests[1].ExpectAt.Line != 0 {
		t.Errorf("got %+v", got)
	}
}

const ruleHead = "table: t\ntopic: t\nkey: row.id\nevents:\n  - contract: a.B\n    on: insert\n"

func TestPlaceFindsACharacterInEveryStyleOfScalar(t *testing.T) {
	for _, written := range []string{
		`größe + X`, `'"it''s" + X'`, `"\"é\" + X"`, "a +\n      b + X", ">- # X\n      a +\n\n      X", "|\n      a\n        + X\n", "&X a + X",
	} {
		m, found := ReadMapping("m.yaml", ruleHead+"    when: "+written)
		if len(found) > 0 {
			t.Fatal(found)
		}
		when := m.Rules[0].When
		at := when.Place(slices.Index([]rune(when.Value), 'X'))
		if strings.TrimRight(fromColumn(at.Source, at.Column), `'"`) != "X" || at.Line != 7+strings.Count(strings.TrimSpace(written), "\n") {
			t.Errorf("%q: X is not at %s", written, at)
		}
	}
}

func TestAMappingMayBeJSON(t *testing.T) {
	const text = "{\n\t\"table\":\"t\",\"topic\":\"t\",\"key\":\"row.id\",\"remember\":true,\n" +
		`"events":[{"contract":"a.B","on":"insert","when":"row.a\/2 == \"\ud83d\ude00\\\\ud83d\""}]}`

	m, found := ReadMapping("m.yaml", text)

	if len(found) > 0 || m.Rules[0].When.Value != `row.a/2 == "😀\\ud83d"` || !m.Remember {
		t.Errorf("%s\n%+v", found, m)
	}
}

func expressionOf(depth int) *rapid.Generator[string] {
	leaves := rapid.SampledFrom([]string{"row.a", "paid", "1.5", `"x"`, `'y'`, `"a, b"`, `"no. #1"`, `"it's: so"`, `row["Odd Name"]`, "[1, 2]"})
	if depth == 0 {
		return leaves
	}
	return rapid.Custom(func(t *rapid.T) string {
		form := rapid.SampledFrom([]string{"%s", "!%s", "! %s", "(%s)", "%s + %s", "%s ?? %s", "%s ? %s : %s", "f(%s, %s)", "any(%s, # == %s)"}).Draw(t, "form")
		var operands []any
		for range strings.Count(form, "%s") {
			operands = append(operands, expressionOf(depth-1).Draw(t, "operand"))
		}
		return fmt.Sprintf(form, operands...)
	})
}

func TestAnExpressionIsReadWholeOrItsFixWorks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expression := expressionOf(2).Draw(t, "expression")
		layout := rapid.SampledFrom([]string{"    when: %s\n    id: row.id\n", "    when: %s # why\n", "  - {contract: a.B, on: insert, when: %s, id: row.id}\n"}).Draw(t, "layout")
		if oneQuoted.MatchString(expression) {
			return // YAML's quotes and a string's look the same: only an unknown name gives it away
		}
		m, found := ReadMapping("m.yaml", ruleHead+fmt.Sprintf(layout, expression))
		if len(found) == 1 && found[0].Code == "needs-quotes" {
			fixed := strings.ReplaceAll(strings.TrimPrefix(found[0].Fixes[0], "write "), "\n", "\n    ")
			m, found = ReadMapping("m.yaml", ruleHead+fmt.Sprintf(strings.Replace(layout, " # why", "", 1), fixed))
		}
		if len(found) > 0 || m.Rules[len(m.Rules)-1].When.Value != expression {
			t.Fatalf("%s\n%s", expression, found)
		}
	})
}

func TestAFilePastALimitIsRefused(t *testing.T) {
	bomb, chain := "a0: &n0 x\n", "a0: &n0 x\n"
	for i := 1; i < 200; i++ {
		bomb += fmt.Sprintf("a%d: &n%[1]d [*n%d, *n%[2]d]\n", i, i-1)
		chain += fmt.Sprintf("a%d: &n%[1]d [*n%d]\n", i, i-1)
	}
	for _, c := range []struct{ text, code string }{
		{bomb, "alias-limit"},
		{"a: &long " + strings.Repeat("x", 1<<20) + "\nb: [*long, *long, *long, *long, *long]", "alias-limit"},
		{chain, "too-deep"},
		{strings.Repeat("[", 1<<20), "too-deep"},
		{strings.Repeat("- ", 1<<19), "too-deep"},
		{"events: [" + strings.Repeat("x, ", 10_000) + "]", "too-many-findings"},
	} {
		_, found := ReadMapping("m.yaml", c.text)
		if !slices.ContainsFunc(found, func(f *finding.Finding) bool { return f.Code == c.code }) || len(found) > maxFindings+1 {
			t.Errorf("%.40q: want %s, got %.300s", c.text, c.code, found)
		}
	}
}

func FuzzProjectFiles(f *testing.F) {
	for _, kind := range []string{"settings", "mapping", "test"} {
		f.Add(fixture(f, kind))
	}
	f.Add(ruleHead + "    when: !a ? b : c\n    fields: {a: f(b, \"c, d\"), e: [1], g: x, y}\n")
	f.Fuzz(func(t *testing.T, text string) {
		m, inMapping := ReadMapping("m.yaml", text)
		_, inTests := ReadTestFile("t.yaml", text)
		_, inSettings := ReadSettings(text, allSet)
		for _, found := range slices.Concat(inMapping, inTests, inSettings) {
			if found.File == "" || found.Code == "" || found.String() == "" || found.File == SettingsFile && found.Source != "" {
				t.Errorf("a malformed finding: %+v", found)
			}
		}
		if len(inMapping) > 0 {
			return
		}
		if len(m.Rules) == 0 || m.Table.Name.Name == "" {
			t.Fatalf("an incomplete mapping passed: %+v", m)
		}
		for _, rule := range m.Rules {
			if !rule.Contract.Usable() || !rule.Topic.Usable() || len(rule.On) == 0 || rule.Contract.Place(1).Line == 0 {
				t.Errorf("an incomplete rule passed: %+v", rule)
			}
		}
	})
}

func TestAHeaderThatWouldLoseItsSpellingIsRefused(t *testing.T) {
	for written, fix := range map[string]string{
		`"1.10"`: "{$value: 1.10}", "010": "{$value: 010}", "2024-01-01": "{$value: 2024-01-01}", "+49": "{$value: +49}",
		"1.5": "", "100": "", "0": "", "0.5": "", "3 - 1": "",
	} {
		_, found := ReadMapping("m.yaml", "table: t\ntopic: t\nkey: row.id\nevents:\n- contract: C\n  on: insert\n  headers:\n    h: "+written)
		if (len(found) > 0) != (fix != "") || len(found) > 0 && !strings.Contains(found.Error(), fix) {
			t.Errorf("%s gives %v", written, found)
		}
	}
}
