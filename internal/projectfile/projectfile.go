// Package projectfile finds and reads a project's files as people and tools really leave them.
package projectfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"walmap/internal/finding"
)

// Find gives the files under a folder that have one of some extensions, in path order. A missing folder has none.
//
// It follows links and passes over names that start with a dot, which hides editors' lock files and the second copy
// of each file in a mounted Kubernetes ConfigMap.
func Find(fsys fs.FS, folder string, extensions ...string) ([]string, finding.List) {
	w := walker{fsys: fsys, extensions: extensions}
	if _, err := fs.Lstat(fsys, folder); !errors.Is(err, fs.ErrNotExist) {
		w.visit(folder)
	}
	slices.Sort(w.paths)
	return w.paths, w.found
}

type walker struct {
	fsys       fs.FS
	extensions []string
	folders    []fs.FileInfo
	paths      []string
	found      finding.List
}

func (w *walker) visit(name string) {
	extension := strings.ToLower(path.Ext(name))
	wanted := slices.Contains(w.extensions, extension)
	info, err := fs.Stat(w.fsys, name)
	switch {
	case err != nil && (wanted || extension == ""): // a broken link with no extension may have been a folder
		unreadable(&w.found, name, err)
	case err != nil:
	case info.IsDir():
		w.enter(name, info)
	case wanted:
		w.paths = append(w.paths, name)
	}
}

func (w *walker) enter(folder string, info fs.FileInfo) {
	if slices.ContainsFunc(w.folders, func(seen fs.FileInfo) bool { return os.SameFile(seen, info) }) {
		return
	}
	w.folders = append(w.folders, info)
	entries, err := fs.ReadDir(w.fsys, folder)
	if err != nil {
		unreadable(&w.found, folder, err)
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			w.visit(path.Join(folder, entry.Name()))
		}
	}
}

// Read gives the text of a file of at most limit bytes, decoded by its byte order mark if it has one.
func Read(fsys fs.FS, name string, limit int64) (string, finding.List) {
	var found finding.List
	info, err := fs.Stat(fsys, name)
	switch {
	case err != nil:
		unreadable(&found, name, err)
	case !info.Mode().IsRegular():
		unreadable(&found, name, errors.New("it is not a regular file"))
	case info.Size() > limit:
		found.Add(finding.Place{File: name}, "too-large", "this file is larger than %d MiB", limit>>20).Fix("split it")
	default:
		text, err := decode(fsys, name)
		if err == nil {
			return text, nil
		}
		unreadable(&found, name, err)
	}
	return "", found
}

func decode(fsys fs.FS, name string) (string, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder())))
	return string(text), err
}

func unreadable(found *finding.List, name string, err error) {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	found.Add(finding.Place{File: name}, "unreadable-file", "cannot read this: %v", err).
		Fix("check its permissions and, if it is a link, where it leads")
}
