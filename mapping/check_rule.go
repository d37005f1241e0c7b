package mapping

import (
	"cmp"
	"slices"

	"walmap/capture/change"
	"walmap/mapping/expr"
	"walmap/mapping/spec"
	"walmap/schemas"
)

// ruleCheck is a Rule while it is being checked.
type ruleCheck struct {
	*Rule
	*mappingCheck
	entry *spec.Rule

	keyFormulas, valueFormulas []*formula

	all      usage
	recalled usage // what it evaluates on the old row too, to tell whether that passed and under which key
	compared usage // the same for its value, which it can do without
	keyUsage usage
}

func (m *mappingCheck) checkRule(entry *spec.Rule) {
	r := &ruleCheck{mappingCheck: m, entry: entry, Rule: &Rule{
		Name: entry.Name.Value, Number: len(m.rules), At: entry.At, Table: m.table.Table, Topic: entry.Topic.Value,
		DeadLetter:     m.file.OnError.Value == spec.DeadLetter,
		PerTransaction: entry.Per.Value == spec.PerTransaction,
	}}
	for i, word := range triggerWords {
		if entry.Has(word) {
			r.On |= 1 << i
		}
	}
	m.rules, m.program.Rules = append(m.rules, r), append(m.program.Rules, r.Rule)
	r.Table.Rules = append(r.Table.Rules, r.Rule)

	scope := m.scope
	if entry.Each.Given() {
		r.each = m.compile(expr.CompileList, "each", entry.Each, scope)
		scope, r.element = m.withElement(scope, entry.As, r.each)
	}
	r.when = m.compile(expr.CompileCondition, "when", entry.When, scope)
	r.checkKey(scope)
	r.checkHeaders(scope)
	r.Contract = m.contract(entry.Contract)
	r.value, r.Fields = filling{r, "field", &r.valueFormulas, "", scope}.whole(r.Contract, &r.schemaID, entry.Fields)
	r.checkUsage()
	r.checkTriggers()
}

// withElement adds the name of a list's elements.
func (m *mappingCheck) withElement(scope expr.Scope, as spec.Text, list *formula) (expr.Scope, expr.Variable) {
	name := "it"
	if as.Given() {
		name = as.Value
		if !m.checkName(as, m.scope.Has) {
			list = nil
		}
	}
	if list == nil {
		return scope.WithFaulty(name), 0
	}
	element, _ := list.Type.Element()
	return scope.WithVariable(name, element)
}

func (c *checker) contract(name spec.Text) *schemas.Contract {
	contract := c.Contracts.Contract(name.Value)
	if contract == nil && name.Usable() && !c.Contracts.Broken(name.Value) {
		c.found.Add(name.At, codeUnknownContract, "no file in %s/ defines the record %s", schemas.Folder, name.Value).
			Suggest(name.Value, c.Contracts.Names()).
			Fix("draft it from this rule: walmap contract draft %s", name.Value)
	}
	return contract
}

func (r *ruleCheck) checkKey(scope expr.Scope) {
	key := r.entry.Key
	if key.Fields != nil {
		r.KeyContract = r.contract(key.Contract)
		r.key, r.KeyFields = filling{r, "key field", &r.keyFormulas, "", scope}.whole(r.KeyContract, &r.keySchemaID, key.Fields)
		return
	}
	f := r.compile(expr.CompileText, "key", key.Expression, scope)
	r.key, r.keyFormulas = writeText(f), []*formula{f}
}

func (r *ruleCheck) checkHeaders(scope expr.Scope) {
	if r.id = r.compile(expr.CompileText, "id", r.entry.ID, scope); r.id != nil && r.id.ReadsID {
		r.found.Add(r.id.text.At, codeCircularID, "`id` cannot read event.id, which is what it gives").
			Fix("use the row's own id, or leave `id` out")
	}
	for _, entry := range r.entry.Headers {
		f := r.compile(expr.CompileText, "header "+entry.Name.Value, entry.Value, scope)
		r.headers = append(r.headers, header{entry.Name.Value, f})
	}
}

// checkUsage works out what the rule reads, and of that what it needs of the old row.
func (r *ruleCheck) checkUsage() {
	var headers []*formula
	for _, h := range r.headers {
		headers = append(headers, h.value)
	}
	deciding := []*formula{r.each, r.when}
	r.all = r.usageOf(slices.Concat(deciding, r.keyFormulas, headers, r.valueFormulas, []*formula{r.id})...)
	r.keyUsage = r.usageOf(r.keyFormulas...)
	r.need(r.all)
	r.Reads = r.all.refs()
	for _, j := range r.all.joins {
		j.read, r.Rule.Joins = true, append(r.Rule.Joins, j.Join)
	}
	switch {
	case r.State():
		r.checkSteady(slices.Concat(deciding, r.keyFormulas))
		r.recalled = r.usageOf(slices.Concat(deciding, r.keyFormulas, headers)...)
		r.compared = r.usageOf(r.valueFormulas...)
		r.follow(r, r.usageOf(slices.Concat(deciding, r.keyFormulas, r.valueFormulas)...).joins)
	case r.On.Has(OnBecomes):
		r.follow(r, r.usageOf(deciding...).joins)
		if r.each != nil {
			deciding = append(deciding, r.keyFormulas...)
		}
		r.recalled = r.usageOf(deciding...)
	}
}

// checkSteady sees that a row's place in a state topic depends on the tables alone, so that it can be found again.
func (r *ruleCheck) checkSteady(formulas []*formula) {
	for _, f := range formulas {
		u := r.usageOf(f)
		if f != nil && (f.ReadsEvent ||
			slices.ContainsFunc(u.columns, func(one use) bool { return one.old || one.changed }) ||
			slices.ContainsFunc(u.joins, func(j *joinCheck) bool { return j.passing })) {
			r.found.Add(f.text.At, codeUnsteadyState,
				"the %s of a state rule cannot depend on old, changed, event or `within`: it must tell from the tables alone what is in the topic",
				f.role).Fix("read only row and stored joins").Fix("use `on: update` or `on: becomes`")
		}
	}
}

func (r *ruleCheck) checkTriggers() {
	if len(r.Follows) > 0 && !r.PerTransaction {
		if r.entry.Per.At.File != "" {
			r.found.Add(r.entry.Per.At, codeNeedsNetChange, "a becomes rule whose `when` reads a join is always `per: transaction`").
				Fix("leave `per` out")
		}
		r.PerTransaction = true
	}
	t := r.table
	t.Netted = t.Netted || r.PerTransaction
	t.Loaded = t.Loaded || r.Sees(change.Snapshot)
	if r.Sees(change.Update) || r.Sees(change.Delete) || r.PerTransaction && r.Sees(change.Insert) {
		t.wantsUpdates = cmp.Or(t.wantsUpdates, &reason{r.entry.On[0].At, "rule " + r.Name})
	}
	switch word := r.file.OnTruncate.Value; {
	case word == spec.Delete:
		r.OnTruncate = TruncateDelete
	case word != spec.Ignore && r.Sees(change.Delete):
		r.OnTruncate = TruncateHalt
	}
}

// settleComparison runs once slots are assigned. A value that depends on more than the tables is never known again.
func (r *ruleCheck) settleComparison() {
	if !r.State() || slices.ContainsFunc(r.compared.joins, func(j *joinCheck) bool { return j.passing }) {
		return
	}
	r.comparedSlots = []int{}
	for _, one := range r.compared.columns {
		if one.join == nil {
			r.comparedSlots = append(r.comparedSlots, one.column.Slot)
		}
	}
}
