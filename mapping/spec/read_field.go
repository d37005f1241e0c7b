package spec

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

var directives = []string{"$if", "$each", "$as", "$type", "$value"}

// expression reads a scalar that holds an expression, and notices what YAML may have done to it.
func (r *reader) expression(it item) Text {
	n := it.node
	if n == nil {
		return Text{}
	}
	if n.Style&yaml.FlowStyle != 0 && r.mayStudy(n) {
		if s := spanAt(r.lines, n.Line, n.Column, true); s.text != "" && balanced(s.text) {
			r.eaten(s, s.hazard())
			return Text{At: r.at(n), Faulty: true}
		}
	}
	t := r.code(it)
	if t.Usable() && strings.TrimSpace(t.Value) == "" {
		r.eaten(span{line: n.Line, column: n.Column, text: `"` + t.Value + `"`}, "YAML takes one pair off, which leaves no expression")
		t.Faulty = true
	}
	return t
}

// textExpression reads an expression whose value is published as text. A $value stands for the literal that spells it.
func (r *reader) textExpression(it item) Text {
	constant := r.directive(it, "$value")
	if constant.node == nil || len(it.node.Content) != 2 {
		return r.unmangled(r.expression(it))
	}
	t := r.text(constant)
	t.Value = strconv.Quote(t.Value)
	return t
}

// mangledNumber matches what looks like text to be kept, but as an expression is a number with another text form.
var mangledNumber = regexp.MustCompile(`^(?:-?0\d[\d.]*|-?\d+\.\d*0|\+\d+|\d+(?:-\d+)+)$`)

func (r *reader) unmangled(t Text) Text {
	if t.Usable() && mangledNumber.MatchString(t.Value) {
		r.found.Add(t.At, "needs-quotes", "%s is read as a number or a sum, and would not be published as it is written", r.show(t.Value)).
			Fix("write {$value: %s}", t.Value)
		t.Faulty = true
	}
	return t
}

// code reads an expression or SQL, in which " #" may stand inside brackets or quotes.
func (r *reader) code(it item) Text {
	t := r.text(it)
	if t.Usable() {
		if s, cut := r.cutShort(it.node, false); cut {
			r.eaten(s, s.hazard())
			t.Faulty = true
		}
	}
	return t
}

// named reads a value under each of some names that the user chooses.
func (r *reader) named(it item, read func(item) Text) []Entry {
	var entries []Entry
	for _, entry := range r.entries(it) {
		entries = append(entries, Entry{entry.key, read(entry)})
	}
	return entries
}

func (r *reader) record(it item) *Record {
	record := &Record{At: it.key.At, Faulty: it.node.Kind != yaml.MappingNode && !isNull(it.node)}
	for _, entry := range r.entries(it) {
		switch name := entry.key.Value; {
		case name == "$if": // it belongs to the field that holds the record
		case name == "$each":
			record.Each = r.expression(entry)
		case name == "$as":
			record.As = r.variable(r.text(entry))
		case name == "$type":
			record.Type = r.text(entry)
		case name == "$value":
			r.found.Add(entry.key.At, "misplaced-directive", "$value is a field's whole value, and takes no key but $if beside it").
				Fix("write name: {$value: ...} for each constant field")
			record.Faulty = true
		case strings.HasPrefix(name, "$"):
			r.unknownKey(entry, "a field", directives)
			record.Faulty = true
		default:
			record.Fields = append(record.Fields, r.field(entry))
		}
	}
	r.needEach(record.As, record.Each, "$")
	return record
}

func (r *reader) field(it item) *Field {
	if it.node.Kind != yaml.MappingNode {
		return &Field{Name: it.key, Expression: r.expression(it)}
	}
	field := &Field{Name: it.key, If: r.expression(r.directive(it, "$if"))}
	rest := slices.DeleteFunc(r.entries(it), func(entry item) bool { return entry.key.Value == "$if" })
	if len(rest) != 1 || rest[0].key.Value != "$value" {
		field.Record = r.record(it)
	} else if field.Constant = r.constant(rest[0]); field.Constant.Faulty {
		field.Constant, field.Expression = nil, field.Constant.Text
	}
	return field
}

// directive finds a key such as $if. Its node is nil if the item has no such key, or no keys at all.
func (r *reader) directive(it item, name string) item {
	if it.node != nil && it.node.Kind == yaml.MappingNode {
		for _, entry := range r.entries(it) {
			if entry.key.Value == name {
				return entry
			}
		}
	}
	return item{}
}

// constant gives nil for a key that was left out.
func (r *reader) constant(it item) *Constant {
	if it.node == nil {
		return nil
	}
	c := &Constant{Text: r.source(it.node)}
	switch it.node.Kind {
	case yaml.SequenceNode:
		c.Kind = List
		for _, element := range r.list(it) {
			c.Items = append(c.Items, r.constant(element))
		}
		c.Faulty = slices.ContainsFunc(c.Items, func(c *Constant) bool { return c.Faulty })
	case yaml.MappingNode:
		c.Kind = Object
		for _, entry := range r.entries(it) {
			c.Members = append(c.Members, Member{entry.key, r.constant(entry)})
		}
		c.Faulty = slices.ContainsFunc(c.Members, func(m Member) bool { return m.Value.Faulty })
	default:
		if c.Text = r.text(it); isNull(it.node) {
			c.Kind = Null
		}
	}
	return c
}
