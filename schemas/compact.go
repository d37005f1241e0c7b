package schemas

import (
	"strconv"
	"strings"
)

// JSON gives the one form that is registered: the user's own text with no white space, and each named type spelt out
// where it is first used.
func (c *Contract) JSON() string {
	w := compactWriter{written: map[string]bool{}}
	w.schema(c.root, "")
	return w.String()
}

type compactWriter struct {
	strings.Builder
	written map[string]bool
}

func (w *compactWriter) schema(n *node, namespace string) {
	switch {
	case n.refers != nil:
		w.named(n.refers, namespace)
	case n.defines != nil:
		w.named(n.defines, namespace)
	case n.IsArray():
		w.each("[", n.children, "]", func(branch *node) { w.schema(branch, namespace) })
	case n.text("type") == "array":
		w.object(n, "items", func(items *node) { w.schema(items, namespace) })
	case n.text("type") == "map":
		w.object(n, "values", func(values *node) { w.schema(values, namespace) })
	default:
		w.WriteString(n.compact())
	}
}

func (w *compactWriter) named(def *definition, namespace string) {
	if w.written[def.name] {
		w.WriteString(strconv.Quote(def.name))
		return
	}
	w.written[def.name] = true
	n, kind := def.node, def.node.text("type")
	w.each("{", n.children, "}", func(member *node) {
		w.WriteString(member.key.Raw + ":")
		if member.key.Str == "fields" && (kind == "record" || kind == "error") {
			w.fields(member, def.namespace)
		} else {
			w.WriteString(member.compact())
		}
		// Away from its own file, a type would inherit another namespace.
		if member.key.Str == "name" && n.member("namespace") == nil && qualify(namespace, member.Str) != def.name {
			w.WriteString(`,"namespace":` + strconv.Quote(def.namespace))
		}
	})
}

func (w *compactWriter) fields(list *node, namespace string) {
	w.each("[", list.children, "]", func(field *node) {
		w.object(field, "type", func(kind *node) { w.schema(kind, namespace) })
	})
}

// object copies an object, but for one member's value.
func (w *compactWriter) object(n *node, key string, write func(*node)) {
	w.each("{", n.children, "}", func(member *node) {
		w.WriteString(member.key.Raw + ":")
		if member.key.Str == key {
			write(member)
		} else {
			w.WriteString(member.compact())
		}
	})
}

func (w *compactWriter) each(opening string, nodes []*node, closing string, write func(*node)) {
	w.WriteString(opening)
	for i, n := range nodes {
		if i > 0 {
			w.WriteByte(',')
		}
		write(n)
	}
	w.WriteString(closing)
}
