package mapping

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"walmap/mapping/expr"
	"walmap/mapping/spec"
	"walmap/mapping/value"
)

// joinCheck is a Join while it is being checked.
type joinCheck struct {
	*Join
	table  *tableCheck
	parent *joinCheck
	usage  usage // of its match, where and order_by
	read   bool  // by some rule

	passing bool // its rows depend on the transaction at hand, and not only on the tables
}

// checkJoin checks a join and those nested in it. For a nested one, the scope's `it` is the parent's row.
func (m *mappingCheck) checkJoin(entry *spec.Join, parent *joinCheck, scope expr.Scope) *expr.Join {
	t := m.tables[entry.Table.Name]
	j := &joinCheck{table: t, parent: parent, passing: entry.WithinTransaction, Join: &Join{
		Name: entry.Name.Value, Number: len(m.joins), Table: t.Table, From: m.table.Table,
		Within: entry.WithinTransaction, at: entry.Name.At, many: entry.Many,
	}}
	if parent != nil {
		j.Name, j.Parent, j.From = parent.Name+"."+j.Name, parent.Join, parent.Table
	} else {
		scope = scope.WithRefused("it", "`it` has no meaning in the match of a join that is not nested",
			"name the joined table's column before the colon, and use `row` after it")
	}
	member := &expr.Join{Name: entry.Name.Value, Shape: t.shape(), Many: entry.Many, Fetch: j.fetch}
	m.byJoin[member] = j
	m.register(j)

	m.checkMatches(j, entry.Match, scope)
	if member.Shape == nil {
		scope = scope.WithFaulty("it")
	} else {
		m.byShape[member.Shape] = j
		scope, j.it = scope.WithVariable("it", member.Shape.Type())
	}
	for _, nested := range entry.Joins {
		inner := m.checkJoin(nested, j, scope)
		if nested.Name.Usable() && member.Shape != nil {
			member.Shape.Joins = append(member.Shape.Joins, inner)
		}
	}
	j.where = m.compileForJoin(j, expr.CompileCondition, formula{text: entry.Where}, entry.Where.Value, scope)
	for _, text := range entry.OrderBy {
		m.checkOrdering(j, text, scope)
	}
	m.need(j.usage)
	return member
}

func (m *mappingCheck) register(j *joinCheck) {
	t, why := j.table, &reason{j.at, "join " + j.Name}
	m.joins, m.program.Joins, t.Joins = append(m.joins, j), append(m.program.Joins, j.Join), append(t.Joins, j.Join)
	t.wantsKey, t.wantsUpdates = cmp.Or(t.wantsKey, why), cmp.Or(t.wantsUpdates, why)
	if !j.Within {
		t.keep(why)
	}
}

func (m *mappingCheck) compileForJoin(j *joinCheck, how compiler, part formula, source string, scope expr.Scope) *formula {
	part.role = "join " + j.Name
	f := m.compilePart(how, part, source, scope)
	if f != nil && f.ReadsID {
		m.found.Add(f.text.At, codeCircularID, "a join cannot read event.id: it is the same for all of a row's events").
			Fix("use the columns that identify the row")
	}
	j.passing = j.passing || f != nil && f.ReadsEvent
	j.usage.add(m.direct(f))
	return f
}

func (m *mappingCheck) checkMatches(j *joinCheck, entries []spec.Entry, scope expr.Scope) {
	for _, entry := range entries {
		sought := m.compileForJoin(j, expr.Compile, formula{text: entry.Value}, entry.Value.Value, scope)
		col := j.table.byName[entry.Name.Value]
		if col == nil && j.table.catalog != nil {
			m.reportUnknownColumn(j.table, entry.Name)
		}
		if col == nil || sought == nil {
			continue
		}
		if !value.Comparable(value.TypeOf(col.Type), sought.Type) {
			m.found.Add(entry.Value.At, codeMatchType, "%s of %s is %s, which never equals %s",
				col.Name, j.Table.Name, spell(col.Type), sought.Type).
				Fix("convert it to %s, with a function such as string, int, decimal or parseDate", value.TypeOf(col.Type))
		}
		j.matches = append(j.matches, match{col, sought, m.readsOnlyParent(j, sought)})
		j.usage.columns = append(j.usage.columns, use{table: j.table, column: col, join: j, role: sought.role, text: entry.Name})
	}
	slices.SortFunc(j.matches, func(a, b match) int { // the table's key first, so that it can serve as the index
		return cmp.Or(cmp.Compare(j.table.placeInKey(a.column), j.table.placeInKey(b.column)), cmp.Compare(a.column.Name, b.column.Name))
	})
	j.Link = m.link(j)
}

func (m *mappingCheck) readsOnlyParent(j *joinCheck, f *formula) bool {
	u := m.direct(f)
	elsewhere := func(one use) bool { return one.join != j.parent || one.old || one.changed }
	return !f.ReadsEvent && len(u.joins) == 0 && !slices.ContainsFunc(u.columns, elsewhere)
}

// link digests all that a join's Sought key depends on.
func (m *mappingCheck) link(j *joinCheck) string {
	var sources strings.Builder
	digest := sha256.New()
	for _, match := range j.matches {
		if match.local {
			fmt.Fprintf(&sources, "%q", match.sought.text.Value)
			for _, name := range match.sought.Secrets {
				fmt.Fprintf(digest, "%q", m.Settings.Secrets[name])
			}
		}
	}
	for _, let := range slices.Backward(m.file.Let) {
		if mentions(sources.String(), let.Name.Value) {
			fmt.Fprintf(&sources, "%q=%q", let.Name.Value, let.Value.Value)
		}
	}
	for _, codes := range slices.Concat(m.Settings.Codes, m.file.Codes) {
		if mentions(sources.String(), codes.Name.Value) {
			fmt.Fprintf(digest, "%q=%q", codes.Name.Value, codes.Texts)
		}
	}
	fmt.Fprint(digest, j.Parent != nil, sources.String())
	return fmt.Sprintf("%x", digest.Sum(nil)[:8])
}

var descending = regexp.MustCompile(`(?s)^(\s*desc\s*\()(.*)\)\s*$`)

func (m *mappingCheck) checkOrdering(j *joinCheck, text spec.Text, scope expr.Scope) {
	part, source := formula{text: text}, text.Value
	wrapped := descending.FindStringSubmatch(source)
	if wrapped != nil {
		part.skip, source = utf8.RuneCountInString(wrapped[1]), wrapped[2]
	}
	switch by := m.compileForJoin(j, expr.Compile, part, source, scope); {
	case by == nil:
	case !by.Type.HasText():
		m.found.Add(text.At, codeBadOrder, "rows cannot be sorted by a %s", by.Type).Fix("name one of its columns")
	default:
		j.orderBy = append(j.orderBy, ordering{by, wrapped != nil})
	}
}

// follow has changes to joined rows fire a rule again. Rows nested in those of the transaction alone need no
// following: they matter only when those are written.
func (m *mappingCheck) follow(r *ruleCheck, joins []*joinCheck) {
	for _, j := range joins {
		if j.Parent != nil && (j.Parent.Within || !slices.Contains(r.Follows, j.Parent)) {
			continue
		}
		if !j.Followed && len(j.matches) > 0 && !slices.ContainsFunc(j.matches, func(m match) bool { return m.local }) {
			m.found.Warn(j.at, codeSlowJoin, "each change to %s makes rule %s look at every row of %s, as join %s matches on none of their columns",
				j.Table.Name, r.Name, j.From.Name, j.Name).Fix("nest it in the join whose columns it matches")
		}
		j.Followed, r.Follows = true, append(r.Follows, j.Join)
		m.table.keep(&reason{r.At, "rule " + r.Name + ", which follows join " + j.Name + ","})
	}
}

// index gives the join the table's index on the matched columns. It runs once slots are assigned.
func (j *joinCheck) index() {
	wanted := &Index{Table: j.Table, Number: len(j.Table.Indexes)}
	var names []string
	for _, match := range j.matches {
		names, wanted.Slots = append(names, yamlKey(match.column.Name)), append(wanted.Slots, match.column.Slot)
	}
	wanted.Name = strings.Join(names, ",")
	if i := slices.IndexFunc(j.Table.Indexes, func(index *Index) bool { return index.Name == wanted.Name }); i >= 0 {
		j.Index = j.Table.Indexes[i]
		return
	}
	j.Index, j.Table.Indexes = wanted, append(j.Table.Indexes, wanted)
}
