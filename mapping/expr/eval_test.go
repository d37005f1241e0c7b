package expr

import (
	"errors"
	"strings"
	"testing"

	"walmap/capture/change"
)

func expectAll(t *testing.T, cases map[string]string) {
	t.Helper()
	f := wideFixture(t)
	f.expect(t, f.scope(), cases)
}

func TestNilSpreadsThroughValuesAndIsFalseInConditions(t *testing.T) {
	expectAll(t, map[string]string{
		`[row.none == nil, row.none == row.none, row.none != 1, nil == row.id]`:   `[true,true,true,false]`,
		`[row.none < 1, row.none >= 1, row.note contains "", 1 in row.doc.gone]`:  `[false,false,false,false]`,
		`[not row.flag, row.flag && true, row.flag || true, row.flag ?: false]`:   `[true,false,true,false]`,
		`[row.none + 1, -row.none, row.none / 0, round(row.price, row.none)]`:     `[null,null,null,null]`,
		`[string(row.none), row.note[1:], sha256(row.note), toJSON(row.nothing)]`: `[null,null,null,null]`,
		`[len(row.nothing), any(row.nothing, true), first(row.nothing)]`:          `[null,null,null]`,
		`[row.none in [1, nil], row.none in [1], row.none not in row.sizes]`:      `[true,false,true]`,
		`[sum(row.gaps), mean(row.gaps), min(row.gaps), min(1, row.none)]`:        `[0.3,0.15,0.1,null]`,
		`[sum([]), mean([]), max([])]`:                                            `[0,null,null]`,
		`[sort(row.gaps), sort(row.gaps, "desc")]`:                                `[[0.1,0.2,null],[null,0.2,0.1]]`,
		`row.flag ? "on" : "off"`:                                                 `"off"`,
		`row.none ?? nil ?? 1.5`:                                                  `1.5`,
		`row.id ?? (1 / (row.id - 7))`:                                            `7`,
		`join(row.gaps, "+")`:                                                     `"0.1+0.2"`,
	})
}

func TestNumbersAreExactOrFail(t *testing.T) {
	expectAll(t, map[string]string{
		`0.1 + 0.2 == 0.3`:                   `true`,
		`1_000.000000000000000000001 - 1e3`:  `0.000000000000000000001`,
		`"é" + string(1.10)`:                 `"é1.1"`,
		`row.huge / 1024`:                    `120563270519868827051986882.7052001953125`,
		`2 / 3`:                              `0.6666666666666666666666666666666667`,
		`row.least / -1`:                     `9223372036854775808`,
		`row.least % -1`:                     `0`,
		`[-7 % 2, 7.5 % -2, row.huge % 7]`:   `[-1,1.5,0.125]`,
		`[2 ** 64, 2 ** -2, row.ratio ** 2]`: `[18446744073709551616,0.25,0.0625]`,
		`row.amount * row.amount / 0.008`:    `1249999999750000000.0125`,
		`round(row.amount, 1)`:               `100000000`,
		`[round(-0.5), round(15, -1), round(float(2.675), 2), round(row.huge, -40)]`: `[-1,20,2.68,0]`,
		`[floor(-1e-30), ceil(1e-30), floor(row.ratio), ceil(row.id)]`:               `[-1,1,0,7]`,
		`[int(" 42 "), int(2.0), int(true), int(row.ratio * 4), int("1e3")]`:         `[42,2,1,1,1000]`,
		`[decimal(row.r), decimal("+.5"), decimal(row.ratio * 1e30)]`:                `[0.1,0.5,250000000000000000000000000000]`,
		`[row.r == 0.1, row.r in [0.1], row.ratio > 0, row.id > row.ratio]`:          `[true,true,true,true]`,
		`[row.nan == row.nan, row.nan > row.huge, row.inf < row.least]`:              `[true,true,true]`,
		`[row.nan + 1, row.inf * 2, finite(row.nan), finite(row.never)]`:             `["NaN","-Infinity",null,null]`,
		`float(row.least)`:        `-9223372036854776000`,
		`-row.least`:              rowError,
		`abs(row.least)`:          rowError,
		`row.least - 1`:           rowError,
		`round(row.least, -1)`:    rowError,
		`row.id % 0`:              rowError,
		`row.ratio * 1e308 * 100`: rowError,
		`int(row.price)`:          rowError,
		`int(row.huge * 8)`:       rowError,
		`int(row.nan)`:            rowError,
		`int(row.name)`:           rowError,
		`float(row.raw.big)`:      rowError,
		`float(row.id / 3)`:       rowError,
		`row.id ** 1001`:          rowError,
	})
}

func TestDatesAndTimes(t *testing.T) {
	expectAll(t, map[string]string{
		`[row.due + 1, 1 + row.due, row.due + row.closes, row.due - duration("1us")]`:       `["2024-03-02","2024-03-02","2024-03-02T00:00:00","2024-02-29T23:59:59.999999"]`,
		`[row.due + duration("48h"), row.due - duration("24h"), row.due + duration("25h")]`: `["2024-03-03","2024-02-29","2024-03-02T01:00:00"]`,
		`[row.due < row.wall, row.due == date(row.wall) - 30, row.closes > "23:59"]`:        `[true,true,true]`,
		`[row.never + duration("1h"), atZone(row.never, "UTC"), -duration("1.5s")]`:         `["infinity","infinity","PT-1.5S"]`,
		`[nullIf(row.due, "2024-03-01"), nullIf(row.due, "infinity") ?? "2000-01-01"]`:      `[null,"2024-03-01"]`,
		`[event.time, event.op, event.id]`:                                                  `["2024-05-06T07:08:09Z","update","the-id"]`,
		`atZone(row.due, row.id > 0 ? "Asia/Tokyo" : "UTC")`:                                `"2024-02-29T15:00:00Z"`,
		`parseDate(1022003, "DDMMYYYY")`:                                                    `"2003-02-01"`,
		`parseDate(" 1/2/2003 ", "dd.mm.yyyy")`:                                             `"2003-02-01"`,
		`parseDate(202402.00, "YYYYMM")`:                                                    `"2024-02-01"`,
		`parseTimestamp("2024-02-03T04:05", "YYYY-MM-DDTHH24:MI:SS")`:                       `"2024-02-03T04:05:00"`,
		`parseTimestamp("2024 at 4:5.6", 'YYYY "at" MI:SS.MS')`:                             `"2024-01-01T00:04:05.6"`,
		`parseInstant("2024-02-03t04:05:06.500000000-0130")`:                                `"2024-02-03T05:35:06.5Z"`,
		`row.closes + duration("1s")`:                                                       rowError,
		`row.never - row.at`:                                                                rowError,
		`row.due + row.least`:                                                               rowError,
		`year(atZone(row.never, "UTC"))`:                                                    rowError,
		`atZone(row.wall, row.name)`:                                                        rowError,
		`fromUnix(row.id / 3)`:                                                              rowError,
		`fromUnix(row.least)`:                                                               rowError,
		`parseDate(row.ymd - 10000, "YYYYMMDD")`:                                            rowError,
		`parseDate(row.ymd - 20000000, "YYYYMMDD")`:                                         rowError,
		`parseDate(row.ymd * 10, "YYYYMMDD")`:                                               rowError,
		`parseDate(repeat("0", row.id + 1), "YYYYMMDD")`:                                    rowError,
		`parseInstant(string(row.wall))`:                                                    rowError,
		`parseInstant(string(row.wall) + ".0000001Z")`:                                      rowError,
	})
}

func TestJSONIsCheckedWhenItIsRead(t *testing.T) {
	expectAll(t, map[string]string{
		`[row.raw.k, row.raw["a.b"], row.raw.big + 1, row.raw.deep[-1][0]]`:       `[2,"é",9007199254740994,2]`,
		`[row.doc.n.x, row.doc[0], row.doc.tags.x, row.scalar.x, row.doc?.a?.b]`:  `[null,null,null,null,null]`,
		`[string(row.void), string(row.scalar), row.scalar + "!"]`:                `["null","\"text\"","text!"]`,
		`[row.void == nil, row.scalar == "text", row.doc.n == "5"]`:               `[false,true,false]`,
		`["a" in row.doc.tags, "who" in row.doc, row.doc.n in [5.0]]`:             `[true,true,true]`,
		`[row.doc.n + row.doc.n, row.doc.tags[0] + row.doc.tags[1]]`:              `[10,"ab"]`,
		`[len(row.doc), len(row.doc.tags), len(row.doc.who.name), len(row.void)]`: `[3,2,2,null]`,
		`fromJSON('{"b": 1.0, "a": [2]}') == fromJSON('{"a":[2.00],"b":1}')`:      `true`,
		`[flatten(row.raw.deep), row.doc.tags[1:], row.doc.gone ?? 0]`:            `[[1,2,3],["b"],0]`,
		`toJSON(["\"\n\x01<", row.bin, row.nan])`:                                 `"[\"\\\"\\n\\u0001<\",\"\\\\x00ff\",\"NaN\"]"`,
		"fromJSON(`[\"\\ud83e\\udd8a\\uFFFD\"]`)[0]":                              "\"🦊\uFFFD\"",
		`fromJSON('"\\ud83e' + row.status + '"')`:                                 rowError,
		`row.raw.far`:                            rowError,
		`row.doc.n < "6"`:                        rowError,
		`row.doc.n && true`:                      rowError,
		`upper(row.doc.n)`:                       rowError,
		`map(row.doc, #)`:                        rowError,
		`keys(row.doc.tags)`:                     rowError,
		`row.doc.n + row.doc.who.name`:           rowError,
		`fromJSON(row.name)`:                     rowError,
		`fromJSON(repeat("[", row.cents * 100))`: rowError,
	})
}

func TestTextAndLists(t *testing.T) {
	expectAll(t, map[string]string{
		`[row.name[2:3], row.name[-3:], row.name[5:2], row.name[:99]]`:                        `["ë","Ray","","Zoë Ray"]`,
		`[split("a,,b", ","), split("aé", ""), split("a,b,c", ",", 2)]`:                       `[["a","","b"],["a","é"],["a","b,c"]]`,
		`[replace("aaa", "aa", "b"), replace("a", "", "b"), repeat("a", -1)]`:                 `["ba","a",""]`,
		`[row.bin[1:], len(row.bin), toBase64(row.bin), row.bin == b"\x00\xff"]`:              `["\\xff",2,"AP8=",true]`,
		`row.u == "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"`:                                     `true`,
		`[code("numbers", row.price), code("numbers", 7.00)]`:                                 `["x","y"]`,
		`[code("status", row.note), code("status", row.note, "?"), code("status", "Q", nil)]`: `[null,"?",null]`,
		`map(row.sizes, let outer = #; count(row.sizes, # < outer))`:                          `[2,0,1]`,
		`[row.sizes == [3, 1, 2.0], uniq([1, 1.0, nil, nil])]`:                                `[true,[1,null]]`,
		`{b: 1, "a": 2.5, b: 3, (row.status): 4}`:                                             `{"P":4,"a":2.5,"b":3}`,
		`if row.id < 0 { 1 } else if row.id < 9 { 2.5 } else { 3 }`:                           `2.5`,
		`code("status", row.name)`:                                                            rowError,
		`len(row.grid)`:                                                                       rowError,
		`repeat(row.name, 100000000)`:                                                         rowError,
		`row.least..row.id`:                                                                   rowError,
	})
}

func TestChangedComparesByValue(t *testing.T) {
	for _, c := range []struct{ typeName, old, row, want string }{
		{"numeric", "2", "2.00", "false"},
		{"numeric", "2", "2.01", "true"},
		{"bpchar", "a", "a  ", "false"},
		{"float8", "NaN", "NaN", "false"},
		{"text", "NULL", "NULL", "false"},
		{"text", "NULL", "", "true"},
		{"text", "long", "ABSENT", "false"},
		{"text", "ABSENT", "x", rowError},
		{"json", `{"a":1,"b":2}`, `{"b": 2.0, "a": 1}`, "false"},
		{"jsonb", `null`, `NULL`, "true"},
		{"numeric[]", "{1.0}", "[0:0]={1}", "false"},
		{"text[]", "{{a}}", "{{b}}", "true"},
	} {
		f := newFixture()
		f.add("x", c.typeName, c.old, c.row)
		if got, _ := f.outcome("changed(row.x)", f.scope()); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestOnlyAnUpdateHasAnOldRow(t *testing.T) {
	f := manualFixture(t)
	f.env.Old = nil
	for op, want := range map[change.Op]string{
		change.Insert: "[true,null]", change.Snapshot: "[true,null]", change.Delete: "[false,null]",
	} {
		f.env.Op = op
		f.expect(t, f.scope(), map[string]string{"[changed(row.id), old.id]": want})
	}
}

func TestAValueThatWasNotLoggedIsNeverNil(t *testing.T) {
	f := newFixture()
	memo := f.add("memo", "text", "ABSENT", "ABSENT")
	for source, wantOld := range map[string]bool{`row.memo ?? "none"`: false, `old.memo == nil`: true} {
		_, err := f.outcome(source, f.scope())
		if absent, ok := errors.AsType[*AbsentError](err); !ok || absent.Column != memo || absent.Old != wantOld {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestRowErrorsDoNotHoldTheValue(t *testing.T) {
	f := newFixture()
	f.add("x", "text", "NULL", "s3cret")
	for _, source := range []string{
		`int(row.x)`, `decimal(row.x)`, `float(row.x)`, `date(row.x)`, `duration(row.x)`, `parseInstant(row.x)`,
		`parseDate(row.x, "YYYY")`, `code("status", row.x)`, `fromJSON(row.x)`, `fromBase64(row.x)`,
		`atZone(event.time, row.x)`, `padLeft("", 1, row.x)`, `uuid5(row.x, 1)`,
	} {
		if got, err := f.outcome(source, f.scope()); got != rowError || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s gives %s: %v", source, got, err)
		}
	}
}

func TestZonesOfEveryFormOfNameLoadOnce(t *testing.T) {
	for _, name := range []string{"UTC", "Etc/GMT+5", "EST5EDT", "America/Port-au-Prince", "America/Argentina/La_Rioja"} {
		if zone := findZone(name); zone == nil || zone.String() != name || zone != findZone(name) {
			t.Errorf("%s gives %v", name, zone)
		}
	}
}
