package schemas

import (
	"slices"

	"github.com/hamba/avro/v2"
	"github.com/tidwall/gjson"

	"walmap/internal/finding"
)

// deepestType bounds a chain of types through any number of files.
const deepestType = 500

var (
	primitives = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string"}

	// invalid stands in for a type that has a finding, so that the rest of its file is still checked.
	invalid avro.Schema = avro.NewNullSchema()
)

// build makes the schemas of all files. hamba's own parser knows no places, rounds large defaults, and drops the
// logical types that it does not know, so only its model is used.
func (l *library) build() {
	for i, r := range l.roots {
		l.roots[i].schema = scope{library: l}.typeOf(r.node)
	}
	for _, def := range l.definitions {
		scope{library: l}.named(def)
	}
	for _, def := range l.definitions {
		scope{l, def}.setDefaults()
		if len(l.clashes) > 0 && !def.broken {
			l.checkClashes(def)
		}
	}
}

// scope builds the types within one named type, or at the top of a file.
type scope struct {
	*library
	owner *definition
}

func (s scope) fail(at *node, code, format string, args ...any) *finding.Finding {
	s.owner.markBroken()
	return at.report(code, format, args...)
}

func (s scope) typeOf(n *node) avro.Schema {
	s.depth++
	defer func() { s.depth-- }()
	switch {
	case s.depth > deepestType:
		s.fail(n, "schema-limit", "types are nested more than %d levels deep", deepestType).Fix("flatten the schema")
	case n.defines != nil:
		return s.use(n.defines)
	case n.Type == gjson.String:
		return s.typeNamed(n, n)
	case n.IsArray():
		return s.union(n)
	case n.IsObject():
		return s.object(n)
	case n.Type == gjson.Null:
		s.fail(n, "invalid-schema", "null is not a type").Fix(`put it in quotes: "null"`)
	default:
		s.fail(n, "invalid-schema", "%s is not a type", n.brief()).Fix(`write a name such as "string", a union or an object`)
	}
	return invalid
}

func (s scope) object(n *node) avro.Schema {
	kind := s.required(n, "type")
	switch {
	case kind == nil:
	case kind.Type != gjson.String:
		s.fail(kind, "invalid-schema", `this "type" must be a name`).Fix(`remove the {"type": ...} round it`)
	case kind.Str == string(avro.Array):
		s.logicalType(n, avro.Array)
		if items := s.required(n, "items"); items != nil {
			return avro.NewArraySchema(s.typeOf(items))
		}
	case kind.Str == string(avro.Map):
		if values := s.required(n, "values"); values != nil {
			return avro.NewMapSchema(s.typeOf(values))
		}
	default:
		return s.typeNamed(n, kind)
	}
	return invalid
}

func (s scope) required(n *node, key string) *node {
	m := n.member(key)
	if m == nil {
		s.fail(n, "invalid-schema", "%q is missing", key).Fix("add it, or mend its spelling")
	}
	return m
}

func (s scope) typeNamed(n, name *node) avro.Schema {
	kind := avro.Type(name.Str)
	switch {
	case kind == avro.Null:
		return avro.NewNullSchema()
	case slices.Contains(primitives, name.Str):
		return avro.NewPrimitiveSchema(kind, s.logicalType(n, kind))
	case len(s.definitionsOf(name.Str)) == 0 && spelledOut(name.Str) != "":
		s.fail(name, "unknown-type", "%s is not a type by itself", name.Raw).Fix("write %s", spelledOut(name.Str))
		return invalid
	}
	if n.refers = s.resolve(name, s.owner); n.refers == nil {
		s.owner.markBroken()
		return invalid
	}
	return s.use(n.refers)
}

func (s scope) definitionsOf(name string) []*definition {
	return slices.Concat(s.byName[qualify(namespaceOf(s.owner), name)], s.byName[name])
}

// spelledOut gives the full form of what people write as a bare type name, or nothing.
func spelledOut(name string) string {
	switch name {
	case "array":
		return `{"type": "array", "items": ...}`
	case "map":
		return `{"type": "map", "values": ...}`
	case "record", "enum", "fixed":
		return `{"type": "` + name + `", "name": ...} as the field's type`
	case "decimal":
		return `{"type": "bytes", "logicalType": "decimal", "precision": ..., "scale": ...}`
	}
	if bases := logicalBases[avro.LogicalType(name)]; bases != nil {
		return `{"type": "` + string(bases[0]) + `", "logicalType": "` + name + `"}`
	}
	return ""
}

func (s scope) use(def *definition) avro.Schema {
	schema := s.named(def)
	if s.owner != nil {
		s.owner.uses, def.users = append(s.owner.uses, def), append(def.users, s.owner)
		if def.broken {
			s.owner.markBroken()
		}
	}
	if record, ok := schema.(*avro.RecordSchema); ok && def.building {
		return avro.NewRefSchema(record)
	}
	return schema
}

func (s scope) union(n *node) avro.Schema {
	var branches []avro.Schema
	seen, sound := map[string]bool{}, true
	for _, child := range n.children {
		branch := s.typeOf(child)
		switch name := branchName(branch); {
		case branch == invalid:
			sound = false
		case branch.Type() == avro.Union:
			sound = false
			s.fail(child, "invalid-schema", "a union cannot hold another union").Fix("merge the two lists")
		case seen[name]:
			sound = false
			s.fail(child, "invalid-schema", "this union already has a branch of type %s", name).
				Fix("remove one, or wrap each in a record of its own")
		default:
			seen[name] = true
			branches = append(branches, branch)
		}
	}
	union, err := avro.NewUnionSchema(branches)
	if err != nil {
		s.fail(n, "invalid-schema", "%v", err)
	}
	if err != nil || !sound {
		return invalid
	}
	return union
}

// branchName is what tells a union's branches apart. Logical types do not.
func branchName(schema avro.Schema) string {
	if named, ok := Deref(schema).(avro.NamedSchema); ok {
		return named.FullName()
	}
	return string(schema.Type())
}
