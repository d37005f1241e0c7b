package value

import (
	"os"
	"regexp"
	"testing"

	"github.com/jackc/pgx/v5"

	"walmap/capture/change"
	"walmap/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func pinnedSession(t *testing.T) *pgx.Conn {
	t.Helper()
	conn := pgtest.Database(t).Connect()
	_, err := conn.Exec(t.Context(), `SET DateStyle = ISO; SET TimeZone = UTC; SET IntervalStyle = iso_8601;
		SET bytea_output = hex; SET extra_float_digits = 3; SET lc_monetary = 'C'`)
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

// sent gives what the server sends for a literal of a type, and that type as the catalog has it.
func sent(t *testing.T, conn *pgx.Conn, typeName, literal string) ([]byte, change.Type) {
	t.Helper()
	result := conn.PgConn().ExecParams(t.Context(), "SELECT $1::text::"+typeName, [][]byte{[]byte(literal)}, nil, nil, nil).Read()
	if result.Err != nil {
		t.Fatal(result.Err)
	}
	field := result.FieldDescriptions[0]
	typ, element := change.Type{OID: field.DataTypeOID, Modifier: field.TypeModifier, MoneyScale: 2}, change.Type{MoneyScale: 2}
	const query = "SELECT CASE typcategory WHEN 'A' THEN typelem ELSE 0 END, ascii(typdelim::text) FROM pg_type WHERE oid = $1"
	if err := conn.QueryRow(t.Context(), query, typ.OID).Scan(&element.OID, &typ.Delimiter); err != nil {
		t.Fatal(err)
	}
	if element.OID != 0 {
		typ.Element = &element
	}
	return result.Rows[0][0], typ
}

// checkColumn decodes a literal as the server sends it, and checks that writing it back gives the server an equal value.
func checkColumn(t *testing.T, conn *pgx.Conn, typeName, literal, wantText string) Type {
	t.Helper()
	text, typ := sent(t, conn, typeName, literal)
	v, err := DecoderFor(typ)(text, new(Arena))
	if err != nil || v.String() != wantText || v.Kind() != TypeOf(typ).Kind {
		t.Errorf("%s %.60s is the %s %.60s (%v), want %.60s", typeName, text, v.Kind(), v, err, wantText)
	}
	written, err := AppendPostgres(nil, v, typ)
	if err != nil {
		t.Fatalf("%s %.60s: %v", typeName, text, err)
	}
	resent, _ := sent(t, conn, typeName, string(written))
	for _, text := range [][]byte{written, resent} {
		if again, err := DecoderFor(typ)(text, nil); err != nil || !Equal(v, again) {
			t.Errorf("%s %.60s is written as %.60s, which is %.60s (%v)", typeName, literal, written, again, err)
		}
	}
	return TypeOf(typ)
}

func TestTheManualsColumnsHaveTheirTypesAndTexts(t *testing.T) {
	page, err := os.ReadFile("../../docs/types.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("(?m)^\\| `(.*)` \\| (.*) \\| `(.*)` \\| `(.*)` \\|$").FindAllStringSubmatch(string(page), -1)
	if len(rows) == 0 {
		t.Fatal("the page has no examples")
	}
	conn := pinnedSession(t)
	for _, row := range rows {
		if got := checkColumn(t, conn, row[1], row[3], row[4]); got.String() != row[2] {
			t.Errorf("%s is %s, want %s", row[1], got, row[2])
		}
	}
}

func TestExtremeValuesLoseNothing(t *testing.T) {
	conn := pinnedSession(t)
	for _, c := range [][3]string{
		{"bigint", "-9223372036854775808", "-9223372036854775808"},
		{"numeric", "NaN", "NaN"},
		{"numeric", "-0.000", "0"},
		{"numeric", "1e131071", string(appendZeros([]byte("1"), 131071))},
		{"numeric(5,2)", "-0.5", "-0.5"},
		{"money", "-92233720368547758.08", "-92233720368547758.08"},
		{"real", "-3.4028235e38", "-3.4028235e+38"},
		{"float8", "5e-324", "5e-324"},
		{"float8", "-Infinity", "-Infinity"},
		{"bytea", "", `\x`},
		{"char(3)", " a", " a"},
		{"date", "4714-11-24 BC", "-4713-11-24"},
		{"date", "0001-02-29 BC", "0000-02-29"},
		{"date", "5874897-12-31", "+5874897-12-31"},
		{"date", "-infinity", "-infinity"},
		{"time", "00:00:00.000001", "00:00:00.000001"},
		{"timestamp", "294276-12-31 23:59:59.999999", "+294276-12-31T23:59:59.999999"},
		{"timestamptz", "4714-11-24 00:00:00.5+00 BC", "-4713-11-24T00:00:00.5Z"},
		{"timestamptz", "infinity", "infinity"},
		{"text[]", `{"NULL",null,"","a,b","{c}"," d ","\"e\"","f\\"}`, `["NULL",null,"","a,b","{c}"," d ","\"e\"","f\\"]`},
		{"text[]", "{}", "[]"},
		{"char(3)[]", "{a}", `["a"]`},
		{"bytea[]", `{"\\x00ff",a}`, `["\\x00ff","\\x61"]`},
		{"money[]", "{1234.5}", "[1234.5]"},
		{"numeric(4,1)[]", "{1.5,NaN}", `[1.5,"NaN"]`},
		{"timestamptz[]", `{"0001-01-01 00:00+00 BC"}`, `["0000-01-01T00:00:00Z"]`},
		{"jsonb[]", `{"{\"a\": [1]}","\"b\""}`, `[{"a":[1]},"b"]`},
		{"box[]", "{(1,1),(0,0);(2,2),(0,0)}", `["(1,1),(0,0)","(2,2),(0,0)"]`},
	} {
		checkColumn(t, conn, c[0], c[1], c[2])
	}
}
