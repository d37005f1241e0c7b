package against

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"walmap/internal/finding"
	"walmap/schemas"
)

const (
	linkMode      = "120000"
	submoduleMode = "160000"
)

// filesAt gives a project's contract files as a commit has them, without touching the work tree or the index.
func filesAt(ctx context.Context, dir, ref string) (fstest.MapFS, finding.List) {
	c := &commit{dir: dir, files: fstest.MapFS{}, entered: map[string]bool{}}
	prefix, err := c.output(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		c.found.Add(finding.Place{}, "no-repository", "--against needs git and a repository: %v", err).
			Fix("run it in a git checkout of the project, with git on PATH")
		return nil, c.found
	}
	id, err := c.output(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil || strings.HasPrefix(id, "^") {
		c.found.Add(finding.Place{}, "unknown-ref", "--against %s: git knows no such commit", ref).
			Fix("name a branch, tag or commit, such as origin/main").
			Fix("in a shallow clone, fetch it first: git fetch origin BRANCH")
		return nil, c.found
	}
	c.root = id + ":" + prefix
	if err := c.read(ctx); err != nil {
		c.found.Add(finding.Place{}, "no-repository", "--against %s: cannot read the commit: %v", ref, err)
	}
	return c.files, c.found
}

// commit reads objects through one `git cat-file`, which also follows the links that stay within the repository.
type commit struct {
	dir      string
	root     string // git's name for the project's folder at the commit
	requests io.Writer
	answers  *bufio.Reader
	entered  map[string]bool
	files    fstest.MapFS
	found    finding.List
}

func (c *commit) git(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = c.dir
	// A hook's GIT_DIR would make git take the project's folder for the top of the work tree.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_DIR=") || strings.HasPrefix(v, "GIT_WORK_TREE=")
	})
	return cmd
}

func (c *commit) output(ctx context.Context, args ...string) (string, error) {
	out, err := c.git(ctx, args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git: %s", strings.TrimSpace(string(failed.Stderr)))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

func (c *commit) read(ctx context.Context) error {
	cmd := c.git(ctx, "cat-file", "--batch", "--follow-symlinks")
	requests, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.requests, c.answers = requests, bufio.NewReader(answers)
	return errors.Join(c.visit(ctx, schemas.Folder, c.root+schemas.Folder), requests.Close(), answers.Close(), cmd.Wait())
}

// visit takes in the object that git knows by a name, and all below it.
func (c *commit) visit(ctx context.Context, name, object string) error {
	id, kind, content, err := c.fetch(object)
	switch {
	case err != nil:
		return err
	case kind == "tree" && !c.entered[id]:
		c.entered[id] = true
		return c.enter(ctx, name, id)
	case kind == "blob" && isContract(name):
		c.files[name] = &fstest.MapFile{Data: content}
	case kind == "symlink":
		c.leaveOut(name)
	}
	return nil
}

func (c *commit) enter(ctx context.Context, folder, tree string) error {
	listing, err := c.output(ctx, "ls-tree", "-r", "-z", "--full-tree", tree)
	for entry := range strings.SplitSeq(listing, "\x00") {
		details, name, _ := strings.Cut(entry, "\t")
		name = path.Join(folder, name)
		switch fields := strings.Fields(details); { // mode, kind and id
		case err != nil || len(fields) != 3:
		case fields[0] == submoduleMode:
			c.leaveOut(name)
		case fields[0] == linkMode && !strings.Contains(name, "\n"):
			err = c.visit(ctx, name, c.root+name)
		case isContract(name):
			err = c.visit(ctx, name, fields[2])
		}
	}
	return err
}

// fetch gives the kind "symlink" for a link that leaves the repository, and no kind for what is missing.
func (c *commit) fetch(object string) (id, kind string, content []byte, err error) {
	if _, err := fmt.Fprintln(c.requests, object); err != nil {
		return "", "", nil, err
	}
	header, err := c.answers.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") {
		return "", "", nil, err
	}
	var size int64
	if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil {
		if _, err := fmt.Sscan(header, &kind, &size); err != nil {
			return "", "", nil, fmt.Errorf("git answered %q", header)
		}
	}
	content = make([]byte, min(size, schemas.MaxFileSize+1)) // enough to be refused as too large
	if _, err = io.ReadFull(c.answers, content); err == nil {
		_, err = c.answers.Discard(int(size) - len(content) + len("\n"))
	}
	return id, kind, content, err
}

func (c *commit) leaveOut(name string) {
	c.found.Warn(finding.Place{File: name}, "not-compared", "this lies outside the repository, so its contracts are not compared").
		Fix("compare them with the registry: walmap registry diff")
}

func isContract(name string) bool {
	return strings.EqualFold(path.Ext(name), schemas.Extension)
}
