package expr

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"walmap/capture/change"
	"walmap/mapping/value"
)

const (
	rowError   = "row error"
	checkError = "check error"
)

// fixture is a table with one updated row.
type fixture struct {
	shape *Shape
	env   Env
}

func newFixture() *fixture {
	return &fixture{shape: &Shape{Table: "shop.orders"}, env: Env{
		Op:   change.Update,
		Time: time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC),
		ID:   func(*Env) ([]byte, error) { return []byte("the-id"), nil },
	}}
}

func columnType(name string) change.Type {
	if element, ok := strings.CutSuffix(name, "[]"); ok {
		return change.Type{Element: new(columnType(element))}
	}
	if name == "numeric(10,2)" {
		return change.Type{OID: pgtype.NumericOID, Modifier: 10<<16 + 2 + 4}
	}
	aliases := strings.NewReplacer("integer", "int4", "bigint", "int8", "double precision", "float8", "real", "float4")
	t, _ := pgtype.NewMap().TypeForName(aliases.Replace(name))
	return change.Type{OID: t.OID, Modifier: -1}
}

func cellOf(text string) change.Value {
	switch text {
	case "NULL":
		return change.Value{State: change.Null}
	case "ABSENT":
		return change.Value{}
	default:
		return change.Value{State: change.Present, Text: []byte(text)}
	}
}

func (f *fixture) add(name, typeName, old, row string) *Column {
	column := &Column{Name: name, Type: columnType(typeName), Slot: len(f.shape.Columns)}
	f.shape.Columns = append(f.shape.Columns, column)
	f.env.Old, f.env.Row = append(f.env.Old, cellOf(old)), append(f.env.Row, cellOf(row))
	return column
}

func (f *fixture) scope() Scope {
	return NewScope().WithRow(f.shape).WithOld(f.shape).WithEvent().
		WithCodes(map[string]map[string]string{"status": {"N": "NEW", "P": "PAID"}, "numbers": {"2.5": "x", "7": "y"}}).
		WithSecrets(map[string][]byte{"pii": []byte("pepper")})
}

// outcome gives an expression's value as JSON, or rowError or checkError.
func (f *fixture) outcome(source string, scope Scope) (string, error) {
	e, err := Compile(source, scope)
	if err != nil {
		return checkError, err
	}
	f.env.Reset()
	v, err := e.Eval(&f.env)
	if err != nil {
		return rowError, err
	}
	if !conforms(v, e.Type) {
		return "a " + v.Kind().String() + " outside its type", errors.New(e.Type.String())
	}
	return string(value.AppendJSON(nil, v)), nil
}

// conforms tells whether a value keeps all that its static type promises.
func conforms(v value.Value, t value.Type) bool {
	switch {
	case v.IsNil():
		return t.Nullable
	case t.Kind == value.JSON:
		return v.Kind() != value.Row
	case v.Kind() != t.Kind:
		return false
	case t.Kind == value.List:
		for _, element := range v.List() {
			if !conforms(element, *t.Elem) {
				return false
			}
		}
	case t.Kind == value.Map:
		for _, entry := range v.Entries() {
			if !conforms(entry.Value, *t.Elem) {
				return false
			}
		}
	case t.Scaled && v.IsFinite():
		wholeDigits, scale := v.Digits()
		return scale <= t.Scale && (t.Precision == 0 || wholeDigits <= whole(t))
	}
	return true
}

func (f *fixture) expect(t *testing.T, scope Scope, cases map[string]string) {
	t.Helper()
	for source, want := range cases {
		if got, err := f.outcome(source, scope); got != want {
			t.Errorf("%s\n\tgives %s (%v)\n\twant  %s", source, got, err, want)
		}
	}
}

func mustCompile(t testing.TB, source string, scope Scope) *Expression {
	t.Helper()
	e, err := Compile(source, scope)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return e
}

// manualRows gives the rows of the manual's tables whose last heading is this one, without their code marks.
func manualRows(t testing.TB, lastHeading string) [][]string {
	t.Helper()
	page, err := os.ReadFile("../../docs/expressions.md")
	if err != nil {
		t.Fatal(err)
	}
	tables := regexp.MustCompile(`(?m)\| ` + lastHeading + ` \|\n.*\n((?:\|.*\n)+)`)
	var rows [][]string
	for _, table := range tables.FindAllStringSubmatch(string(page), -1) {
		for line := range strings.Lines(table[1]) {
			cells := strings.Split(strings.Trim(line, "| \n"), " | ")
			for i, cell := range cells {
				cells[i] = strings.ReplaceAll(strings.Trim(cell, "`"), `\|`, "|")
			}
			rows = append(rows, cells)
		}
	}
	return rows
}

// manualFixture has the row that the manual's examples read.
func manualFixture(t testing.TB) *fixture {
	t.Helper()
	f := newFixture()
	for _, row := range manualRows(t, "`row`") {
		f.add(row[0], row[1], row[2], row[3])
	}
	return f
}

// wideFixture adds awkward values to the manual's row.
func wideFixture(t testing.TB) *fixture {
	t.Helper()
	f := manualFixture(t)
	for _, column := range [][3]string{
		{"none", "integer", "NULL"}, {"flag", "bool", "NULL"}, {"least", "bigint", "-9223372036854775808"},
		{"amount", "numeric(10,2)", "99999999.99"}, {"nan", "numeric", "NaN"}, {"inf", "double precision", "-Infinity"},
		{"huge", "numeric", "123456789012345678901234567890.125"}, {"r", "real", "0.1"}, {"bin", "bytea", `\x00ff`},
		{"u", "uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}, {"closes", "time", "24:00:00"},
		{"never", "timestamptz", "infinity"}, {"gaps", "numeric[]", "{0.1,NULL,0.2}"}, {"grid", "text[]", "{{a},{b}}"},
		{"nothing", "text[]", "NULL"}, {"scalar", "jsonb", `"text"`}, {"void", "jsonb", "null"},
		{"raw", "json", ` {"k": 1, "k": 2, "a.b": "\u00e9", "far": 1e5000, "big": 9007199254740993, "deep": [1, [2, [3]]]}`},
	} {
		f.add(column[0], column[1], column[2], column[2])
	}
	return f
}
