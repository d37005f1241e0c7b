package catalogue

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"walmap/mapping/expr"
	"walmap/mapping/spec"
)

// rows is where a row, or a list of them, comes from: the mapped table or a join.
type rows struct {
	table string
	join  string // its path; empty for the mapped table
	joins map[string]*rows
}

// origin is a column, or with no name the mere presence of joined rows.
type origin struct {
	*rows
	column string
}

// flow is what an expression reads, and whose rows it gives if it gives rows.
type flow struct {
	reads []origin
	gives *rows
	lets  map[string]bool // those that it uses, at any remove
}

// target is a part of an event, and what feeds it.
type target struct {
	name       string
	expression string
	flow
}

// tracer holds the names in scope. It follows them by the syntax alone, which needs no database.
type tracer map[string]flow

func newTracer(m *spec.Mapping) tracer {
	mapped := &rows{table: m.Table.Name.String()}
	names := tracer{"row": {gives: mapped}, "old": {gives: mapped}}
	for name, joined := range joinedRows(m.Joins, "") {
		names[name] = flow{reads: []origin{{rows: joined}}, gives: joined}
	}
	for _, let := range m.Let {
		f := names.trace(let.Value)
		f.lets[let.Name.Value], names[let.Name.Value] = true, f
	}
	return names
}

func joinedRows(joins []*spec.Join, prefix string) map[string]*rows {
	all := map[string]*rows{}
	for _, j := range joins {
		path := prefix + j.Name.Value
		all[j.Name.Value] = &rows{j.Table.Name.String(), path, joinedRows(j.Joins, path+".")}
	}
	return all
}

func (t tracer) rule(r *spec.Rule) []target {
	t = t.withElement(r.Each, r.As)
	targets := []target{t.target("(key)", "", r.Key.Expression)}
	if r.Key.Fields != nil {
		targets = t.record("(key).", r.Key.Fields)
	}
	targets = append(targets, t.record("", r.Fields)...)
	if r.ID.Given() {
		targets = append(targets, t.target("(header) ce_id", "", r.ID))
	}
	for _, header := range r.Headers {
		targets = append(targets, t.target("(header) "+header.Name.Value, "", header.Value))
	}
	return targets
}

// letsOf gives those of a mapping's lets that a rule's condition or targets use.
func (t tracer) letsOf(m *spec.Mapping, r *spec.Rule, targets []target) []spec.Entry {
	used := t.trace(r.When).lets
	maps.Copy(used, t.trace(r.Each).lets)
	for _, one := range targets {
		maps.Copy(used, one.lets)
	}
	return slices.DeleteFunc(slices.Clone(m.Let), func(let spec.Entry) bool { return !used[let.Name.Value] })
}

func (t tracer) withElement(list, as spec.Text) tracer {
	if !list.Given() {
		return t
	}
	inner := maps.Clone(t)
	inner[cmp.Or(as.Value, "it")] = t.trace(list)
	return inner
}

func (t tracer) record(prefix string, record *spec.Record) (targets []target) {
	for _, field := range record.Fields {
		name := prefix + field.Name.Value
		if field.If.Given() {
			targets = append(targets, t.target(name, "if ", field.If))
		}
		switch block := field.Record; {
		case field.Constant != nil:
			targets = append(targets, target{name: name, expression: strings.TrimSpace("the constant " + field.Constant.Value)})
		case block == nil:
			targets = append(targets, t.target(name, "", field.Expression))
		default:
			if block.Each.Given() {
				targets = append(targets, t.target(name, "each of ", block.Each))
			}
			targets = append(targets, t.withElement(block.Each, block.As).record(name+".", block)...)
		}
	}
	return targets
}

// target counts a join's rows as read only if none of their columns is.
func (t tracer) target(name, lead string, text spec.Text) target {
	f := t.trace(text)
	all := f.reads
	f.reads = slices.DeleteFunc(slices.Clone(all), func(o origin) bool {
		return o.column == "" && slices.ContainsFunc(all, func(other origin) bool {
			return other.rows == o.rows && other.column != "" || strings.HasPrefix(other.join, o.join+".")
		})
	})
	return target{name, lead + text.Value, f}
}

type visitor func(ast.Node)

func (v visitor) Visit(node *ast.Node) { v(*node) }

func (t tracer) trace(text spec.Text) flow {
	f := flow{lets: map[string]bool{}}
	root, err := expr.Parse(text.Value)
	if err != nil { // it was left out
		return f
	}
	w := walk{names: t, gives: map[ast.Node]*rows{}, stands: standIns(root), flow: &f}
	ast.Walk(&root, visitor(func(node ast.Node) { w.gives[node] = w.visit(node) }))
	f.gives = w.gives[root]
	return f
}

// standIns links each # to the list that it runs over, and each use of an expression's own let to that let's value.
func standIns(root ast.Node) map[ast.Node]ast.Node {
	stands := map[ast.Node]ast.Node{}
	link := func(within, meaning ast.Node, matches func(ast.Node) bool) {
		ast.Walk(&within, visitor(func(node ast.Node) {
			if stands[node] == nil && matches(node) {
				stands[node] = meaning
			}
		}))
	}
	ast.Walk(&root, visitor(func(node ast.Node) { // the innermost first
		switch n := node.(type) {
		case *ast.BuiltinNode:
			if body := predicate(n); body != nil {
				link(body, n.Arguments[0], func(node ast.Node) bool { p, ok := node.(*ast.PointerNode); return ok && p.Name == "" })
			}
		case *ast.VariableDeclaratorNode:
			link(n.Expr, n.Value, func(node ast.Node) bool { name, ok := node.(*ast.IdentifierNode); return ok && name.Value == n.Name })
		}
	}))
	return stands
}

func predicate(call *ast.BuiltinNode) ast.Node {
	if len(call.Arguments) > 1 {
		if p, ok := call.Arguments[1].(*ast.PredicateNode); ok {
			return p.Node
		}
	}
	return nil
}

// walk visits an expression's nodes, each after its children.
type walk struct {
	names  tracer
	gives  map[ast.Node]*rows
	stands map[ast.Node]ast.Node
	flow   *flow
}

func (w walk) read(origins ...origin) {
	for _, o := range origins {
		if !slices.Contains(w.flow.reads, o) {
			w.flow.reads = append(w.flow.reads, o)
		}
	}
}

func (w walk) visit(node ast.Node) *rows {
	if meaning := w.stands[node]; meaning != nil {
		return w.gives[meaning]
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		w.read(w.names[n.Value].reads...)
		maps.Copy(w.flow.lets, w.names[n.Value].lets)
		return w.names[n.Value].gives
	case *ast.MemberNode:
		return w.member(w.gives[n.Node], n.Property)
	case *ast.BuiltinNode:
		if n.Name == "map" {
			return w.gives[predicate(n)]
		}
		return w.first(n.Arguments...)
	case *ast.ArrayNode:
		return w.first(n.Nodes...)
	case *ast.ChainNode:
		return w.gives[n.Node]
	case *ast.SliceNode:
		return w.gives[n.Node]
	case *ast.VariableDeclaratorNode:
		return w.gives[n.Expr]
	case *ast.ConditionalNode:
		return w.first(n.Exp1, n.Exp2)
	case *ast.BinaryNode:
		return w.first(n.Left, n.Right)
	}
	return nil
}

func (w walk) first(nodes ...ast.Node) (gives *rows) {
	for _, node := range nodes {
		gives = cmp.Or(gives, w.gives[node])
	}
	return gives
}

func (w walk) member(of *rows, property ast.Node) *rows {
	name, named := property.(*ast.StringNode)
	if of == nil || !named {
		return of
	}
	if nested := of.joins[name.Value]; nested != nil {
		w.read(origin{rows: nested})
		return nested
	}
	w.read(origin{of, name.Value})
	return nil
}
