// Package project reads a project's folder: its settings, mappings, contracts and tests.
package project

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"walmap/internal/finding"
	"walmap/internal/projectfile"
	"walmap/mapping/spec"
	"walmap/schemas"
)

// The codes of the findings that `walmap init` mends.
const (
	CodeNoProject  = "no-project"
	CodeNoMappings = "no-mappings"
)

// Project is all that could be read of a project. Only Mappings and Findings may be nil.
type Project struct {
	Dir       string // empty unless it came from Load
	FS        fs.FS
	Settings  *spec.Settings
	Mappings  []*spec.Mapping // in path order
	Contracts *schemas.Set
	Findings  finding.List // without those of Settings.Require and Tests
}

// Load reads the project in a folder, with the process's environment.
func Load(dir string) *Project {
	p := LoadFS(os.DirFS(filepath.Clean(dir)), os.LookupEnv)
	p.Dir = dir
	return p
}

// LoadFS reads the project at the root of a file system.
func LoadFS(fsys fs.FS, lookupEnv func(string) (string, bool)) *Project {
	contracts, contractFindings := schemas.Load(fsys)
	p := &Project{FS: fsys, Settings: spec.DefaultSettings(), Contracts: contracts}
	if _, err := fs.Lstat(fsys, spec.SettingsFile); errors.Is(err, fs.ErrNotExist) {
		p.reportMissing()
		return p
	}
	text, found := projectfile.Read(fsys, spec.SettingsFile, spec.MaxFileSize)
	if found == nil {
		p.Settings, found = spec.ReadSettings(text, lookupEnv)
	}
	p.Findings = found
	if p.Mappings, found = readFolder(fsys, "mappings", spec.ReadMapping); len(p.Mappings)+len(found) == 0 {
		found.Add(finding.Place{File: "mappings"}, CodeNoMappings, "this project has no mappings, so there is nothing to publish").
			Fix("draft one with `walmap init --db URL TABLE`").Fix("write one as mappings/NAME.yaml")
	}
	p.Findings = slices.Concat(p.Findings, found, contractFindings)
	return p
}

func (p *Project) reportMissing() {
	f := p.Findings.Add(finding.Place{File: spec.SettingsFile}, CodeNoProject, "there is no such file, so this folder is not a project")
	if _, err := fs.Stat(p.FS, "walmap.yml"); err == nil {
		f.Fix("rename walmap.yml to %s", spec.SettingsFile)
		return
	}
	f.Fix("name the project's folder with -C DIR").Fix("start a project here with `walmap init --db URL TABLE`")
}

// Tests reads the test files, in path order. A setup path with * in it is replaced by those that match, in order.
func (p *Project) Tests() ([]*spec.TestFile, finding.List) {
	files, found := readFolder(p.FS, "tests", spec.ReadTestFile)
	for _, file := range files {
		var setup []spec.Text
		for _, script := range file.Setup {
			paths := []string{script.Value}
			if strings.Contains(script.Value, "*") {
				if paths = p.glob(script.Value); len(paths) == 0 {
					found.Add(script.At, "no-such-setup", "no file matches %s", script.Value).Fix("give a path from the project's root")
				}
			}
			for _, script.Value = range paths {
				setup = append(setup, script)
			}
		}
		file.Setup = setup
	}
	return files, found
}

// glob passes over names that start with a dot, as a shell does.
func (p *Project) glob(pattern string) []string {
	paths, _ := fs.Glob(p.FS, path.Clean(pattern)) // a malformed pattern matches nothing
	return slices.DeleteFunc(paths, func(name string) bool { return strings.HasPrefix(path.Base(name), ".") })
}

// Topics gives the topics that the mappings name, sorted.
func (p *Project) Topics() []string {
	var topics []string
	for _, m := range p.Mappings {
		for _, rule := range m.Rules {
			if rule.Topic.Usable() {
				topics = append(topics, rule.Topic.Value)
			}
		}
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// Path gives the place on disk of a path that is absolute or from the project's root.
func (p *Project) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Dir, filepath.FromSlash(name))
}

func readFolder[T any](fsys fs.FS, folder string, read func(file, text string) (*T, finding.List)) ([]*T, finding.List) {
	var all []*T
	paths, findings := projectfile.Find(fsys, folder, ".yaml", ".yml")
	for _, name := range paths {
		text, found := projectfile.Read(fsys, name, spec.MaxFileSize)
		if found == nil {
			var one *T
			if one, found = read(name, text); one != nil {
				all = append(all, one)
			}
		}
		findings = append(findings, found...)
	}
	return all, findings
}
