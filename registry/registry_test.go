package registry_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"walmap/internal/fault"
	"walmap/internal/finding"
	"walmap/internal/throwaway"
	"walmap/registry"
	"walmap/schemas"
)

const (
	id       = `{"name": "id", "type": "long"}`
	note     = `{"name": "note", "type": "string", "default": ""}`
	lateNote = `{"name": "note", "type": "int", "default": 0}`
)

func total(scale int) string {
	return fmt.Sprintf(`{"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": %d}}`, scale)
}

func use(t *testing.T, subject string, fields ...string) registry.Use {
	t.Helper()
	contract, err := schemas.Parse(`{"type": "record", "name": "shop.A", "fields": [` + strings.Join(fields, ",") + `]}`)
	if err != nil {
		t.Fatal(err)
	}
	return registry.Use{Subject: subject, Contract: contract}
}

// server is a registry that counts the requests that would change it.
type server struct {
	*httptest.Server
	writes atomic.Int64
}

func newServer(t *testing.T) *server {
	t.Helper()
	behind, err := throwaway.StartRegistry()
	if err != nil {
		t.Fatal(err)
	}
	s := &server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut || r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/versions") {
			s.writes.Add(1)
		}
		behind.ServeHTTP(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(func() { s.Close(); behind.Close() })
	return s
}

func start(t *testing.T) *server {
	s := newServer(t)
	s.Start()
	return s
}

// startWith starts a registry that gives its own answers to the requests that fit a pattern, such as "GET /config/a".
func startWith(t *testing.T, pattern string, answer http.HandlerFunc) *server {
	s, routes := newServer(t), http.NewServeMux()
	routes.Handle("/", s.Config.Handler)
	routes.Handle(pattern, answer)
	s.Config.Handler = routes
	s.Start()
	return s
}

func always(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
}

func connect(t *testing.T, config registry.Config) *registry.Client {
	t.Helper()
	client, err := registry.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// push gives the codes of the findings.
func (s *server) push(t *testing.T, level schemas.Level, uses ...registry.Use) string {
	t.Helper()
	_, err := connect(t, registry.Config{URL: s.URL, Level: level}).Push(t.Context(), uses)
	found, ok := errors.AsType[finding.List](err)
	if err != nil && !ok {
		t.Fatal(err)
	}
	var codes []string
	for _, f := range found {
		codes = append(codes, f.Code)
	}
	return strings.Join(codes, " ")
}

func TestResolveRegistersOnceAndARestartWritesNothing(t *testing.T) {
	s := start(t)
	client := connect(t, registry.Config{URL: s.URL})
	a, b := use(t, "a/ö ?", id), use(t, "b", id, note)
	uses := []registry.Use{a, b, a}

	entries, _, err := client.Diff(t.Context(), uses)
	if err != nil || len(entries) != 2 || entries[0].State != registry.NewSubject {
		t.Fatalf("got %v, %v", entries, err)
	}
	if _, err := client.Resolve(t.Context(), uses, false); s.writes.Load() > 0 || !strings.Contains(fmt.Sprint(err), "walmap registry push") {
		t.Fatalf("looking up wrote %d times and gave %v", s.writes.Load(), err)
	}
	ids, err := client.Resolve(t.Context(), uses, true)
	if err != nil || ids[0] != ids[2] || ids[0] == ids[1] || s.writes.Swap(0) != 4 {
		t.Fatalf("got %v, %v", ids, err)
	}

	for _, register := range []bool{true, false} {
		if again, err := client.Resolve(t.Context(), uses, register); err != nil || !slices.Equal(again, ids) || s.writes.Load() > 0 {
			t.Errorf("got %v, %v after %d writes", again, err, s.writes.Load())
		}
	}
	if got, err := client.Schema(t.Context(), ids[1]); err != nil || got.JSON() != b.Contract.JSON() {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestABreakInOneSubjectRegistersNothingInAny(t *testing.T) {
	s := start(t)
	s.push(t, "", use(t, "a", total(2)))
	s.writes.Store(0)

	got := s.push(t, "", use(t, "new", id), use(t, "a", total(4)))

	if got != "decimal-scale-changed" || s.writes.Load() > 0 {
		t.Errorf("got %q after %d writes", got, s.writes.Load())
	}
}

func TestTheLevelDecidesWhichVersionsAreJudged(t *testing.T) {
	for level, want := range map[schemas.Level]string{"FULL_TRANSITIVE": "type-changed", "FULL": "", "NONE": ""} {
		s := start(t)
		s.push(t, level, use(t, "a", id, note))
		s.push(t, level, use(t, "a", id))

		if got := s.push(t, level, use(t, "a", id, lateNote)); got != want {
			t.Errorf("%s: got %q", level, got)
		}
	}
}

func TestARegisteredVersionIsRefusedOnlyForItsMeaning(t *testing.T) {
	s := start(t)
	for _, version := range []registry.Use{use(t, "a", id, note), use(t, "a", id, lateNote), use(t, "b", total(2)), use(t, "b", total(4))} {
		s.push(t, "NONE", version)
	}

	if got := s.push(t, "", use(t, "a", id, note)); got != "" {
		t.Errorf("a rollback gave %q", got)
	}
	if got := s.push(t, "", use(t, "b", total(4))); got != "decimal-scale-changed" {
		t.Errorf("a change of scale gave %q", got)
	}
}

func TestAFailureNamesTheServerAndWhetherWaitingCanHelp(t *testing.T) {
	for _, c := range []struct {
		status, code int
		refused      bool
	}{{401, 401, true}, {403, 40301, true}, {422, 42205, true}, {404, 404, true}, {301, 0, true}, {429, 429, false}, {503, 0, false}} {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			w.Header().Set("Location", "/elsewhere")
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(c.status)
			fmt.Fprintf(w, `{"error_code": %d, "message": "no\n%s"}`, c.code, password)
		}))
		address := s.Listener.Addr().String()

		_, _, err := connect(t, registry.Config{URL: "http://ann:hush%2F1@" + address}).Diff(t.Context(), []registry.Use{use(t, "a")})
		s.Close()

		failure, ok := errors.AsType[*fault.Outside](err)
		if !ok || failure.Refused != c.refused || failure.Address != address || !strings.Contains(err.Error(), "no ***") {
			t.Errorf("HTTP %d gave %#v: %v", c.status, failure, err)
		}
	}
}

func TestARegistryThatThrottlesIsWaitedFor(t *testing.T) {
	s := newServer(t)
	behind := s.Config.Handler
	var throttled sync.Map
	s.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := throttled.LoadOrStore(r.Method+r.URL.Path, true); again {
			behind.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	s.Start()

	if got := s.push(t, "", use(t, "a", id), use(t, "b", id, note)); got != "" || s.writes.Load() != 4 {
		t.Errorf("got %q after %d writes", got, s.writes.Load())
	}
}

func TestTheRegistrysOwnRejectionIsAFinding(t *testing.T) {
	s := startWith(t, "POST /", always(http.StatusConflict, `{"error_code": 0, "message": "against our rules"}`))

	if got := s.push(t, "", use(t, "a", id)); got != "registry-rejected" {
		t.Errorf("got %q", got)
	}
}

func TestTLSAndABearerToken(t *testing.T) {
	s := newServer(t)
	behind := s.Config.Handler
	s.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hush" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		behind.ServeHTTP(w, r)
	})
	s.StartTLS()
	trusted := x509.NewCertPool()
	trusted.AddCert(s.Certificate())
	uses := []registry.Use{use(t, "a", id)}

	_, err := connect(t, registry.Config{URL: s.URL, Token: "hush"}).Push(t.Context(), uses)
	if failure, ok := errors.AsType[*fault.Outside](err); !ok || !failure.Refused {
		t.Errorf("an unknown certificate gave %v", err)
	}
	if _, err := connect(t, registry.Config{URL: s.URL, Token: "hush", TLS: &tls.Config{RootCAs: trusted}}).Push(t.Context(), uses); err != nil {
		t.Error(err)
	}
}
