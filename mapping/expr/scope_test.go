package expr

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"walmap/capture/change"
	"walmap/mapping/value"
)

// joined is the manual's row with two lines, of which only the first has an item.
type joined struct {
	*fixture
	scope   Scope
	fetches map[string]int
}

func newJoined(t testing.TB) *joined {
	t.Helper()
	j := &joined{fixture: wideFixture(t), fetches: map[string]int{}}
	record := func(text string) value.Value { return value.OfRow(&value.Record{Columns: change.Row{cellOf(text)}}) }
	item := &Join{Name: "item", Shape: &Shape{Table: "items", Columns: []*Column{{Name: "name", Type: columnType("text")}}}}
	item.Fetch = func(_ *Env, line *value.Record) (value.Value, error) {
		j.fetches["item"]++
		if string(line.Columns[0].Text) != "2" {
			return value.Value{}, nil
		}
		return record("tea"), nil
	}
	lines := &Join{Name: "lines", Many: true, Shape: &Shape{
		Table: "lines", Columns: []*Column{{Name: "qty", Type: columnType("integer")}}, Joins: []*Join{item},
	}}
	lines.Fetch = func(*Env, *value.Record) (value.Value, error) {
		j.fetches["lines"]++
		return value.OfList([]value.Value{record("2"), record("5")}), nil
	}
	twins := &Join{Name: "twins", Shape: item.Shape, Fetch: func(*Env, *value.Record) (value.Value, error) {
		return value.Value{}, value.Error("several rows match")
	}}
	j.scope = j.fixture.scope().WithJoin(lines).WithJoin(twins).WithJoin(&Join{Name: "unknown"})
	return j
}

func TestJoinedRowsHaveMembersWhereverTheyGo(t *testing.T) {
	j := newJoined(t)
	j.expect(t, j.scope, map[string]string{
		`map(lines, #.item.name)`:                 `["tea",null]`,
		`sum(filter(lines, .item == nil), .qty)`:  `5`,
		`sortBy(lines, .qty, "desc")[0].qty`:      `5`,
		`(find(lines, .qty > 9) ?? lines[0]).qty`: `2`,
		`[lines[7].qty, lines[7].item.name]`:      `[null,null]`,
		`row.id > 9 ? twins.name : "not fetched"`: `"not fetched"`,
		`twins.name ?? "an error is not nil"`:     rowError,
		`lines.qty`:                               checkError,
		`lines[0].price`:                          checkError,
		`string(lines)`:                           checkError,
		`lines[0] == lines[1]`:                    checkError,
		`(lines[0] ?? twins).qty`:                 checkError,
		`unknown.x`:                               checkError,
	})
}

func TestAJoinIsFetchedOnceForEachParent(t *testing.T) {
	j := newJoined(t)
	for range 2 {
		j.expect(t, j.scope, map[string]string{`count(lines, .item != nil) + count(lines, .item.name == "tea")`: "2"})
	}
	if diff := cmp.Diff(map[string]int{"lines": 2, "item": 4}, j.fetches); diff != "" {
		t.Error(diff)
	}
}

func TestALetIsEvaluatedOnlyWhenUsedAndOnceForARow(t *testing.T) {
	f := newFixture()
	decodes := 0
	f.add("n", "integer", "0", "0").Decode = func([]byte, *value.Arena) (value.Value, error) {
		decodes++
		return value.OfInt(0), nil
	}
	scope := f.scope()
	scope = scope.WithLet("share", mustCompile(t, "1 / row.n", scope))
	for _, step := range []struct {
		source  string
		fails   bool
		decodes int
	}{{"true || share > 0", false, 0}, {"share + share", true, 1}, {"share ?? 0", true, 1}} {
		if _, err := mustCompile(t, step.source, scope).Eval(&f.env); (err != nil) != step.fails || decodes != step.decodes {
			t.Errorf("%s: %v after %d decodes", step.source, err, decodes)
		}
	}
}

func TestALetThatReadsTheIDFollowsTheEvent(t *testing.T) {
	f := newFixture()
	scope := f.scope()
	scope = scope.WithLet("id", mustCompile(t, "event.id", scope))
	e := mustCompile(t, "id", scope)
	for _, id := range []string{"first", "second"} {
		f.env.ID = func(*Env) ([]byte, error) { return []byte(id), nil }
		if v, _ := e.Eval(&f.env); v.Text() != id || !e.ReadsID || !e.ReadsEvent {
			t.Errorf("got %v, want %s", v, id)
		}
	}
}

func TestLetsThatDoubleCostNoMoreThanTheirNumber(t *testing.T) {
	f := manualFixture(t)
	scope := f.scope()
	scope = scope.WithLet("n", mustCompile(t, "decimal(row.id)", scope)).WithLet("s", mustCompile(t, `"x"`, scope))
	for range 100 {
		scope = scope.WithLet("n", mustCompile(t, "n + n", scope)).WithLet("s", mustCompile(t, "s + s", scope))
	}
	f.expect(t, scope, map[string]string{"n / 2 ** 100": "7", "s": rowError})
}

func TestAVariableIsReadFromTheEnv(t *testing.T) {
	f := newFixture()
	scope, it := f.scope().WithVariable("event", value.Of(value.Int))
	f.env.Set(it, value.OfInt(250))
	f.expect(t, scope, map[string]string{"event / 100": "2.5"})
}

func TestAnExpressionSaysWhatItReadsAndWhere(t *testing.T) {
	j := newJoined(t)
	scope := j.scope.WithLet("inner", mustCompile(t, `hmac("pii", old.name)`, j.scope))
	scope = scope.WithLet("outer", mustCompile(t, "inner + row.status", scope))
	e := mustCompile(t, `changed(row.id) && outer in map(lines, .item.name) && row.status != ""`, scope)

	var got []string
	for _, read := range e.Reads {
		name := "join " + fmt.Sprint(read.Join != nil && read.Join.Many)
		if read.Column != nil {
			name = fmt.Sprintf("%s.%s old=%t changed=%t", read.Shape, read.Column.Name, read.Old, read.Changed)
		}
		if read.Let != nil {
			name += " let@" + strconv.Itoa(read.LetAt)
		}
		got = append(got, fmt.Sprint(read.Offset, " ", name))
	}
	want := []string{
		"8 shop.orders.id old=false changed=true",
		"8 shop.orders.id old=true changed=true",
		"19 shop.orders.name old=true changed=false let@12",
		"19 shop.orders.status old=false changed=false let@8",
		"32 join true",
		"39 join false",
		"39 items.name old=false changed=false",
	}
	if diff := cmp.Diff(want, got) + cmp.Diff([]string{"pii"}, e.Secrets); diff != "" {
		t.Error(diff)
	}
}
