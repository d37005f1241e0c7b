package project

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"walmap/internal/finding"
)

// Create writes new files, by their paths from the project's root. If one exists or cannot be written, it writes none.
func (p *Project) Create(files map[string]string) error {
	names := slices.Sorted(maps.Keys(files))
	for i, name := range names {
		if err := create(p.Path(name), files[name]); err != nil {
			for _, written := range names[:i] {
				_ = os.Remove(p.Path(written)) // the first error is the one to report
			}
			return unwritable(name, err)
		}
	}
	return nil
}

func create(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path) // likewise
	}
	return err
}

// Replace gives a file a new text, whole or not at all. It keeps its permissions, and a link stays a link.
func (p *Project) Replace(name, text string) error {
	if err := replace(p.Path(name), text); err != nil {
		return unwritable(name, err)
	}
	return nil
}

func replace(path, text string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	next := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".new")
	defer os.Remove(next)
	if err := os.WriteFile(next, []byte(text), info.Mode().Perm()); err != nil {
		return err
	}
	return os.Rename(next, path)
}

func unwritable(name string, err error) (found finding.List) {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	found.Add(finding.Place{File: name}, "unwritable-file", "cannot write this: %v", err).
		Fix("move what is in the way, or check the folder's permissions and the disk's free space")
	return found
}
