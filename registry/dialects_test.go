package registry_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"walmap/internal/fault"
	"walmap/registry"
)

func TestAMatchByCanonicalFormIsNotTrusted(t *testing.T) {
	s := startWith(t, "POST /subjects/a", always(http.StatusOK, `{"subject": "a", "version": 1}`))
	s.push(t, "", use(t, "a", id, total(2)))

	for want, later := range map[string]registry.Use{
		"":                      use(t, "a", `{"type": "long", "name": "id", "doc": "Its number"}`, total(2)),
		"decimal-scale-changed": use(t, "a", id, total(4)),
		"mistaken-version":      use(t, "a", total(2), id),
	} {
		if got, unjudged := s.push(t, "", later), s.push(t, "NONE", later); got != want || unjudged != want {
			t.Errorf("got %q and %q, want %q", got, unjudged, want)
		}
	}
}

func TestAMatchInAnotherContextIsNoMatch(t *testing.T) {
	s := startWith(t, "POST /subjects/a", always(http.StatusOK, `{"subject": ":.staging:a", "version": 1, "id": 1}`))
	s.push(t, "", use(t, "a", id))

	ids, err := connect(t, registry.Config{URL: s.URL}).Resolve(t.Context(), []registry.Use{use(t, "a", id, note)}, true)

	if err != nil || ids[0] != 2 {
		t.Errorf("got %v, %v", ids, err)
	}
}

func TestAVersionThatIsListedButNotServedHidesNoOther(t *testing.T) {
	s := startWith(t, "GET /subjects/a/versions/1", always(http.StatusNotFound, `{"error_code": 40402}`))
	s.push(t, "", use(t, "a", total(2)))
	s.push(t, "", use(t, "a", total(2), note))

	if got := s.push(t, "", use(t, "a", total(4), note)); got != "decimal-scale-changed" {
		t.Errorf("got %q", got)
	}
}

func TestAReferenceThatIsDeletedIsNoOutage(t *testing.T) {
	s := startWith(t, "GET /", func(w http.ResponseWriter, r *http.Request) {
		if number, byID := strings.CutPrefix(r.URL.Path, "/schemas/ids/"); byID {
			fmt.Fprintf(w, `{"schema": "[\"E\"]", "references": [{"name": "E", "subject": "e", "version": %s}]}`, number)
		} else if r.URL.String() == "/subjects/e/versions/1?deleted=true" {
			fmt.Fprintf(w, `{"schema": %q}`, `{"type": "enum", "name": "E", "symbols": ["X"]}`)
		} else {
			http.Error(w, `{"error_code": 40402}`, http.StatusNotFound)
		}
	})
	client := connect(t, registry.Config{URL: s.URL})

	if _, err := client.Schema(t.Context(), 1); err != nil {
		t.Errorf("soft-deleted: %v", err)
	}
	_, err := client.Schema(t.Context(), 2)
	if _, outside := errors.AsType[*fault.Outside](err); outside || !strings.Contains(fmt.Sprint(err), `version 2 of "e"`) {
		t.Errorf("deleted for good: %v", err)
	}
}

func TestAWriteWaitsForALeader(t *testing.T) {
	s := newServer(t)
	behind := s.Config.Handler
	var tried sync.Map
	s.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := tried.LoadOrStore(r.Method, true); again || r.Method == http.MethodGet {
			behind.ServeHTTP(w, r)
			return
		}
		http.Error(w, `{"error_code": 50004, "message": "Leader not known."}`, http.StatusInternalServerError)
	})
	s.Start()

	if got := s.push(t, "", use(t, "a", id)); got != "" || s.writes.Load() != 2 {
		t.Errorf("got %q after %d writes", got, s.writes.Load())
	}
}

func TestAnOddAnswerComesWithItsLikelyCause(t *testing.T) {
	endless := func(w http.ResponseWriter, _ *http.Request) {
		for chunk, err := bytes.Repeat([]byte(" "), 1<<20), error(nil); err == nil; {
			_, err = w.Write(chunk)
		}
	}
	for want, s := range map[string]*server{
		"check the registry's credentials":    startWith(t, "PUT /", always(http.StatusNotFound, `{"error_code": 40401}`)),
		"not JSON\n  fix: check registry.url": startWith(t, "GET /", always(http.StatusOK, "<html>Sign in</html>")),
		"64 MiB\n  fix: check registry.url":   startWith(t, "GET /", endless),
	} {
		_, err := connect(t, registry.Config{URL: s.URL}).Push(t.Context(), []registry.Use{use(t, "a", id)})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnIDThatNoRegistryCouldGiveIsNotFraming(t *testing.T) {
	if id, _, err := registry.Unframe([]byte{0, 0x7f, 0xff, 0xff, 0xff}); err != nil || id != 1<<31-1 {
		t.Errorf("the highest id gave %d, %v", id, err)
	}
	if id, _, err := registry.Unframe([]byte{0, 0x80, 0, 0, 0}); err == nil {
		t.Errorf("got the id %d", id)
	}
}
