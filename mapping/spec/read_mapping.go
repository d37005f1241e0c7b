package spec

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"walmap/capture/change"
	"walmap/internal/finding"
)

var (
	mappingKeys = []string{"table", "topic", "key", "codes", "let", "joins", "remember", "columns", "on_error", "on_truncate", "events"}
	joinKeys    = []string{"table", "match", "where", "many", "order_by", "within", "joins", "columns"}
	columnKeys  = []string{"was", "default", "from_type"}
)

// ReadMapping reads a mapping file. It never gives nil: a text that is not YAML at all gives no Rules.
func ReadMapping(file, text string) (*Mapping, finding.List) {
	r := newReader(file, text)
	root := r.root("a mapping")
	if root.node == nil {
		return &Mapping{File: file}, r.findings()
	}
	o := r.object(root, mappingKeys)
	m := &Mapping{
		File:       file,
		Table:      r.table(o),
		Codes:      r.codes(o.keys["codes"], r.text),
		Let:        r.named(o.keys["let"], r.expression),
		Joins:      r.joins(o.keys["joins"]),
		Columns:    r.columns(o.keys["columns"]),
		Remember:   r.flag(o.keys["remember"]),
		OnError:    r.word(o.keys["on_error"], Halt, DeadLetter),
		OnTruncate: r.word(o.keys["on_truncate"], Halt, Ignore, Delete),
	}
	for i := range m.Let {
		m.Let[i].Name = r.variable(m.Let[i].Name)
	}
	if m.OnTruncate.Value == Delete && !m.Remember {
		r.found.Add(m.OnTruncate.At, "needs-remember", "on_truncate: delete needs remember: a truncate does not say which rows it removed").
			Fix("add `remember: true` to this mapping")
	}
	shared := Rule{Topic: r.topic(r.text(o.keys["topic"])), Key: r.key(o.keys["key"])}
	events := r.need(o, "events", "[{contract: shop.v1.OrderPlaced, on: insert, fields: {...}}]")
	r.needEntries(events)
	for _, it := range r.list(events) {
		if rule := r.rule(it, shared); rule != nil {
			m.Rules = append(m.Rules, rule)
		}
	}
	return m, r.findings()
}

// needEntries reports a list or a set of keys that is there but empty.
func (r *reader) needEntries(it item) {
	if n := it.node; n != nil && (isNull(n) || n.Kind != yaml.ScalarNode && len(n.Content) == 0) {
		r.found.Add(it.key.At, "missing-value", "%s is empty", it.key.Value).Fix("give it at least one entry")
	}
}

func (r *reader) table(o object) Table {
	t := r.text(r.need(o, "table", "schema.table"))
	if !t.Usable() {
		return Table{At: o.key.At}
	}
	name, err := change.ParseTableName(t.Value)
	if err != nil {
		f := r.found.Add(t.At, "bad-table-name", "%s is not a table's name as SQL reads it", r.show(t.Value))
		if t.Quoted && !strings.Contains(t.Value, `"`) {
			f.Fix("YAML takes one pair of quotes off: write %s", span{text: `"` + t.Value + `"`, flow: true}.quoted())
		}
		f.Fix(`write it like erp.orders or '"Sales"."Order Lines"'`)
	}
	return Table{Name: name, At: t.At}
}

func (r *reader) codes(it item, read func(item) Text) []Codes {
	var all []Codes
	for _, table := range r.entries(it) {
		codes := Codes{Name: table.key, Texts: map[string]string{}}
		for _, entry := range r.entries(table) {
			codes.Texts[entry.key.Value] = read(entry).Value
		}
		all = append(all, codes)
	}
	return all
}

func (r *reader) joins(it item) []*Join {
	var joins []*Join
	for _, entry := range r.entries(it) {
		name := r.variable(entry.key)
		entry.key.Value = "the join " + r.show(name.Value)
		o := r.object(entry, joinKeys)
		match := r.need(o, "match", "{its_column: row.column}")
		r.needEntries(match)
		join := &Join{
			Name:              name,
			Table:             r.table(o),
			Match:             r.named(match, r.expression),
			Where:             r.expression(o.keys["where"]),
			Many:              r.flag(o.keys["many"]),
			WithinTransaction: r.oneOf(r.text(o.keys["within"]), "within", PerTransaction).Usable(),
			Joins:             r.joins(o.keys["joins"]),
			Columns:           r.columns(o.keys["columns"]),
		}
		for _, term := range r.oneOrList(o.keys["order_by"]) {
			join.OrderBy = append(join.OrderBy, r.expression(term))
		}
		if len(join.OrderBy) > 0 && !join.Many {
			r.found.Add(o.keys["order_by"].key.At, "needs-many", "order_by sorts a list, and %s gives one row", o.key.Value).
				Fix("add `many: true` to this join").Fix("remove order_by")
		}
		joins = append(joins, join)
	}
	return joins
}

func (r *reader) columns(it item) []*Column {
	var columns []*Column
	for _, entry := range r.entries(it) {
		column := &Column{Name: entry.key}
		entry.key.Value = "the column " + r.show(entry.key.Value)
		r.needEntries(entry)
		o := r.object(entry, columnKeys)
		for _, name := range r.oneOrList(o.keys["was"]) {
			if t := r.text(name); t.Usable() {
				column.Was = append(column.Was, t)
			}
		}
		column.Default, column.FromType = r.constant(o.keys["default"]), r.named(o.keys["from_type"], r.expression)
		columns = append(columns, column)
	}
	return columns
}

var (
	variableName  = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)
	reservedNames = strings.Fields("row old event nil true false not and or in matches contains startsWith endsWith let if else")
)

// Reserved tells whether a name has a meaning in expressions, and so cannot be given to a let, a join or an element.
func Reserved(name string) bool {
	return slices.Contains(reservedNames, name)
}

// variable checks a name that expressions will use.
func (r *reader) variable(t Text) Text {
	switch {
	case !t.Usable():
		return t
	case !variableName.MatchString(t.Value):
		r.found.Add(t.At, "bad-name", "an expression cannot use %s as a name", r.show(t.Value)).
			Fix("use letters, digits and _, with no digit first")
	case Reserved(t.Value):
		r.found.Add(t.At, "bad-name", "%s already has a meaning in expressions", t.Value).Fix("choose another name")
	default:
		return t
	}
	t.Faulty = true
	return t
}

var topicName = regexp.MustCompile(`^[\w.-]{1,249}$`)

func (r *reader) topic(t Text) Text {
	switch {
	case !t.Usable():
		return t
	case strings.Contains(t.Value, "${"):
		r.found.Add(t.At, "bad-topic", "a topic's name cannot hold a variable").Fix("write the name out")
	case !topicName.MatchString(t.Value) || t.Value == "." || t.Value == "..":
		r.found.Add(t.At, "bad-topic", "Kafka does not allow %s as a topic's name", r.show(t.Value)).
			Fix("use at most 249 of a-z, A-Z, 0-9, '.', '_' and '-'")
	case strings.HasPrefix(t.Value, "_walmap.") || strings.HasPrefix(t.Value, "__"):
		r.found.Add(t.At, "bad-topic", "topics that start with _walmap. or __ belong to walmap and Kafka").Fix("choose another name")
	default:
		return t
	}
	t.Faulty = true
	return t
}
