package schemas

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hamba/avro/v2"
	"github.com/tidwall/gjson"
)

const largestFixed = 1 << 20

var isSimpleName = regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString

// named builds a record, enum or fixed, once.
func (s scope) named(def *definition) avro.Schema {
	if def.schema != nil {
		return def.schema
	}
	def.schema = invalid
	s.owner = def
	n := def.node
	if !s.hasValidName(n) {
		return invalid
	}
	options := s.annotations(n)
	var schema avro.Schema
	var err error
	switch avro.Type(n.text("type")) {
	case avro.Enum:
		schema, err = s.enum(n, options)
	case avro.Fixed:
		schema, err = s.fixed(n, options)
	default:
		schema, err = s.record(n, options)
	}
	if err == nil {
		def.schema = schema
	} else if !def.broken {
		s.fail(n, "invalid-schema", "%v", err)
	}
	return def.schema
}

func (s scope) hasValidName(n *node) bool {
	name := s.required(n, "name")
	if name == nil || !s.checkName(name, strings.Split(name.Str, ".")...) {
		return false
	}
	if slices.Contains(primitives, shortName(name.Str)) {
		s.fail(name, "invalid-name", "%s is the name of a primitive type", name.Raw).Fix("rename it")
		return false
	}
	namespace := n.member("namespace")
	if namespace == nil || namespace.Type == gjson.Null || namespace.Raw == `""` {
		return true
	}
	return s.checkName(namespace, strings.Split(namespace.Str, ".")...)
}

func (s scope) checkName(at *node, parts ...string) bool {
	for _, part := range parts {
		if !isSimpleName(part) {
			s.fail(at, "invalid-name", "%s is not a valid Avro name", at.brief()).
				Fix("use only A-Z, a-z, 0-9 and _, and do not start with a digit")
			return false
		}
	}
	return true
}

// annotations reads what named types and fields have in common.
func (s scope) annotations(n *node) []avro.SchemaOption {
	if doc := n.member("doc"); s.strict && doc != nil && doc.Type != gjson.String && doc.Type != gjson.Null {
		s.fail(doc, "invalid-schema", `"doc" must be a string`).Fix("put it in quotes")
	}
	var aliases []string
	if n.member("aliases") != nil {
		for _, alias := range s.list(n, "aliases") {
			if s.checkName(alias, strings.Split(alias.Str, ".")...) {
				aliases = append(aliases, alias.Str)
			}
		}
	}
	return []avro.SchemaOption{origin(n), avro.WithDoc(n.text("doc")), avro.WithAliases(aliases)}
}

func (s scope) list(n *node, key string) []*node {
	if m := s.required(n, key); m != nil && !m.IsArray() {
		s.fail(m, "invalid-schema", "%q must be a list", key).Fix("put it in [ ]")
	}
	return n.elements(key)
}

func (s scope) enum(n *node, options []avro.SchemaOption) (avro.Schema, error) {
	var symbols []string
	seen := map[string]bool{}
	for _, symbol := range s.list(n, "symbols") {
		if seen[symbol.Str] {
			s.fail(symbol, "duplicate-symbol", "the symbol %s is given twice", symbol.Raw).Fix("remove one of them")
		} else if s.checkName(symbol, symbol.Str) {
			seen[symbol.Str] = true
			symbols = append(symbols, symbol.Str)
		}
	}
	if len(symbols) == 0 && !s.owner.broken {
		s.fail(n.member("symbols"), "invalid-schema", "%s has no symbols", s.owner.name).Fix("add one")
	}
	if fallback := n.member("default"); fallback != nil && seen[fallback.Str] {
		options = append(options, avro.WithDefault(fallback.Str))
	} else if fallback != nil && s.strict {
		s.fail(fallback, "invalid-default", "the default %s is not a symbol of %s", fallback.brief(), s.owner.name).
			Suggest(fallback.Str, symbols)
	}
	return avro.NewEnumSchema(s.owner.name, "", symbols, options...)
}

func (s scope) fixed(n *node, options []avro.SchemaOption) (avro.Schema, error) {
	given := s.required(n, "size")
	size, ok := given.integer(32)
	if !ok || size < 0 || size > largestFixed {
		if given != nil {
			s.fail(given, "invalid-schema", "the size %s is not a whole number from 0 to %d", given.brief(), largestFixed).
				Fix("give its number of bytes, without quotes")
		}
		return invalid, nil
	}
	return avro.NewFixedSchema(s.owner.name, "", int(size), s.logicalType(n, avro.Fixed), options...)
}

func (s scope) record(n *node, options []avro.SchemaOption) (avro.Schema, error) {
	given := s.list(n, "fields")
	fields := make([]*avro.Field, len(given)) // filled afterwards, since a field may be of this very type
	record, err := avro.NewRecordSchema(s.owner.name, "", fields, options...)
	if err != nil {
		return nil, err
	}
	s.owner.schema, s.owner.building = record, true
	seen := map[string]bool{}
	for i, each := range given {
		if fields[i] = s.field(each); fields[i] == nil {
			continue
		}
		name := fields[i].Name()
		if seen[name] {
			s.fail(each.member("name"), "duplicate-field", "%s has two fields named %s", s.owner.name, name).
				Fix("remove or rename one of them")
		}
		seen[name] = true
	}
	s.owner.building = false
	return record, nil
}

// field gives a field without its default, or nil after a finding.
func (s scope) field(n *node) *avro.Field {
	if !n.IsObject() {
		s.fail(n, "invalid-schema", "%s is not a field", n.brief()).Fix(`write {"name": ..., "type": ...}`)
		return nil
	}
	name, kind := s.required(n, "name"), s.required(n, "type")
	if kind == nil {
		return nil
	}
	schema := s.typeOf(kind)
	if name == nil || !s.checkName(name, name.Str) {
		return nil
	}
	if stray := n.member("logicalType"); s.strict && stray != nil && stray.Str != string(Logical(schema)) {
		s.fail(stray, "invalid-logical-type", "Avro ignores a logicalType that stands beside a field's type").
			Fix(`move it into the type: "type": {"type": ..., "logicalType": %s}`, stray.brief())
	}
	field, err := avro.NewField(name.Str, schema, append(s.annotations(n), avro.WithOrder(avro.Order(n.text("order"))))...)
	if err != nil {
		s.fail(n, "invalid-schema", "%v", err).Fix(`"order" is ascending, descending or ignore, and an alias has no dot`)
	}
	return field
}
