package mapping

import (
	"fmt"
	"slices"
	"strings"

	"walmap/capture/change"
)

// mostListedLeaves bounds the statements in one fix, for a table with a great many partitions.
const mostListedLeaves = 20

// finish runs once all rules are known. It lays out the slots, and sees that each table logs what its rules need.
func (c *checker) finish() {
	for _, j := range c.joins {
		j.table.spare = j.table.spare || !j.read && !j.Within
	}
	sound := map[*tableCheck]bool{}
	for _, table := range c.program.Tables {
		if t := c.tables[table.Name]; t.catalog != nil {
			t.Updates = t.wantsUpdates != nil || t.seesMoves()
			t.assignSlots()
			sound[t] = c.checkIdentity(t)
		}
	}
	for _, j := range c.joins {
		j.index()
	}
	reported := map[*column]bool{}
	for _, r := range c.rules {
		r.settleComparison()
		for _, d := range r.demands() {
			if sound[d.table] && !d.table.Kept && !reported[d.column] {
				reported[d.column] = c.checkDemand(d)
			}
		}
	}
}

// seesMoves tells whether deletes can and should be published only to tell a move between partitions from an insert.
func (t *tableCheck) seesMoves() bool {
	return t.Partitioned && len(t.catalog.Key) > 0 && len(t.lacking(change.Identity.Exists)) == 0 &&
		slices.ContainsFunc(t.Rules, func(r *Rule) bool { return r.Sees(change.Insert) })
}

// lacking gives the leaves whose identity fails a test.
func (t *tableCheck) lacking(passes func(change.Identity) bool) []change.TableName {
	var names []change.TableName
	for _, l := range t.catalog.Leaves {
		if !passes(l.Identity) {
			names = append(names, l.Name)
		}
	}
	return names
}

// checkIdentity tells whether the log can tell the table's rows apart, as far as it needs to.
func (c *checker) checkIdentity(t *tableCheck) bool {
	if t.wantsKey != nil && len(t.key) == 0 {
		c.found.Add(t.wantsKey.at, codeNoKey, "%s needs to tell the rows of %s apart, but it has no primary key", t.wantsKey.what, t.Name).
			Fix("ALTER TABLE %s ADD PRIMARY KEY (...);", t.Name).
			Fix("ALTER TABLE %s REPLICA IDENTITY USING INDEX ...;", t.Name)
		return false
	}
	why := t.wantsUpdates
	if why == nil {
		return true
	}
	if leaves := t.lacking(change.Identity.Exists); len(leaves) > 0 {
		f := c.found.Add(why.at, codeNoIdentity,
			"%s needs the updates and deletes of %s, but %s has no replica identity: publishing them would make the application's own fail",
			why.what, t.Name, t.describe(leaves)).Fix("%s", fullIdentity(leaves))
		if len(t.catalog.Key) == 0 || len(leaves) < len(t.catalog.Leaves) {
			f.Fix("give %s a primary key that is not deferrable", t.describe(leaves))
		}
		return false
	}
	return !t.Netted && t.wantsKey == nil || c.checkOldKey(t, why)
}

// checkOldKey tells whether each update and delete says which row it was, by the key or else by all its columns.
func (c *checker) checkOldKey(t *tableCheck, why *reason) bool {
	if i := slices.IndexFunc(t.key, func(col *column) bool { return col.source.Unpublished }); i >= 0 {
		c.found.Add(why.at, codeGeneratedColumn, "%s needs the key of %s, but the log does not carry its generated column %s",
			why.what, t.Name, t.key[i].source.Name).Fix("ALTER TABLE %s REPLICA IDENTITY USING INDEX ...;", t.Name)
		return false
	}
	leaves := t.lacking(func(i change.Identity) bool {
		return i.Full || len(t.key) > 0 && !slices.ContainsFunc(t.key, func(col *column) bool { return !i.Supplies(col.source.Name) })
	})
	if len(leaves) > 0 {
		c.found.Add(why.at, codeNotLogged, "%s needs to tell the rows of %s apart, but %s does not send that table's key with a change",
			why.what, t.Name, t.describe(leaves)).Fix("%s", fullIdentity(leaves))
	}
	return len(leaves) == 0
}

// describe names the first of some leaves.
func (t *tableCheck) describe(leaves []change.TableName) string {
	switch {
	case leaves[0] == t.Name:
		return t.Name.String()
	case t.Partitioned:
		return "partition " + leaves[0].String()
	default:
		return "child table " + leaves[0].String()
	}
}

func fullIdentity(leaves []change.TableName) string {
	var statements []string
	for _, name := range leaves[:min(len(leaves), mostListedLeaves)] {
		statements = append(statements, fmt.Sprintf("ALTER TABLE %s REPLICA IDENTITY FULL;", name))
	}
	if more := len(leaves) - mostListedLeaves; more > 0 {
		statements = append(statements, fmt.Sprintf("-- and likewise %d more", more))
	}
	return strings.Join(statements, "\n")
}

// demand is a read that works only if the log holds the column's old value.
type demand struct {
	use
	problem string // a format that takes the column and the table
}

const (
	lacksOld     = "old.%s is not available: %s sends only its key with an update"
	lacksChanged = "changed() cannot compare %s: %s sends only its key with an update"
	lacksDeleted = "row.%s is not available: %s sends only its key with a delete"
	lacksEarlier = "this rule needs the value that %s had before a change, but %s sends only its key"
	lacksMoved   = "a move between partitions is known by this key, which needs the old value of %s, but %s sends only its key"
	lacksToasted = "%s may not be available: %s leaves a long (TOASTed) value out of an update that does not change it"
)

func (r *ruleCheck) demands() []demand {
	var demands []demand
	for _, one := range r.recalled.columns {
		if one.join == nil && !one.old && !one.changed {
			demands = append(demands, demand{one, lacksEarlier})
		}
	}
	for _, one := range r.all.columns {
		if problem := r.problemWith(one); problem != "" {
			demands = append(demands, demand{one, problem})
		}
	}
	for _, one := range r.keyUsage.columns {
		if one.join == nil && r.Table.Partitioned && r.Sees(change.Update) && r.each == nil {
			demands = append(demands, demand{one, lacksMoved})
		}
	}
	return demands
}

// problemWith says what would go wrong with a read if the log held only old keys.
func (r *ruleCheck) problemWith(one use) string {
	toastable := one.column.source != nil && one.column.source.Toastable
	updates := r.Sees(change.Update)
	switch {
	case one.join != nil && toastable:
		return lacksToasted
	case one.join != nil:
		return ""
	case one.changed && updates:
		return lacksChanged
	case one.old && updates:
		return lacksOld
	case one.changed || one.old:
		return ""
	case r.On.Has(OnDelete):
		return lacksDeleted
	case toastable && updates:
		return lacksToasted
	default:
		return ""
	}
}

// checkDemand tells whether it had to report a demand.
func (c *checker) checkDemand(d demand) bool {
	t, source := d.table, d.column.source
	if source == nil {
		return false
	}
	leaves := t.lacking(func(i change.Identity) bool { return i.Supplies(source.Name) })
	if len(leaves) == 0 {
		return false
	}
	f := c.found.Add(d.place(), codeNotLogged, d.problem, d.column.Name, t.describe(leaves)).Fix("%s", fullIdentity(leaves))
	if d.join != nil {
		f.Fix("take `within: transaction` off join %s, so that walmap keeps the table", d.join.Name)
	} else if len(t.key) > 0 {
		f.Fix("add `remember: true` to this mapping")
	}
	return true
}
