package throwaway

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Each script waits for its input to end. The first one's ends with this process, even by SIGKILL, and the second
// one's with the first. A program that was still at work may make the first rm fail.
const (
	stopScript   = `read -r _; "$1" stop -D data -m immediate >/dev/null || true`
	removeScript = `read -r _; cd /; command -p rm -rf "$1" || { command -p sleep 2; command -p rm -rf "$1"; }`
)

// folder holds a server's files, and belongs to the user that the server runs as.
type folder struct {
	path             string
	owner            *syscall.Credential // nil for the current user
	stopper, remover *exec.Cmd
	alive            io.Closer // the stopper's input
}

func newFolder(pgCtl string) (*folder, error) {
	f := &folder{}
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		f.owner = nobody()
		if !openToAll(parent) {
			parent = "/tmp"
		}
	}
	if f.path, err = os.MkdirTemp(parent, "walmap-postgres-"); err != nil {
		return nil, fmt.Errorf("making a folder for a throwaway PostgreSQL: %w", err)
	}
	if err := f.startJanitors(pgCtl); err != nil {
		return nil, errors.Join(err, os.RemoveAll(f.path))
	}
	return f, nil
}

func (f *folder) startJanitors(pgCtl string) (err error) {
	if err := f.handOver(f.path); err != nil {
		return err
	}
	f.stopper = f.command("/bin/sh", "-c", stopScript, "stopper", pgCtl)
	f.remover = f.command("/bin/sh", "-c", removeScript, "remover", f.path)
	f.remover.SysProcAttr.Credential = nil // the owner may not write to the parent
	if f.alive, err = f.stopper.StdinPipe(); err != nil {
		return err
	}
	if f.remover.Stdin, err = f.stopper.StdoutPipe(); err != nil {
		return err
	}
	if err := f.stopper.Start(); err != nil {
		return err
	}
	return f.remover.Start()
}

// remove stops the server, if it runs, and deletes its files.
func (f *folder) remove() error {
	if err := errors.Join(f.alive.Close(), f.remover.Wait(), f.stopper.Wait()); err != nil {
		return fmt.Errorf("deleting %s: %w", f.path, err)
	}
	return nil
}

// command runs as the owner, and in a process group of its own so that Ctrl-C cannot leave its work half done.
func (f *folder) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = f.path
	cmd.Env = append(environment(), "TZ=UTC") // or initdb searches every zone for the machine's
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: f.owner, Setpgid: true}
	return cmd
}

func (f *folder) write(name, text string) error {
	path := filepath.Join(f.path, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	return f.handOver(path)
}

func (f *folder) handOver(path string) error {
	if f.owner == nil {
		return nil
	}
	return os.Chown(path, int(f.owner.Uid), int(f.owner.Gid))
}

// environment leaves out what would point a program at another server, or translate its messages.
func environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PG") })
	return append(env, "LC_ALL=C")
}

func nobody() *syscall.Credential {
	id := 65534
	if account, err := user.Lookup("nobody"); err == nil {
		id, _ = strconv.Atoi(account.Uid) // always a number on Unix
	}
	return &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
}

// openToAll tells whether any user may pass through a folder and all above it.
func openToAll(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.Mode()&0o001 == 0 {
		return false
	}
	return path == "/" || openToAll(filepath.Dir(path))
}
