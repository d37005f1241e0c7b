package schemas

import (
	"errors"
	"io/fs"

	"github.com/hamba/avro/v2"

	"walmap/internal/finding"
	"walmap/internal/projectfile"
)

// Where a project keeps its contracts, and how large each file may be.
const (
	Folder      = "schemas"
	Extension   = ".avsc"
	MaxFileSize = 4 << 20
)

// Load reads schemas/**/*.avsc from a project's root. The Set holds all that could be read, whatever the findings.
func Load(project fs.FS) (*Set, finding.List) {
	lib := newLibrary(true)
	names, found := projectfile.Find(project, Folder, Extension)
	for _, name := range names {
		text, unreadable := projectfile.Read(project, name, MaxFileSize)
		if found = append(found, unreadable...); unreadable == nil {
			lib.add(newFile(name, text))
		} else {
			lib.unread = append(lib.unread, newFile(name, ""))
		}
	}
	lib.build()

	set := &Set{contracts: map[string]*Contract{}, library: lib}
	for _, def := range lib.definitions {
		if def.broken || def.schema.Type() != avro.Record || lib.preferred(def.name) != def {
			continue
		}
		contract := newContract(def.node, def.schema)
		set.contracts[def.name] = contract
		if def.outer == nil {
			set.declared = append(set.declared, contract)
		}
	}
	return set, append(found, lib.findings()...)
}

// Parse reads a schema that a registry holds, with the schemas that it refers to. Like Avro itself, it passes over
// logical types that it does not know and defaults that do not fit.
func Parse(text string, references ...string) (*Contract, error) {
	lib := newLibrary(false)
	for _, each := range append([]string{text}, references...) {
		lib.add(newFile("", each))
	}
	lib.build()
	for _, f := range lib.findings() {
		if !f.Warning {
			return nil, errors.New(f.Message)
		}
	}
	return newContract(lib.roots[0].node, lib.roots[0].schema), nil
}

func newContract(root *node, schema avro.Schema) *Contract {
	c := &Contract{Schema: Deref(schema), root: root}
	if named, ok := c.Schema.(avro.NamedSchema); ok {
		c.Name, c.Place = named.FullName(), PlaceOf(named)
	}
	c.Record, _ = c.Schema.(*avro.RecordSchema)
	return c
}
