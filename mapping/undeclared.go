package mapping

import (
	"fmt"
	"maps"
	"slices"

	"walmap/capture/change"
	"walmap/internal/finding"
	"walmap/mapping/spec"
)

// Undeclared finds the changes from in.Verified to in.Catalog that the mappings do not ride out: to a column in use,
// or to what a table logs. What was wrong already, and a table that is gone, are left to Check.
func Undeclared(in Input) finding.List {
	earlier := in
	earlier.Catalog = maps.Clone(in.Catalog)
	changed := false
	for name, now := range in.Catalog {
		if before := in.Verified[name]; before != nil && !sameTable(before, now) {
			earlier.Catalog[name], changed = before, true
		}
	}
	if !changed {
		return nil
	}
	before, now := check(earlier), check(in)
	found := before.brokenReads(in.Catalog)
	known := map[finding.Place]bool{}
	for _, f := range before.found {
		known[finding.Place{File: f.File, Line: f.Line}] = true
	}
	for _, f := range now.found {
		supply := f.Code == codeNoIdentity || f.Code == codeNotLogged || f.Code == codeNoKey || f.Code == codeGeneratedColumn
		if supply && !known[finding.Place{File: f.File, Line: f.Line}] {
			found = append(found, f)
		}
	}
	return found.Sorted()
}

func sameTable(a, b *change.Table) bool {
	return slices.Equal(a.Key, b.Key) &&
		slices.EqualFunc(a.Leaves, b.Leaves, func(a, b change.Leaf) bool {
			return a.Identity.Full == b.Identity.Full && slices.Equal(a.Identity.Columns, b.Identity.Columns)
		}) &&
		slices.EqualFunc(a.Columns, b.Columns, func(a, b change.Column) bool {
			return a.Name == b.Name && spell(a.Type) == spell(b.Type) && a.Toastable == b.Toastable && a.Unpublished == b.Unpublished
		})
}

// brokenReads judges each read of a column against a later catalog.
func (c *checker) brokenReads(later change.Catalog) finding.List {
	var found finding.List
	broken := map[*column]bool{}
	judge := func(one use, consequence string) {
		if what, fixes := one.table.migrated(one.column, later[one.table.Name]); what != "" {
			found.Add(one.place(), codeTableChanged, "%s, which breaks %s", what, consequence).Fixes = fixes
			broken[one.column] = true
		}
	}
	for _, r := range c.rules {
		for _, one := range r.all.columns {
			judge(one, fmt.Sprintf("%s of %s", one.role, r.Name))
		}
	}
	for _, j := range c.joins {
		for _, one := range j.usage.columns {
			if !j.read {
				judge(one, one.role)
			}
		}
	}
	for _, table := range c.program.Tables {
		t := c.tables[table.Name]
		for _, col := range t.key {
			if col.needed && !broken[col] {
				judge(use{table: t, column: col, text: spec.Text{At: t.at}}, "the key that tells its rows apart")
			}
		}
	}
	return found
}

// migrated says what has become of a column that its declaration does not cover, and gives the entries that would.
func (t *tableCheck) migrated(col *column, later *change.Table) (what string, fixes []string) {
	if col.source == nil || later == t.catalog {
		return "", nil
	}
	name, before := col.source.Name, col.source.Type
	at := col.locate(finder(later.Columns))
	if at >= 0 {
		if now := later.Columns[at].Type; !widens(before, now) && col.conversionFrom(before) == nil {
			from := before.Name
			if from == now.Name {
				from = spell(before)
			}
			return fmt.Sprintf("column %s of %s changed from %s to %s", name, t.Name, spell(before), spell(now)),
				[]string{declare(col.Name, "from_type: {"+yamlKey(from)+": it}") + ", with `it` converted as the migration does"}
		}
		return "", nil
	}
	if col.fallback.State != change.Absent {
		return "", nil
	}
	for _, successor := range t.successors(col.source, later) {
		fixes = append(fixes, fmt.Sprintf("if it is now %s, read it by that name and %s",
			successor, declare(successor, "was: ["+yamlKey(name)+"]")))
	}
	return fmt.Sprintf("column %s of %s was dropped or renamed", name, t.Name),
		append(fixes, declare(col.Name, "default: VALUE"))
}

// successors gives the new columns that could be an old one under another name.
func (t *tableCheck) successors(old *change.Column, later *change.Table) []string {
	var alike, others []string
	for _, candidate := range later.Columns {
		switch {
		case t.catalog.Column(candidate.Name) != nil:
		case widens(old.Type, candidate.Type):
			alike = append(alike, candidate.Name)
		default:
			others = append(others, candidate.Name)
		}
	}
	if len(alike) == 0 && len(others) == 1 {
		return others
	}
	return alike
}

// declare spells the fix of adding an entry to `columns`.
func declare(name, entry string) string {
	return fmt.Sprintf("add `columns: {%s: {%s}}`", yamlKey(name), entry)
}
