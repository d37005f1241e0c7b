package clitest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"walmap/internal/throwaway"
)

// Service is a `walmap run` that answers HTTP.
type Service struct {
	Address string
	t       testing.TB
}

// Serve starts an instance with an address and a state folder of its own, and waits until it has read walmap.yaml.
func (s *Shop) Serve(command string) *Service {
	s.t.Helper()
	service := &Service{FreeAddress(s.t), s.t}
	s.Configure(Map{"http": service.Address, "state_dir": s.t.TempDir()})
	s.Start(command)
	service.Await("/healthz", http.StatusOK, "ok")
	return service
}

// Get gives a path's status and body.
func (s *Service) Get(path string) (status int, body string) {
	return Get("http://" + s.Address + path)
}

// Await waits until a path has that status, and that text in its body.
func (s *Service) Await(path string, status int, text string) {
	s.t.Helper()
	Await(s.t, fmt.Sprintf("%s to answer %d with %q", path, status, text), func() bool {
		got, body := s.Get(path)
		return got == status && strings.Contains(body, text)
	})
}

// Get gives a URL's status and body; the status is 0 while nothing answers.
func Get(url string) (status int, body string) {
	response, err := http.Get(url)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // callers look at what came
	return response.StatusCode, string(text)
}

// FreeAddress gives a loopback address that nothing listened on a moment ago.
func FreeAddress(t testing.TB) string {
	t.Helper()
	port, err := throwaway.FreePort()
	Must(t, err)
	return fmt.Sprint("127.0.0.1:", port)
}
