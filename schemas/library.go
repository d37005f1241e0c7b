package schemas

import (
	"maps"
	"slices"
	"strings"

	"github.com/hamba/avro/v2"

	"walmap/internal/finding"
)

// definition is one record, enum or fixed, as one file spells it out.
type definition struct {
	name      string // in full
	namespace string
	node      *node
	outer     *definition // the record that it is nested in

	schema   avro.Schema
	building bool
	uses     []*definition
	users    []*definition
	broken   bool // it, or a type that it uses, has a finding
}

func (d *definition) markBroken() {
	if d != nil && !d.broken {
		d.broken = true
		for _, user := range d.users {
			user.markBroken()
		}
	}
}

// library finds named types in any file, so that files may use one another in any order.
type library struct {
	strict      bool // for a project's own files: what Avro would silently ignore is a finding
	files       []*file
	unread      []*file
	roots       []root
	definitions []*definition
	byName      map[string][]*definition
	clashes     map[string]bool // names that two files define differently
	depth       int
}

type root struct {
	node   *node
	schema avro.Schema
}

func newLibrary(strict bool) *library {
	return &library{strict: strict, byName: map[string][]*definition{}, clashes: map[string]bool{}}
}

func (l *library) add(f *file) {
	l.files = append(l.files, f)
	if n := f.parse(); n != nil {
		l.roots = append(l.roots, root{node: n})
		l.index(n, nil)
	} else {
		l.unread = append(l.unread, f)
	}
}

func (l *library) findings() (all finding.List) {
	for _, f := range l.files {
		all = append(all, f.findings...)
	}
	return all
}

// index records the named types within a type.
func (l *library) index(n *node, outer *definition) {
	if n == nil {
		return
	}
	if n.IsArray() {
		for _, branch := range n.children {
			l.index(branch, outer)
		}
		return
	}
	switch avro.Type(n.text("type")) {
	case avro.Array:
		l.index(n.member("items"), outer)
	case avro.Map:
		l.index(n.member("values"), outer)
	case avro.Enum, avro.Fixed:
		l.define(n, outer)
	case avro.Record, avro.Error:
		l.define(n, outer)
		for _, field := range n.elements("fields") {
			l.index(field.member("type"), n.defines)
		}
	default:
	}
}

func (l *library) define(n *node, outer *definition) {
	def := &definition{node: n, outer: outer, name: n.text("name")}
	if dot := strings.LastIndexByte(def.name, '.'); dot >= 0 {
		def.namespace = def.name[:dot]
	} else {
		def.namespace = namespaceOf(outer)
		if own := n.member("namespace"); own != nil {
			def.namespace = own.Str
		}
		def.name = qualify(def.namespace, def.name)
	}
	n.defines = def
	l.definitions = append(l.definitions, def)
	if n.text("name") != "" {
		l.checkRedefinition(def)
		l.byName[def.name] = append(l.byName[def.name], def)
	}
}

// checkRedefinition lets self-contained files each nest their own copy of a type.
func (l *library) checkRedefinition(def *definition) {
	earlier := l.byName[def.name]
	if len(earlier) == 0 {
		return
	}
	at, first := def.node.member("name"), l.preferred(def.name)
	if last := earlier[len(earlier)-1]; last.node.file == def.node.file {
		first = last
	}
	switch {
	case first.node.file == def.node.file || l.strict && first.outer == nil && def.outer == nil:
		at.report("duplicate-type", "%s is already defined at %s", def.name, first.node.member("name").place()).
			Fix("use it by name, as %q, or rename one of the two", def.name)
		def.markBroken()
	case first.node.compact() != def.node.compact():
		l.clashes[def.name] = true
		at.report("duplicate-type", "%s is defined differently at %s", def.name, first.node.member("name").place()).
			Fix("define it once and use it by name, or rename one of the two").Warning = true
	}
}

// preferred gives the definition that other files mean by a name.
func (l *library) preferred(name string) *definition {
	all := l.byName[name]
	if len(all) == 0 {
		return nil
	}
	return all[max(0, slices.IndexFunc(all, func(d *definition) bool { return d.outer == nil }))]
}

// resolve finds the type that a name stands for, or gives nil after a finding.
func (l *library) resolve(name *node, user *definition) *definition {
	for _, full := range []string{qualify(namespaceOf(user), name.Str), name.Str} {
		all := l.byName[full]
		if i := slices.IndexFunc(all, func(d *definition) bool { return d.node.file == name.file }); i >= 0 {
			return all[i]
		}
		if def := l.preferred(full); def != nil {
			if l.clashes[full] && def.outer != nil {
				name.report("duplicate-type", "%s is defined differently in several files", full).Fix("define it once")
				return nil
			}
			return def
		}
	}
	if !l.mayBeUnread(name.Str) && !name.file.full() {
		name.report("unknown-type", "there is no type %s", name.brief()).Suggest(name.Str, l.typeNames(name.Str, user))
	}
	return nil
}

// typeNames gives what a user may have meant by an unknown name.
func (l *library) typeNames(unknown string, user *definition) []string {
	names := slices.Clone(primitives)
	for _, full := range slices.Sorted(maps.Keys(l.byName)) {
		if shortName(full) == shortName(unknown) {
			return []string{full}
		}
		if !strings.Contains(unknown, ".") {
			full = strings.TrimPrefix(full, namespaceOf(user)+".")
		}
		names = append(names, full)
	}
	return names
}

// mayBeUnread tells whether a file that could not be parsed seems to define a type.
func (l *library) mayBeUnread(name string) bool {
	return slices.ContainsFunc(l.unread, func(f *file) bool {
		return strings.Contains(f.text, shortName(name)+`"`) || strings.Contains(f.name, shortName(name)+".")
	})
}

// checkClashes refuses a type that would hold two meanings of one name.
func (l *library) checkClashes(top *definition) {
	seen, meanings := map[*definition]bool{}, map[string]*definition{}
	for pending := []*definition{top}; len(pending) > 0; pending = pending[1:] {
		def := pending[0]
		if seen[def] {
			continue
		}
		if other := meanings[def.name]; other != nil && other.node.compact() != def.node.compact() {
			top.node.report("duplicate-type", "%s uses two types named %s, from %s and %s",
				top.name, def.name, other.node.file.name, def.node.file.name).Fix("rename one of the two")
			top.markBroken()
			return
		}
		seen[def], meanings[def.name] = true, def
		pending = append(pending, def.uses...)
	}
}

func namespaceOf(def *definition) string {
	if def == nil {
		return ""
	}
	return def.namespace
}

func qualify(namespace, name string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func shortName(full string) string {
	return full[strings.LastIndexByte(full, '.')+1:]
}
