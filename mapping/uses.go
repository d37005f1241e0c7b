package mapping

import (
	"slices"
	"strings"

	"walmap/internal/finding"
	"walmap/mapping/spec"
)

// use is one read of a column.
type use struct {
	table   *tableCheck
	column  *column
	join    *joinCheck // whose row is read; nil for the mapped row
	old     bool       // through old
	changed bool       // by changed()

	role   string // of the expression that needs it
	text   spec.Text
	offset int // in text
}

func (u use) place() finding.Place { return u.text.Place(u.offset) }

// usage is what some expressions read.
type usage struct {
	columns []use
	joins   []*joinCheck // each once
}

// direct gives what a formula and its lets name.
func (m *mappingCheck) direct(f *formula) usage {
	var u usage
	if f == nil {
		return u
	}
	for _, read := range f.Reads {
		if read.Join != nil {
			u.addJoin(m.byJoin[read.Join])
			continue
		}
		one := use{
			table: m.table, join: m.byShape[read.Shape], old: read.Old, changed: read.Changed,
			role: f.role, text: f.text, offset: f.skip + read.Offset,
		}
		if one.join != nil {
			one.table = one.join.table
		}
		if let := m.lets[read.Let]; let != nil {
			one.text, one.offset = let.text, read.LetAt
		}
		one.column = one.table.byName[read.Column.Name]
		u.columns = append(u.columns, one)
	}
	return u
}

// usageOf gives all that the formulas depend on, with what their joins read to find and sort rows.
func (m *mappingCheck) usageOf(formulas ...*formula) usage {
	var u usage
	for _, f := range formulas {
		u.add(m.direct(f))
	}
	for i := 0; i < len(u.joins); i++ { //nolint:intrange // the list grows
		u.add(u.joins[i].usage)
	}
	return u
}

func (u *usage) add(other usage) {
	u.columns = append(u.columns, other.columns...)
	for _, j := range other.joins {
		u.addJoin(j)
	}
}

func (u *usage) addJoin(j *joinCheck) {
	if j != nil && !slices.Contains(u.joins, j) {
		u.addJoin(j.parent)
		u.joins = append(u.joins, j)
	}
}

// refs names the columns, each once.
func (u usage) refs() []ColumnRef {
	var refs []ColumnRef
	for _, one := range u.columns {
		refs = append(refs, one.table.ref(one.column))
	}
	slices.SortFunc(refs, ColumnRef.compare)
	return slices.Compact(refs)
}

// need makes slots of the columns, and reports those that cannot be read.
func (m *mappingCheck) need(u usage) {
	for _, one := range u.columns {
		col, d := one.column, one.table.declarations[one.column]
		if col.source != nil && col.source.Unpublished && !col.needed {
			m.found.Add(one.place(), codeGeneratedColumn, "%s is a generated column of %s, which the log does not carry",
				col.Name, one.table.Name).Fix("compute it here, from the columns that it is generated from")
		}
		if d != nil && len(d.converters) > 0 && !slices.Contains(d.converters, m.file.File) {
			d.converters = append(d.converters, m.file.File)
			m.found.Add(one.place(), codeColumnsConflict, "column %s of %s is converted by from_type in %s, but not in this file",
				col.Name, one.table.Name, d.converters[0]).
				Fix("declare the same from_type here, and read the converted value")
		}
		col.needed = true
	}
}

// mentions tells whether an expression may use a name. It errs towards yes.
func mentions(source, name string) bool { return strings.Contains(source, name) }
