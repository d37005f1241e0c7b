//go:build interop

package interop

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"walmap/internal/throwaway"
)

const startLimit = 3 * time.Minute

// server is a Java process that ends with its test.
type server struct {
	process *os.Process
	ended   chan struct{}
	log     string
}

func startJava(t testing.TB, args ...string) *server {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	cmd := java(args...)
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())

	s := &server{process: cmd.Process, ended: make(chan struct{}), log: log.Name()}
	go func() {
		_ = cmd.Wait() // it only ever ends by failing or being killed
		close(s.ended)
	}()
	t.Cleanup(s.kill)
	return s
}

// java trades peak speed for a quick start.
func java(args ...string) *exec.Cmd {
	return exec.Command("java", append([]string{"-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}, args...)...)
}

func (s *server) kill() {
	_ = s.process.Kill() // fails only if it has ended
	<-s.ended
}

// await fails the test with the server's log if it ends, or does not become ready.
func (s *server) await(t testing.TB, ready func() bool) {
	t.Helper()
	limit := time.After(startLimit)
	for !ready() {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-limit:
		case <-s.ended:
		}
		log, _ := os.ReadFile(s.log)
		t.Fatalf("the server did not start:\n%s", log[max(0, len(log)-8000):])
	}
}

func freeAddress(t testing.TB) string {
	t.Helper()
	port, err := throwaway.FreePort()
	must(t, err)
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
}
