package schemas_test

import (
	"fmt"
	"strings"
	"testing"

	"walmap/internal/finding"
	"walmap/schemas"
)

func recordOf(fields ...string) string {
	return `{"type": "record", "name": "shop.A", "fields": [` + "\n" + strings.Join(fields, ",\n") + `]}`
}

func field(kind string) string { return `{"name": "f", "type": ` + kind + `}` }

func decimal(precision, scale int) string {
	return fmt.Sprintf(`{"type": "bytes", "logicalType": "decimal", "precision": %d, "scale": %d}`, precision, scale)
}

func logical(base, name string) string {
	return fmt.Sprintf(`{"type": %q, "logicalType": %q}`, base, name)
}

func enum(symbols, more string) string {
	return `{"type": "enum", "name": "E", "symbols": [` + symbols + `]` + more + `}`
}

func TestEachEditBreaksTheDirectionsThatItShould(t *testing.T) {
	const (
		optional = `{"name": "f", "type": ["null", "int"], "default": null}`
		other    = `{"name": "g", "type": "int"}`
		aliased  = `{"name": "g", "aliases": ["f"], "type": "int"}`
		meaning  = "logical-type-changed f"
		retyped  = "type-changed f"
	)
	lines := func(kind string) string {
		return field(`{"type": "array", "items": {"type": "record", "name": "L", "fields": [{"name": "price", "type": ` + kind + `}]}}`)
	}
	for name, c := range map[string]struct{ before, after, backward, forward string }{
		"optional field added":   {"", optional, "", ""},
		"optional field removed": {optional, "", "", ""},
		"field added":            {"", field(`"int"`), "field-added f", ""},
		"field removed":          {field(`"int"`), "", "", "field-removed f"},
		"renamed with an alias":  {field(`"int"`), aliased, "", "field-removed f"},
		"two fields made one":    {field(`"int"`) + "," + other, aliased, "alias-ambiguous g", "field-removed f"},
		"an alias given twice":   {field(`"int"`), `{"name": "g", "aliases": ["f", "f"], "type": "int"}`, "", "field-removed f"},
		"an alias of its own":    {`{"name": "g", "aliases": ["g"], "type": "int"}`, other + "," + optional, "", ""},
		"an alias taken again":   {aliased, other + "," + optional, "", "type-changed f, alias-ambiguous g"},
		"widened":                {field(`"int"`), field(`"long"`), "", retyped},
		"made nullable":          {field(`"int"`), field(`["null", "int"]`), "", retyped},
		"branches reordered":     {field(`["int", "null"]`), field(`["null", "int"]`), "", ""},
		"string to bytes":        {field(`"string"`), field(`"bytes"`), "", ""},
		"scale":                  {lines(decimal(9, 2)), lines(decimal(9, 3)), "decimal-scale-changed f[].price", "decimal-scale-changed f[].price"},
		"more precision":         {field(decimal(9, 2)), field(decimal(10, 2)), "", "decimal-precision-changed f"},
		"decimal to string":      {field(decimal(9, 2)), field(`["string"]`), meaning, meaning},
		"time unit":              {field(logical("long", "timestamp-micros")), field(logical("long", "timestamp-nanos")), meaning, meaning},
		"date to long":           {field(logical("int", "date")), field(`"long"`), meaning, retyped},
		"symbol added":           {field(enum(`"X"`, "")), field(enum(`"X", "Y"`, `, "default": "X"`)), "", "enum-symbol-added f"},
		"symbol added, defaults": {field(enum(`"X"`, `, "default": "X"`)), field(enum(`"X", "Y"`, "")), "", ""},
		"symbol removed":         {field(enum(`"X", "Y"`, "")), field(enum(`"X"`, "")), "enum-symbol-removed f", ""},
		"type renamed":           {field(enum(`"X"`, "")), field(`{"type": "enum", "name": "F", "aliases": ["E"], "symbols": ["X"]}`), "", "type-renamed f"},
		"size":                   {field(`{"type": "fixed", "name": "F", "size": 1}`), field(`{"type": "fixed", "name": "F", "size": 2}`), "fixed-size-changed f", "fixed-size-changed f"},
		"recursive":              {field(`["null", "A"]`), field(`["null", "A"]`) + `, {"name": "g", "type": "int"}`, "field-added g", ""},
	} {
		before, after := parse(t, recordOf(c.before)), parse(t, recordOf(c.after))
		for level, want := range map[schemas.Level]string{"BACKWARD": c.backward, "FORWARD_TRANSITIVE": c.forward, "NONE": ""} {
			var got []string
			for _, b := range schemas.Compare(before, after, level) {
				got = append(got, string(b.Rule)+" "+b.Path)
			}
			if strings.Join(got, ", ") != want {
				t.Errorf("%s at %s: got %q, want %q", name, level, got, want)
			}
		}
	}
}

func TestOnlyAnnotationsLeaveTheLayoutAsItIs(t *testing.T) {
	const before = `{"name": "a", "type": "int"}, {"name": "b", "type": "int"}, {"name": "c", "type": ["null", "A"]},
		{"name": "d", "type": {"type": "map", "values": {"type": "enum", "name": "E", "symbols": ["X", "Y"]}}},
		{"name": "e", "type": {"type": "array", "items": {"type": "fixed", "name": "F", "size": 1}}}`
	for _, c := range []struct {
		edit []string
		same bool
	}{
		{[]string{`"a",`, `"a", "doc": "An a", "default": 1, "aliases": ["z"],`, `"A"`, `"shop.A"`}, true},
		{[]string{`"a"`, `"b"`, `"b"`, `"a"`}, false},
		{[]string{`"int"`, `"long"`}, false},
		{[]string{`"null", "A"`, `"A", "null"`}, false},
		{[]string{`"X", "Y"`, `"Y", "X"`}, false},
		{[]string{`"size": 1`, `"size": 2`}, false},
	} {
		after := strings.NewReplacer(c.edit...).Replace(before)
		if got := schemas.SameLayout(parse(t, recordOf(before)), parse(t, recordOf(after))); got != c.same {
			t.Errorf("%v: got %v", c.edit, got)
		}
	}
}

func TestABreakHasItsPlaceValuesAndRemedy(t *testing.T) {
	after := load(t, recordOf(field(decimal(12, 4)))).Contract("shop.A")

	var found finding.List
	for _, b := range schemas.Compare(parse(t, recordOf(field(decimal(12, 2)))), after, schemas.DefaultLevel) {
		b.Report(&found, after.Name, "version 1")
	}

	const want = `schemas/0000.avsc:2:10: shop.A breaks version 1: field f was decimal(12,2) and is now decimal(12,4), so consumers would read wrong values (decimal-scale-changed)
{"name": "f", "type": {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 4}}]}
         ^
  fix: keep it as decimal(12,2), and add a field with a default for the new form
   or: leave shop.A as it was, and publish the change beside it under a new name`
	if found.Error() != want {
		t.Errorf("got:\n%s", found)
	}
}
