package expr

import (
	"errors"
	"strings"
	"testing"

	"walmap/mapping/value"
)

func faults(t *testing.T, source string, scope Scope) Errors {
	t.Helper()
	_, err := Compile(source, scope)
	all, ok := errors.AsType[Errors](err)
	if !ok {
		t.Fatalf("%.80s gives %v", source, err)
	}
	return all
}

// In each source, ‸ marks where the finding points.
func TestAFaultHasItsPlaceItsCodeAndItsFix(t *testing.T) {
	scope := wideFixture(t).scope().WithRefused("later", "later is defined below", "move it up")
	for _, c := range []struct{ source, code, fix string }{
		{`‸`, codeSyntax, "nil"},
		{`row.id ‸= 1`, codeSyntax, "=="},
		{`row.id <‸> 1`, codeSyntax, "!="},
		{`row.id ‸IS NULL`, codeSyntax, "== nil"},
		{`true ‸AND false`, codeSyntax, "lower case"},
		{`row.id‸::text`, codeSyntax, "string(x)"},
		{`row.id ?? 1 ‸+ 2`, codeSyntax, "parentheses"},
		{`‸#.qty`, codeSyntax, "inside map"},
		{`"ë" + row.‸nmae`, codeUnknownColumn, "did you mean name?"},
		{`row[‸"odd name"]`, codeUnknownColumn, "did you mean Odd Name?"},
		{`row[‸row.name]`, codeNotAllowed, `row["name"]`},
		{`‸status == "P"`, codeUnknownName, "row.status"},
		{`‸rwo.id`, codeUnknownName, "did you mean row?"},
		{`‸EUR`, codeUnknownName, `'"EUR"'`},
		{`row.id == ‸NULL`, codeUnknownName, "write nil"},
		{`‸later`, codeUnknownName, "move it up"},
		{`event.‸tme`, codeUnknownName, "did you mean time?"},
		{`‸uper(row.name)`, codeUnknownFunction, "did you mean upper?"},
		{`‸now()`, codeUnknownFunction, "event.time"},
		{`event.time.‸Year()`, codeNotAllowed, "year(x)"},
		{`1; ‸2`, codeNotAllowed, "one expression"},
		{`‸replace(row.name)`, codeArguments, "replace(text, old, new)"},
		{`changed(‸row.doc.n)`, codeArguments, "old.doc.a"},
		{`count(‸row.sizes)`, codeArguments, "len(list)"},
		{`row.name matches ‸row.status`, codeArguments, "quotes"},
		{`code(‸"state", row.id)`, codeUnknownCodes, "did you mean status?"},
		{`hmac(‸"pepper", row.id)`, codeUnknownSecret, "pii"},
		{`toJSON(‸row)`, codeType, "row.id"},
		{`‸old == nil`, codeType, "event.op"},
		{`row.name ‸+ row.id`, codeType, "string(x)"},
		{`row.name ‸% 2`, codeType, "int(x)"},
		{`row.name ‸|| "x"`, codeType, "join text with +"},
		{`row.status ‸== 1`, codeType, "string(x)"},
		{`row.ratio ‸> row.price`, codeType, "float(x)"},
		{`row.ratio ‸* row.doc.n`, codeType, "float(x)"},
		{`row.wall ‸- row.at`, codeType, "atZone"},
		{`row.at ‸+ 1`, codeType, "duration"},
		{`year(‸row.at)`, codeType, "atZone"},
		{`‸row.id && true`, codeType, "x != 0"},
		{`true ? 1 : ‸"a"`, codeType, "string(x)"},
		{`row.id ‸in ["7"]`, codeType, "string(x)"},
		{`row.name.‸x`, codeType, "fromJSON"},
		{`row.sizes.‸qty`, codeType, "map(list, .name)"},
		{`row.due > ‸"1.3.2024"`, codeConstant, "2024-02-29"},
		{`duration(‸"3d")`, codeConstant, "1h30m"},
		{`‸1 / 0`, codeConstant, "constant"},
		{`row.name matches ‸"("`, codeConstant, "RE2"},
		{`parseDate(row.ymd, ‸"YYYY-MM-DD HH:mm")`, codeConstant, "HH24"},
		{`atZone(row.wall, ‸"Europe/Berln")`, codeConstant, "IANA"},
		{`not ‸row.id == 1`, codeType, "not (a == b)"},
		{`row.name == ‸Y`, codeUnknownName, `write "Y"`},
		{`atZone(row.wall, ‸"")`, codeConstant, "IANA"},
		{`atZone(row.wall, ‸"localtime")`, codeConstant, "IANA"},
		{`atZone(row.wall, ‸"Local")`, codeConstant, "IANA"},
		{`uuid5(‸"orders", row.id)`, codeConstant, "uuidgen"},
	} {
		before, after, _ := strings.Cut(c.source, "‸")
		all := faults(t, before+after, scope)
		f := all[0].Finding
		if len(all) != 1 || all[0].Offset != len([]rune(before)) || f.Code != c.code ||
			!strings.Contains(strings.Join(f.Fixes, "\n"), c.fix) || strings.Contains(f.Message, "%!") {
			t.Errorf("%s: %d faults, the first at %d: %s: %s %q", c.source, len(all), all[0].Offset, f.Code, f.Message, f.Fixes)
		}
	}
}

func TestEveryFaultIsReportedOnce(t *testing.T) {
	scope := manualFixture(t).scope().WithFaulty("broken")
	if all := faults(t, `upper(row.a + 1) + string(row.b) + broken.x`, scope); len(all) != 2 {
		t.Errorf("got %d faults", len(all))
	}
	for _, source := range []string{`broken.x + 1`, `changed(row.x)`, `map(broken, #.x)`} {
		if _, err := Compile(source, scope.WithFaulty("row")); !errors.Is(err, ErrReported) {
			t.Errorf("%s gives %v", source, err)
		}
	}
}

func TestMonstrousExpressionsAreRefused(t *testing.T) {
	doubling := "1"
	for range 40 {
		doubling = "(0 < " + doubling + " < 2 ? 1 : 0)"
	}
	for _, source := range []string{
		strings.Repeat("(", 100_000) + "1" + strings.Repeat(")", 100_000),
		strings.Repeat("(", 20_000) + "1" + strings.Repeat(")", 20_000),
		strings.Repeat("1+", 20_000) + "1",
		doubling,
	} {
		if all := faults(t, source, NewScope()); len(all) != 1 || all[0].Finding.Code != codeTooLarge {
			t.Errorf("%.40s gives %v", source, all)
		}
	}
}

func TestTypesKnowTheirDigitsAndWhetherTheyMayBeNil(t *testing.T) {
	f := wideFixture(t)
	f.shape.column("id").NotNull = true
	type facts struct {
		kind                   value.Kind
		nullable               bool
		bits, precision, scale int
	}
	for source, want := range map[string]facts{
		`row.id`:                    {value.Int, false, 32, 10, 0},
		`old.id`:                    {value.Int, true, 32, 10, 0},
		`row.none ?? 0`:             {value.Int, false, 32, 10, 0},
		`row.id + 1`:                {value.Int, false, 64, 11, 0},
		`row.id / 100`:              {value.Decimal, false, 0, 10, 2},
		`row.id / 8`:                {value.Decimal, false, 0, 13, 3},
		`row.id / 3`:                {value.Decimal, false, 0, 0, 0},
		`row.amount * 1.19`:         {value.Decimal, true, 0, 13, 4},
		`round(row.amount, 1)`:      {value.Decimal, true, 0, 10, 1},
		`round(row.price, 2)`:       {value.Decimal, true, 0, 0, 2},
		`sum([row.amount])`:         {value.Decimal, false, 0, 0, 2},
		`row.r + row.r`:             {value.Float, true, 32, 0, 0},
		`row.r + 1`:                 {value.Float, true, 64, 0, 0},
		`row.none < 1`:              {value.Bool, false, 0, 0, 0},
		`code("status", nil, "no")`: {value.Text, false, 0, 0, 0},
	} {
		typ := mustCompile(t, source, f.scope()).Type
		if got := (facts{typ.Kind, typ.Nullable, typ.Bits, typ.Precision, typ.Scale}); got != want {
			t.Errorf("%s is %+v, want %+v", source, got, want)
		}
	}
}

func TestAPlaceMayAskForAConditionAListOrText(t *testing.T) {
	f := manualFixture(t)
	for _, c := range []struct {
		compile            func(string, Scope) (*Expression, error)
		right, want, wrong string
	}{
		{CompileCondition, "row.doc.gone", "nil", "row.id"},
		{CompileList, "row.doc.tags", `["a","b"]`, "row.name"},
		{CompileText, "row.at", "2024-02-29T23:30:00Z", "row"},
	} {
		e, err := c.compile(c.right, f.scope())
		if err != nil {
			t.Fatal(err)
		}
		if v, err := e.Eval(&f.env); err != nil || v.String() != c.want {
			t.Errorf("%s gives %v, %v", c.right, v, err)
		}
		if _, err := c.compile(c.wrong, f.scope()); err == nil {
			t.Errorf("%s is accepted", c.wrong)
		}
	}
}
