package schemas

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/hamba/avro/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"walmap/internal/finding"
)

// Folder is where a project keeps its contracts.
const Folder = "schemas"

const largestFile = 4 << 20

// Load reads schemas/**/*.avsc from a project's root. The Set holds all that could be read, whatever the findings.
func Load(project fs.FS) (*Set, finding.List) {
	var found finding.List
	lib := newLibrary(true)
	for _, name := range listFiles(project, &found) {
		if text, ok := readText(project, name, &found); ok {
			lib.add(newFile(name, text))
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

func listFiles(project fs.FS, found *finding.List) (names []string) {
	_ = fs.WalkDir(project, Folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			if name != Folder || !errors.Is(err, fs.ErrNotExist) {
				found.Add(finding.Place{File: name}, "unreadable-file", "%v", err)
			}
		case strings.HasPrefix(entry.Name(), "."): // editors' and volume managers' own files
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && strings.EqualFold(path.Ext(name), ".avsc"):
			names = append(names, name)
		}
		return nil
	})
	return names
}

func readText(project fs.FS, name string, found *finding.List) (string, bool) {
	at := finding.Place{File: name}
	f, err := project.Open(name)
	if err != nil {
		found.Add(at, "unreadable-file", "%v", err)
		return "", false
	}
	defer func() { _ = f.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), largestFile+1))
	switch {
	case err != nil:
		found.Add(at, "unreadable-file", "%v", err)
	case len(text) > largestFile:
		found.Add(at, "schema-limit", "the file is larger than %d MiB", largestFile>>20).Fix("split it")
	case !utf8.Valid(text):
		found.Add(at, "file-encoding", "the file is not UTF-8").Fix("save it as UTF-8")
	default:
		return string(text), true
	}
	return "", false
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
