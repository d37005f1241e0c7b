package mapping

import (
	"cmp"
	"slices"

	"walmap/internal/finding"
	"walmap/mapping/expr"
	"walmap/mapping/spec"
)

// mappingCheck is one mapping file while it is being checked.
type mappingCheck struct {
	*checker
	file  *spec.Mapping
	table *tableCheck
	scope expr.Scope // of its rules

	lets    map[*expr.Expression]*formula
	byShape map[*expr.Shape]*joinCheck // has nothing for the mapped table
	byJoin  map[*expr.Join]*joinCheck
}

func (c *checker) checkMapping(file *spec.Mapping) {
	m := &mappingCheck{
		checker: c, file: file, table: c.tables[file.Table.Name],
		lets: map[*expr.Expression]*formula{}, byShape: map[*expr.Shape]*joinCheck{}, byJoin: map[*expr.Join]*joinCheck{},
	}
	m.scope = withCodes(c.root, file.Codes).WithEvent()
	if shape := m.table.shape(); shape != nil {
		m.scope = m.scope.WithRow(shape).WithOld(shape)
	} else {
		m.scope = m.scope.WithFaulty("row").WithFaulty("old")
	}
	m.checkNames()
	if file.Remember {
		m.table.keep(&reason{file.Table.At, "`remember`"})
	}
	for _, rule := range file.Rules {
		m.checkRule(rule)
	}
	m.prepareForJoins()
}

// checkNames puts the joins and lets in scope. A let may use any join, so a join may use only the lets that use none.
func (m *mappingCheck) checkNames() {
	taken := func(name string) bool { return name == "it" || m.scope.Has(name) }
	forJoins := m.withPlainLets(m.scope)
	for _, entry := range m.file.Joins {
		join := m.checkJoin(entry, nil, forJoins)
		if m.checkName(entry.Name, taken) {
			m.scope, forJoins = m.scope.WithJoin(join), forJoins.WithJoin(join)
		}
	}
	for i, let := range m.file.Let {
		scope := m.scope
		for _, later := range m.file.Let[i:] {
			if name := later.Name.Value; !taken(name) && mentions(let.Value.Value, name) {
				scope = scope.WithRefused(name, name+" is not yet defined here: a let may use only those above it",
					"move "+name+" above "+let.Name.Value)
			}
		}
		f := m.compile(expr.Compile, "let "+let.Name.Value, let.Value, scope)
		if m.checkName(let.Name, taken) {
			m.scope = m.withLet(m.scope, let.Name.Value, f)
		}
	}
}

// withPlainLets adds the lets that use no join. It reports nothing, since all lets are checked later.
func (m *mappingCheck) withPlainLets(scope expr.Scope) expr.Scope {
	if len(m.file.Joins) == 0 {
		return scope
	}
	var joined []string // the joins, and the lets that use them
	for _, join := range m.file.Joins {
		joined = append(joined, join.Name.Value)
	}
	quiet := &checker{untyped: m.untyped}
	for _, let := range m.file.Let {
		name := let.Name.Value
		f := quiet.compile(expr.Compile, "let "+name, let.Value, scope)
		switch {
		case scope.Has(name):
		case f == nil && slices.ContainsFunc(joined, func(other string) bool { return mentions(let.Value.Value, other) }):
			joined = append(joined, name)
			scope = scope.WithRefused(name, "a join cannot use "+name+", which reads a join", "write its expression out here")
		default:
			scope = m.withLet(scope, name, f)
		}
	}
	return scope
}

func (m *mappingCheck) withLet(scope expr.Scope, name string, f *formula) expr.Scope {
	if f == nil {
		return scope.WithFaulty(name)
	}
	m.lets[f.Expression] = f
	return scope.WithLet(name, f.Expression)
}

// prepareForJoins keeps the table if a rule may come to follow a join that none reads yet, so that it can without a gap.
func (m *mappingCheck) prepareForJoins() {
	mayFollow := slices.ContainsFunc(m.file.Rules, func(r *spec.Rule) bool { return r.Has(spec.State) || r.Has(spec.Becomes) })
	for _, j := range m.byJoin {
		if mayFollow && !j.read && len(m.table.key) > 0 {
			m.table.keep(&reason{m.file.Table.At, "this mapping"})
		}
	}
}

// keep puts the table in the store.
func (t *tableCheck) keep(why *reason) {
	t.Kept, t.Loaded = true, true
	t.wantsKey, t.wantsUpdates = cmp.Or(t.wantsKey, why), cmp.Or(t.wantsUpdates, why)
}

func (c *checker) reportUnknownColumn(t *tableCheck, name spec.Text) *finding.Finding {
	var names []string
	for _, col := range t.catalog.Columns {
		names = append(names, col.Name)
	}
	return c.found.Add(name.At, codeUnknownColumn, "%s has no column %s", t.Name, name.Value).Suggest(name.Value, names)
}
