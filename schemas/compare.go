package schemas

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hamba/avro/v2"
)

var promotions = map[avro.Type][]avro.Type{
	avro.Int:    {avro.Long, avro.Float, avro.Double},
	avro.Long:   {avro.Float, avro.Double},
	avro.Float:  {avro.Double},
	avro.String: {avro.Bytes},
	avro.Bytes:  {avro.String},
}

// Compare gives all that keeps one version of a contract from following another at a level. Places are in the later.
func Compare(earlier, later *Contract, level Level) []Break {
	c := comparison{reported: map[string]bool{}}
	top := site{origin: later.root}
	if level.backward() {
		c.visited = map[[2]avro.Schema]bool{}
		c.check(later.Schema, earlier.Schema, top)
	}
	if level.forward() {
		c.visited, c.forward = map[[2]avro.Schema]bool{}, true
		c.check(earlier.Schema, later.Schema, top)
	}
	return c.breaks
}

// comparison asks whether a reader can read all that a writer may write, one direction at a time.
type comparison struct {
	forward  bool // the writer is the later version
	visited  map[[2]avro.Schema]bool
	reported map[string]bool
	breaks   []Break
}

// site is a position in the later version.
type site struct {
	path   string
	origin *node // a field or a named type
}

func (s site) field(name string, origin *node) site {
	return site{strings.TrimPrefix(s.path+"."+name, "."), origin}
}

// inOrder sorts a reader's and a writer's part into the earlier and the later.
func inOrder[T any](c *comparison, reader, writer T) (earlier, later T) {
	if c.forward {
		return reader, writer
	}
	return writer, reader
}

func (c *comparison) check(reader, writer avro.Schema, at site) {
	for _, written := range branches(writer) {
		read := Deref(reader)
		if union, ok := read.(*avro.UnionSchema); ok {
			read = branchFor(union, written)
		}
		if read == nil || read.Type() != written.Type() && !slices.Contains(promotions[written.Type()], read.Type()) {
			c.changed(TypeChanged, reader, writer, at)
			continue
		}
		c.checkAlike(read, written, at)
	}
}

func branches(schema avro.Schema) []avro.Schema {
	union, ok := schema.(*avro.UnionSchema)
	if !ok {
		return []avro.Schema{Deref(schema)}
	}
	all := make([]avro.Schema, len(union.Types()))
	for i, branch := range union.Types() {
		all[i] = Deref(branch)
	}
	return all
}

// branchFor picks a reader's branch as Avro does: the same type, or else the first that it is promoted to.
func branchFor(reader *avro.UnionSchema, written avro.Schema) avro.Schema {
	all := branches(reader)
	for _, matches := range []func(avro.Schema) bool{
		func(b avro.Schema) bool { return b.Type() == written.Type() && branchName(b) == branchName(written) },
		func(b avro.Schema) bool { return b.Type() == written.Type() && hasAlias(b, written) },
		func(b avro.Schema) bool { return slices.Contains(promotions[written.Type()], b.Type()) },
	} {
		if i := slices.IndexFunc(all, matches); i >= 0 {
			return all[i]
		}
	}
	return nil
}

func hasAlias(reader, writer avro.Schema) bool {
	named, ok := reader.(avro.NamedSchema)
	return ok && slices.Contains(named.Aliases(), branchName(writer))
}

// checkAlike compares two types of which Avro would read one as the other.
func (c *comparison) checkAlike(reader, writer avro.Schema, at site) {
	pair := [2]avro.Schema{reader, writer}
	if c.visited[pair] {
		return
	}
	c.visited[pair] = true
	if named, ok := reader.(avro.NamedSchema); ok && named.Name() != shortName(branchName(writer)) && !hasAlias(reader, writer) {
		c.changed(TypeRenamed, reader, writer, at)
		return
	}
	c.checkMeaning(reader, writer, at)
	switch r := reader.(type) {
	case *avro.ArraySchema:
		c.check(r.Items(), writer.(*avro.ArraySchema).Items(), site{at.path + "[]", at.origin})
	case *avro.MapSchema:
		c.check(r.Values(), writer.(*avro.MapSchema).Values(), site{at.path + "{}", at.origin})
	case *avro.FixedSchema:
		if r.Size() != writer.(*avro.FixedSchema).Size() {
			c.changed(SizeChanged, reader, writer, at)
		}
	case *avro.EnumSchema:
		c.checkSymbols(r, writer.(*avro.EnumSchema), at)
	case *avro.RecordSchema:
		c.checkFields(r, writer.(*avro.RecordSchema), at)
	}
}

func (c *comparison) checkMeaning(reader, writer avro.Schema, at site) {
	readPrecision, readScale := Digits(reader)
	writtenPrecision, writtenScale := Digits(writer)
	switch {
	case Logical(reader) != Logical(writer) || Logical(reader) != "" && reader.Type() != writer.Type():
		c.changed(LogicalTypeChanged, reader, writer, at)
	case readScale != writtenScale:
		c.changed(ScaleChanged, reader, writer, at)
	case readPrecision < writtenPrecision:
		c.changed(PrecisionChanged, reader, writer, at)
	}
}

func (c *comparison) checkSymbols(reader, writer *avro.EnumSchema, at site) {
	if reader.HasDefault() {
		return
	}
	known := map[string]bool{}
	for _, symbol := range reader.Symbols() {
		known[symbol] = true
	}
	unknown := strings.Join(slices.DeleteFunc(slices.Clone(writer.Symbols()), func(s string) bool { return known[s] }), ", ")
	switch {
	case unknown == "":
	case c.forward:
		c.add(site{at.path, originOf(writer)}, Break{Rule: SymbolAdded, New: unknown,
			Remedy: "map the new case to a symbol that consumers know, and tell it apart in a new field with a default"})
	default:
		c.add(site{at.path, originOf(reader)}, Break{Rule: SymbolRemoved, Old: unknown,
			Remedy: `keep the symbol, or give the enum itself a "default"`})
	}
}

func (c *comparison) checkFields(reader, writer *avro.RecordSchema, at site) {
	written := map[string]*avro.Field{}
	for _, field := range writer.Fields() {
		written[field.Name()] = field
	}
	for _, field := range reader.Fields() {
		var matched []string
		for _, name := range append([]string{field.Name()}, field.Aliases()...) {
			if source := written[name]; source != nil && !slices.Contains(matched, name) {
				_, later := inOrder(c, field, source)
				c.check(field.Type(), source.Type(), at.field(later.Name(), originOf(later)))
				matched = append(matched, name)
			}
		}
		switch {
		case len(matched) > 1:
			c.ambiguous(field, writer, strings.Join(matched, " and "), at)
		case len(matched) == 1 || field.HasDefault():
		case c.forward:
			c.add(at.field(field.Name(), originOf(writer)), Break{Rule: FieldRemoved, Old: Describe(field.Type()),
				Remedy: "keep the field; if its column is gone, fill it with a $value"})
		default:
			c.add(at.field(field.Name(), originOf(field)), Break{Rule: FieldAdded, New: Describe(field.Type()),
				Remedy: `give it a default, such as "type": ["null", ...], "default": null`})
		}
	}
}

// ambiguous reports a reader's field that stands for several of the writer's, on which Avro for Java gives up.
func (c *comparison) ambiguous(field *avro.Field, writer *avro.RecordSchema, names string, at site) {
	if c.forward {
		c.add(at.field(field.Name(), originOf(writer)), Break{Rule: AliasAmbiguous, New: names, Remedy: "give the new field another name"})
	} else {
		c.add(at.field(field.Name(), originOf(field)), Break{Rule: AliasAmbiguous, Old: names, Remedy: "remove the alias"})
	}
}

func (c *comparison) changed(rule Rule, reader, writer avro.Schema, at site) {
	earlier, later := inOrder(c, Describe(reader), Describe(writer))
	remedy := fmt.Sprintf("keep it as %s, and add a field with a default for the new form", earlier)
	if rule == TypeRenamed {
		remedy = "keep the name of " + earlier
	}
	c.add(at, Break{Rule: rule, Old: earlier, New: later, Remedy: remedy})
}

func (c *comparison) add(at site, b Break) {
	key := string(b.Rule) + " " + at.path
	if c.reported[key] {
		return
	}
	c.reported[key] = true
	b.Path, b.Place = at.path, at.origin.place()
	if name := at.origin.member("name"); name != nil {
		b.Place = name.place()
	}
	switch {
	case b.Rule.ChangesMeaning():
		b.harm = "consumers would read wrong values"
	case c.forward:
		b.harm = "old consumers could not read new events"
	default:
		b.harm = "new consumers could not read old events"
	}
	c.breaks = append(c.breaks, b)
}
