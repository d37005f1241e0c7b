package mapping

import (
	"cmp"
	"slices"
	"strings"

	"walmap/capture/change"
	"walmap/internal/finding"
	"walmap/mapping/expr"
	"walmap/mapping/spec"
)

// tableCheck is a Table while it is being checked.
type tableCheck struct {
	*Table
	catalog *change.Table // nil if it is unknown, and then it has no columns
	at      finding.Place // of its first mention

	visible      []*column // all that expressions may read
	members      []*expr.Column
	byName       map[string]*column
	declarations map[*column]*declaration
	key          []*column
	spare        bool // a join that no rule reads keeps all its columns

	// What asks for its updates, and what for its key, if anything does.
	wantsUpdates, wantsKey *reason
}

// reason is a part of a mapping that asks something of a table.
type reason struct {
	at   finding.Place
	what string
}

func (r ColumnRef) compare(other ColumnRef) int {
	return cmp.Or(r.Table.Compare(other.Table), cmp.Compare(r.Column, other.Column))
}

// checkTables gives each table its columns. Declarations come first, since all mappings of a table share its slots.
func (c *checker) checkTables() {
	for i, name := range TableNames(c.Mappings) {
		t := newTableCheck(name, c.Catalog[name])
		t.Number, c.tables[name] = i, t
		c.program.Tables = append(c.program.Tables, t.Table)
	}
	c.tables[change.TableName{}] = newTableCheck(change.TableName{}, nil)

	eachTable(c.Mappings, func(m *spec.Mapping, mention spec.Table, columns []*spec.Column) {
		t := c.tables[mention.Name]
		t.at = cmp.Or(t.at, mention.At)
		if t.catalog != nil {
			for _, declared := range columns {
				c.declare(t, m, declared)
			}
		} else if c.Catalog != nil && mention.Name != (change.TableName{}) {
			c.reportUnknownTable(mention)
		}
	})
	for _, table := range c.program.Tables {
		t := c.tables[table.Name]
		for _, col := range t.visible {
			if d := t.declarations[col]; d != nil {
				c.settle(t, col, d)
			}
			t.members = append(t.members, &col.Column)
		}
		if t.catalog != nil {
			t.key = t.allNamed(t.keyNames())
		}
	}
}

func newTableCheck(name change.TableName, catalog *change.Table) *tableCheck {
	t := &tableCheck{
		Table: &Table{Name: name}, catalog: catalog,
		byName: map[string]*column{}, declarations: map[*column]*declaration{},
	}
	if catalog != nil {
		t.Partitioned = catalog.Partitioned
		for i := range catalog.Columns {
			t.add(catalog.Columns[i].Name).setSource(&catalog.Columns[i])
		}
	}
	return t
}

func (t *tableCheck) add(name string) *column {
	col := &column{Column: expr.Column{Name: name}}
	t.visible, t.byName[name] = append(t.visible, col), col
	return col
}

func (c *column) setSource(source *change.Column) {
	c.source, c.Type, c.NotNull = source, source.Type, source.NotNull
}

func (c *checker) reportUnknownTable(mention spec.Table) {
	f := c.found.Add(mention.At, codeUnknownTable, "there is no table %s", mention.Name)
	names := make([]string, len(c.OtherTables))
	for i, other := range c.OtherTables {
		names[i] = other.String()
		if strings.EqualFold(other.Name, mention.Name.Name) {
			f.Fix("did you mean %s?", yamlScalar(names[i]))
		}
	}
	if len(f.Fixes) == 0 {
		f.Suggest(mention.Name.String(), names)
	}
	if len(f.Fixes) == 0 {
		f.Fix(`name it as SQL does: SCHEMA.TABLE, and '"Quoted"' if it is not in lower case`)
	}
}

// shape gives a new view of the table's rows, or nil if it is unknown.
func (t *tableCheck) shape() *expr.Shape {
	if t.catalog == nil {
		return nil
	}
	return &expr.Shape{Table: t.Name.String(), Columns: t.members}
}

// named finds the column that stands for one of the catalog's: one that declares it as an earlier name, if any does.
func (t *tableCheck) named(name string) *column {
	renamed := func(c *column) bool { return c.source != nil && c.source.Name == name && c.Name != name }
	if i := slices.IndexFunc(t.visible, renamed); i >= 0 {
		return t.visible[i]
	}
	return t.byName[name]
}

func (t *tableCheck) allNamed(names []string) []*column {
	columns := make([]*column, len(names))
	for i, name := range names {
		columns[i] = t.named(name)
	}
	return columns
}

// keyNames gives what tells rows apart in the log: the primary key, unless all leaves log another index in its place.
func (t *tableCheck) keyNames() []string {
	leaves := t.catalog.Leaves
	differs := func(l change.Leaf) bool {
		return l.Identity.Full || !l.Identity.Exists() || !slices.Equal(l.Identity.Columns, leaves[0].Identity.Columns)
	}
	if len(leaves) == 0 || slices.ContainsFunc(leaves, differs) ||
		!slices.ContainsFunc(t.catalog.Key, func(name string) bool { return !leaves[0].Identity.Supplies(name) }) {
		return t.catalog.Key
	}
	return leaves[0].Identity.Columns
}

// placeInKey gives a column's place in the table's key, or the one after its end.
func (t *tableCheck) placeInKey(col *column) int {
	return slices.Index(append(slices.Clip(t.key), col), col)
}

// assignSlots runs once all reads are known.
func (t *tableCheck) assignSlots() {
	order := t.allNamed(t.catalog.Key)
	for _, col := range t.key {
		col.needed = col.needed || t.Netted || t.wantsKey != nil
	}
	for _, col := range t.visible {
		carried := t.spare && (col.source == nil || !col.source.Unpublished && t.named(col.source.Name) == col)
		if col.needed || carried || slices.Contains(t.key, col) || slices.Contains(order, col) {
			col.Slot = len(t.columns)
			t.columns, t.decoders = append(t.columns, col), append(t.decoders, col.decoder())
			t.Slots = append(t.Slots, change.Column{Name: col.Name, Type: col.Type})
			if col.source == nil {
				t.Missing = append(t.Missing, col.Name)
			}
		}
	}
	t.declaredKey = len(order) > 0 && slices.Equal(t.key, order)
	if t.Key, t.order = slotsOf(t.key), slotsOf(order); len(order) == 0 {
		t.order = slotsOf(t.columns)
	}
}

func slotsOf(columns []*column) []int {
	slots := make([]int, len(columns))
	for i, col := range columns {
		slots[i] = col.Slot
	}
	return slots
}

// yamlScalar writes text so that YAML gives it back as it is.
func yamlScalar(text string) string {
	if identifier.MatchString(strings.ReplaceAll(text, ".", "_")) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
