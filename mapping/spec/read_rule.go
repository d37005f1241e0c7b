package spec

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	ruleKeys    = []string{"contract", "name", "on", "per", "when", "topic", "key", "each", "as", "headers", "id", "fields"}
	avroKeyKeys = []string{"contract", "fields"}
	onWords     = []string{Insert, Update, Delete, Snapshot, Becomes, State}
)

// rule reads one entry of events. It gives nil for one that has no keys to read.
func (r *reader) rule(it item, shared Rule) *Rule {
	it.key.Value = "a rule"
	o := r.object(it, ruleKeys)
	if !o.readable {
		return nil
	}
	rule := &Rule{
		At:       it.key.At,
		Name:     r.text(o.keys["name"]),
		Contract: r.text(r.need(o, "contract", "the.full.NameOfARecord")),
		On:       r.on(r.need(o, "on", "[insert, snapshot]")),
		Per:      r.word(o.keys["per"], PerChange, PerTransaction),
		When:     r.expression(o.keys["when"]),
		Topic:    shared.Topic,
		Key:      shared.Key,
		Each:     r.expression(o.keys["each"]),
		As:       r.variable(r.text(o.keys["as"])),
		ID:       r.expression(o.keys["id"]),
		Headers:  r.headers(o.keys["headers"]),
		Fields:   r.fields(o),
	}
	if !rule.Name.Given() {
		rule.Name = rule.Contract
	}
	if !shared.Topic.Given() || o.keys["topic"].node != nil {
		rule.Topic = r.topic(r.text(r.need(o, "topic", "shop.orders, here or at the top of the file")))
	}
	if shared.Key.Fields == nil && !shared.Key.Expression.Given() || o.keys["key"].node != nil {
		rule.Key = r.key(r.need(o, "key", "row.id, here or at the top of the file"))
	}
	r.checkRule(rule)
	return rule
}

func (r *reader) checkRule(rule *Rule) {
	if rule.Has(State) {
		if rule.Per.At.File != "" && rule.Per.Usable() && rule.Per.Value == PerChange {
			r.found.Add(rule.Per.At, "state-per-change", "a state rule is always per: transaction").Fix("remove per")
		}
		rule.Per.Value = PerTransaction
	}
	if i := slices.IndexFunc(rule.On, func(t Text) bool { return t.Value == Becomes }); i >= 0 && !rule.When.Given() {
		r.found.Add(rule.On[i].At, "becomes-needs-when", "on: becomes fires when a condition starts to hold, and this rule has none").
			Fix(`add one, such as when: row.status == "shipped"`)
	}
	r.needEach(rule.As, rule.Each, "")
}

func (r *reader) needEach(as, each Text, sigil string) {
	if as.Given() && !each.Given() {
		r.found.Add(as.At, "as-needs-each", "%sas names the element of %[1]seach, and there is no %[1]seach", sigil).
			Fix("add %seach: a list", sigil).Fix("remove %sas", sigil)
	}
}

func (r *reader) on(it item) []Text {
	if it.node != nil && it.node.Kind == yaml.SequenceNode {
		r.needEntries(it)
	}
	var on []Text
	for _, entry := range r.oneOrList(it) {
		t := r.text(entry)
		if t.Usable() && strings.Contains(t.Value, ",") {
			r.found.Add(t.At, "unknown-value", "several changes need brackets").Fix("write on: [%s]", shorten(t.Value))
			continue
		}
		if t = r.oneOf(t, "on", onWords...); t.Usable() && !slices.ContainsFunc(on, func(u Text) bool { return u.Value == t.Value }) {
			on = append(on, t)
		}
	}
	if i := slices.IndexFunc(on, func(t Text) bool { return t.Value == State }); i >= 0 && len(on) > 1 {
		r.found.Add(on[i].At, "state-not-alone", "state cannot be listed with other changes: it covers them all").
			Fix("write on: state").Fix("give the other changes a rule of their own, on another topic")
		return slices.Delete(on, i, i+1)
	}
	return on
}

func (r *reader) headers(it item) []Entry {
	return slices.DeleteFunc(r.named(it, r.textExpression), func(header Entry) bool {
		switch name := strings.ToLower(header.Name.Value); {
		case name == "":
			r.found.Add(header.Name.At, "bad-name", "a header needs a name").Fix("give it one")
		case name == "ce_id":
			r.found.Add(header.Name.At, "reserved-header", "walmap sets the header ce_id itself").
				Fix("to choose its value, give the rule an `id` expression")
		case strings.HasPrefix(name, "ce_") || name == "content-type":
			r.found.Add(header.Name.At, "reserved-header", "the header %s is reserved: walmap sets ce_* and content-type itself", r.show(header.Name.Value)).
				Fix("choose another name")
		default:
			return false
		}
		return true
	})
}

func (r *reader) key(it item) Key {
	if it.node == nil || it.node.Kind != yaml.MappingNode || r.directive(it, "$value").node != nil {
		return Key{Expression: r.textExpression(it)}
	}
	it.key.Value = "an Avro key"
	o := r.object(it, avroKeyKeys)
	return Key{Contract: r.text(r.need(o, "contract", "the.full.NameOfARecord")), Fields: r.fields(o)}
}

// fields reads the outermost record of a rule or an Avro key.
func (r *reader) fields(owner object) *Record {
	it := owner.keys["fields"]
	if it.node == nil {
		return &Record{At: owner.key.At, Faulty: owner.strays}
	}
	record, condition := r.record(it), r.expression(r.directive(it, "$if"))
	for _, directive := range []*Text{&condition, &record.Each, &record.Type} {
		if directive.Given() {
			r.found.Add(directive.At, "misplaced-directive", "$if, $each and $type belong inside a field, not directly under fields").
				Fix("use the rule's own when, each or contract")
			*directive, record.Faulty = Text{}, true
		}
	}
	return record
}
