package mapping

import (
	"slices"

	"walmap/capture/change"
	"walmap/mapping/expr"
	"walmap/mapping/spec"
	"walmap/mapping/value"
)

// declaration is all that the mappings of a table say about one column in `columns`.
type declaration struct {
	name       spec.Text
	fallback   *spec.Constant
	fromType   []spec.Entry
	scope      expr.Scope // for fromType
	converters []string   // the files that give fromType
}

// guess is the type of a column that exists only as a default: the first candidate under which the project checks.
type guess struct {
	candidates []change.Type
	chosen     int
}

// declare merges an entry of `columns` with any others for that column.
func (c *checker) declare(t *tableCheck, m *spec.Mapping, entry *spec.Column) {
	col := t.byName[entry.Name.Value]
	if col == nil {
		col = t.add(entry.Name.Value)
	}
	d := t.declarations[col]
	if d == nil {
		d = &declaration{name: entry.Name}
		t.declarations[col] = d
	}
	for _, name := range entry.Was {
		col.was = append(col.was, name.Value)
	}
	sameEntry := func(a, b spec.Entry) bool { return a.Name.Value == b.Name.Value && a.Value.Value == b.Value.Value }
	if entry.Default != nil && d.fallback != nil &&
		(entry.Default.Kind != d.fallback.Kind || entry.Default.Value != d.fallback.Value) ||
		len(entry.FromType) > 0 && len(d.fromType) > 0 && !slices.EqualFunc(entry.FromType, d.fromType, sameEntry) {
		c.found.Add(entry.Name.At, codeColumnsConflict, "column %s of %s is declared differently at %s", col.Name, t.Name, d.name.At).
			Fix("give it the same default and from_type in both places")
	}
	if d.fallback == nil {
		d.fallback = entry.Default
	}
	if len(entry.FromType) > 0 {
		if d.converters = append(d.converters, m.File); d.fromType == nil {
			d.fromType, d.scope = entry.FromType, withCodes(c.root, m.Codes)
		}
	}
}

// settle works out a declared column's type, which is the one it has after the migration, and then its default.
func (c *checker) settle(t *tableCheck, col *column, d *declaration) {
	known := true
	if at := col.locate(finder(t.catalog.Columns)); at >= 0 {
		col.setSource(&t.catalog.Columns[at])
	} else if d.fallback == nil {
		c.reportUnknownColumn(t, d.name).Fix("list its present name under `was`, or give it a `default`")
		c.untyped = append(c.untyped, col.Name)
		return
	} else {
		known = c.recallType(t, col)
	}
	reported := len(c.found)
	if known = c.settleConversions(col, d, known); !known {
		col.Type = c.guessType(ColumnRef{t.Name, col.Name}, d.fallback)
	}
	if len(c.found) > reported || len(col.conversions) < len(d.fromType) {
		c.untyped = append(c.untyped, col.Name)
	} else if d.fallback != nil {
		c.settleDefault(col, d.fallback)
	}
	col.Decode = col.decoder()
}

func (c *checker) recallType(t *tableCheck, col *column) bool {
	verified := c.Verified[t.Name]
	if verified == nil {
		return false
	}
	at := col.locate(finder(verified.Columns))
	if at >= 0 {
		col.Type = verified.Columns[at].Type
	}
	return at >= 0
}

// settleConversions compiles from_type. While the column still has an earlier type, that gives it its later one.
func (c *checker) settleConversions(col *column, d *declaration, known bool) bool {
	for _, entry := range d.fromType {
		conv := conversion{from: typeNamed(entry.Name.Value)}
		var scope expr.Scope
		scope, conv.it = d.scope.WithVariable("it", value.TypeOf(conv.from).OrNil(true))
		if conv.convert = c.compile(expr.Compile, "from_type of "+col.Name, entry.Value, scope); conv.convert != nil {
			col.conversions = append(col.conversions, conv)
		}
	}
	if len(col.conversions) == 0 {
		return known
	}
	col.NotNull = false
	current := &col.conversions[0]
	if known {
		current = col.conversionFrom(col.Type)
	}
	if current != nil {
		if widest, ok := widestOf(current.convert.Type); ok {
			col.Type, known = widest, true
		}
	}
	for _, conv := range col.conversions {
		if known && !value.Assignable(conv.convert.Type, col.Type) {
			c.found.Add(conv.convert.text.At, codeBadConversion, "column %s is %s, but this gives %s",
				col.Name, spell(col.Type), conv.convert.Type).
				Fix("convert `it` as the migration's USING clause does").
				Fix("if that migration is still to come, name the type that the column has now: %s", yamlKey(col.Type.Name))
		}
	}
	return known
}

// guessType prefers a type that spells the default as it was written, since then its text form cannot change.
func (c *checker) guessType(ref ColumnRef, fallback *spec.Constant) change.Type {
	g := c.guesses[ref]
	if g != nil {
		return g.candidates[g.chosen]
	}
	var exact, others []change.Type
	for _, name := range []string{"boolean", "bigint", "numeric", "date", "timestamp", "timestamptz", "time", "float8", "jsonb", "bytea"} {
		t := typeNamed(name)
		v, err := value.Parse(fallback.Value, value.TypeOf(t))
		switch {
		case fallback.Kind == spec.Null:
			others = append(others, t)
		case err != nil:
		case len(exact) == 0 && !fallback.Quoted && name != "jsonb" && name != "bytea" &&
			string(value.AppendText(nil, v)) == fallback.Value:
			exact = append(exact, t)
		default:
			others = append(others, t)
		}
	}
	g = &guess{candidates: slices.Concat(exact, []change.Type{typeNamed("text")}, others)}
	c.guesses[ref] = g
	return g.candidates[0]
}

func (c *checker) settleDefault(col *column, fallback *spec.Constant) {
	col.fallback.State = change.Null
	if fallback.Kind == spec.Null {
		col.NotNull = false
		return
	}
	if fallback.Kind != spec.Scalar {
		c.found.Add(fallback.At, codeBadDefault, "the default of column %s is not a single value", col.Name).
			Fix("write it in quotes, as PostgreSQL would: '{a,b}'")
		return
	}
	v, err := value.Parse(fallback.Value, value.TypeOf(col.Type))
	if err == nil {
		col.fallback.State = change.Present
		col.fallback.Text, err = value.AppendPostgres([]byte{}, v, col.Type)
	}
	if err != nil {
		c.found.Add(fallback.At, codeBadDefault, "%s cannot be the default of column %s, which is %s: %v",
			fallback.Value, col.Name, spell(col.Type), err).Fix("give a value of that type, or null")
	}
}
