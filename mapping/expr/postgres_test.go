package expr

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"walmap/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// generated is a column with a maker of its values.
type generated struct {
	name, typeName string
	next           func(*rand.Rand) string
}

// agree checks, on seeded random rows, that each expression gives the text that PostgreSQL gives for its SQL.
func agree(t *testing.T, columns []generated, cases map[string]string) {
	t.Helper()
	const rows = 1500
	conn := pgtest.Database(t).Connect()
	if _, err := conn.Exec(t.Context(), "SET TimeZone = UTC; SET DateStyle = ISO"); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(2024, 229))
	f := newFixture()
	var arrays, names []string
	var arguments []any
	for i, column := range columns {
		f.add(column.name, column.typeName, "NULL", "NULL")
		values := make([]string, rows)
		for k := range values {
			values[k] = column.next(random)
		}
		arrays = append(arrays, fmt.Sprintf("$%d::text[]::%s[]", i+1, column.typeName))
		names, arguments = append(names, column.name), append(arguments, values)
	}
	for source, sql := range cases {
		e := mustCompile(t, source, f.scope())
		result, _ := conn.Query(t.Context(), fmt.Sprintf("SELECT %s::text, (%s)::text FROM unnest(%s) t(%s)",
			strings.Join(names, "::text, "), sql, strings.Join(arrays, ", "), strings.Join(names, ", ")), arguments...)
		agreed := 0
		for ; result.Next(); agreed++ {
			texts := result.RawValues()
			for i := range columns {
				f.env.Row[i] = cellOf(string(texts[i]))
			}
			f.env.Reset()
			if v, err := e.Eval(&f.env); err != nil || !conforms(v, e.Type) || v.String() != string(texts[len(columns)]) {
				t.Errorf("%s gives %v (%v); the row and PostgreSQL's answer are %q", source, v, err, texts)
				break
			}
		}
		if result.Close(); agreed != rows {
			t.Errorf("%s agreed on %d rows: %v", source, agreed, result.Err())
		}
	}
}

// randomDecimal favours the lengths around 18 digits, where the int64 path ends, and halves, which test rounding.
func randomDecimal(random *rand.Rand) string {
	digits := []byte{"123456789"[random.IntN(9)]}
	alphabet := []string{"0123456789", "05", "9", "0"}[random.IntN(4)]
	for range []int{0, 1, 2, 4, 8, 16, 17, 18, 19, 40}[random.IntN(10)] {
		digits = append(digits, alphabet[random.IntN(len(alphabet))])
	}
	return fmt.Sprintf("%s%se%d", "-"[:random.IntN(2)], digits, 2-random.IntN(len(digits)+6))
}

func between(low, high int) func(*rand.Rand) string {
	return func(random *rand.Rand) string { return strconv.Itoa(low + random.IntN(high-low+1)) }
}

func TestDecimalArithmeticAgreesWithPostgreSQL(t *testing.T) {
	quotient := "(round(a, 400) / b)"
	agree(t, []generated{
		{"a", "numeric", randomDecimal}, {"b", "numeric", randomDecimal}, {"n", "integer", between(-6, 22)},
		{"i", "bigint", func(random *rand.Rand) string { return strconv.FormatInt(int64(random.Uint64())>>random.IntN(64), 10) }},
	}, map[string]string{
		"row.a + row.b":       "trim_scale(a + b)",
		"row.a - row.i":       "trim_scale(a - i)",
		"row.a * row.b":       "trim_scale(a * b)",
		"row.a % row.b":       "trim_scale(a % b)",
		"row.i / 100":         "trim_scale(i * 0.01)",
		"row.i / -0.016":      "trim_scale(i * -62.5)",
		"row.a ** 3":          "trim_scale(a * a * a)",
		"row.a < row.b":       "a < b",
		"row.a >= row.i":      "a >= i",
		"round(row.a, row.n)": "trim_scale(round(a, n))",
		"floor(row.a)":        "floor(a)",
		"ceil(row.a)":         "ceil(a)",
		"abs(-row.a)":         "trim_scale(abs(a))",
		"row.a / row.b": strings.ReplaceAll(
			"trim_scale(CASE WHEN Q * b = a THEN Q ELSE round(Q, 434 - length(trunc(abs(Q) * 1e400)::text)) END)", "Q", quotient),
	})
}

func randomMoment(firstYear, lastYear int) func(*rand.Rand) string {
	return func(random *rand.Rand) string {
		year, era := firstYear+random.IntN(lastYear-firstYear+1), ""
		day := time.Date(year, 1, 1+random.IntN(365), 0, 0, 0, random.IntN(86400e6)*1000, time.UTC)
		if year < 1 {
			year, era = 1-year, " BC"
		}
		return fmt.Sprintf("%04d%s%s", year, day.Format("-01-02 15:04:05.999999"), era)
	}
}

// microsOf gives the SQL for the microseconds of an interval, exactly on every version.
func microsOf(interval string) string {
	return strings.ReplaceAll("((extract(day FROM X)::bigint * 24 + extract(hour FROM X)::bigint) * 60 + "+
		"extract(minute FROM X)::bigint) * 60000000 + extract(microseconds FROM X)::bigint", "X", interval)
}

func TestDatesAgreeWithPostgreSQL(t *testing.T) {
	agree(t, []generated{
		{"d", "date", randomMoment(-4000, 200_000)}, {"a", "timestamp", randomMoment(-4000, 14_000)},
		{"z", "timestamptz", randomMoment(-4000, 14_000)}, {"n", "integer", between(-99_999, 99_999)},
	}, map[string]string{
		`row.d + row.n - date("1970-01-01")`:           "d + n - date '1970-01-01'",
		`date(row.a) - row.d`:                          "a::date - d",
		`row.d < row.a`:                                "d < a",
		`(row.a - row.d) / duration("1us")`:            microsOf("a - d"),
		`toUnix(row.z + duration("1m") * row.n) * 1e6`: microsOf("z + n * interval '1 minute' - 'epoch'"),
		`fromUnix(toUnix(row.z)) == row.z`:             "true",
		`join([month(row.a), day(row.a), weekday(row.a), hour(row.a), minute(row.a)], " ")`: "to_char(a, 'FMMM FMDD ID FMHH24 FMMI')",
	})
}

// The zones and years are those whose rules every recent release of the zone data has alike.
func TestZonesAgreeWithPostgreSQL(t *testing.T) {
	names := []string{"Europe/Berlin", "Europe/Dublin", "America/Chicago", "America/St_Johns", "Australia/Lord_Howe", "Pacific/Apia"}
	var changes []string
	for _, name := range names {
		for at := time.Date(1980, 1, 1, 0, 0, 0, 0, findZone(name)); at.Year() < 2021; at = at.Add(30 * 24 * time.Hour) {
			since, _ := at.ZoneBounds()
			wall, _ := time.Parse(time.DateTime, since.Format(time.DateTime))
			for step := -4; step <= 4 && since.Year() >= 1980; step++ {
				changes = append(changes, name+" "+wall.Add(time.Duration(step)*30*time.Minute).Format(time.DateTime))
			}
		}
	}
	wall, zone := `parseTimestamp(split(row.s, " ", 2)[1], "YYYY-MM-DD HH24:MI:SS")`, `split(row.s, " ")[0]`
	const wallSQL, zoneSQL, iso = "right(s, 19)::timestamp", "split_part(s, ' ', 1)", `'YYYY-MM-DD"T"HH24:MI:SS`
	agree(t, []generated{{"s", "text", func(random *rand.Rand) string { return changes[random.IntN(len(changes))] }}},
		map[string]string{
			"atZone(" + wall + ", " + zone + ")":                "to_char(" + wallSQL + " AT TIME ZONE " + zoneSQL + ", " + iso + `"Z"')`,
			"atZone(atZone(" + wall + `, "UTC"), ` + zone + ")": "to_char(" + wallSQL + "::timestamptz AT TIME ZONE " + zoneSQL + ", " + iso + "')",
		})
}

func TestPatternsAgreeWithPostgreSQL(t *testing.T) {
	for pattern, layout := range map[string]string{
		"YYYYMMDD":                 "20060102",
		"DD.MM.YYYY":               "2/1/2006",
		"MMDDYYYYHH24MISS":         "01022006150405",
		"YYYY-MM-DD HH24:MI:SS.US": "2006-01-02 15:04:05.999999",
		"YYYY-MM-DD HH24:MI:SS.MS": "2006-1-2 15:4:5.999",
	} {
		agree(t, []generated{{"s", "text", func(random *rand.Rand) string {
			moment, _ := time.Parse(time.DateTime, randomMoment(1, 9999)(random))
			return moment.Format(layout)
		}}}, map[string]string{
			`parseDate(row.s, "` + pattern + `")`:      "to_date(s, '" + pattern + "')",
			`parseTimestamp(row.s, "` + pattern + `")`: "to_json(to_timestamp(s, '" + pattern + "')::timestamp) #>> '{}'",
		})
	}
}
