//go:build interop

package registry_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"walmap/internal/interop"
)

func TestApicurioHidesNoBreak(t *testing.T) {
	s := &server{Server: &httptest.Server{URL: interop.StartApicurio(t, "-Dregistry.ccompat.use-canonical-hash=true")}}

	t.Run("by sorting fields", func(t *testing.T) {
		s.push(t, "", use(t, "a", id, note))

		if got := s.push(t, "", use(t, "a", note, id)); got != "mistaken-version" {
			t.Errorf("got %q", got)
		}
	})
	t.Run("by a disabled version", func(t *testing.T) {
		s.push(t, "", use(t, "b", total(2)))
		s.push(t, "", use(t, "b", total(2), note))
		disable(t, strings.Replace(s.URL, "ccompat/v6", "registry/v2", 1)+"/groups/default/artifacts/b/versions/1")

		if got := s.push(t, "", use(t, "b", total(4), note)); got != "decimal-scale-changed" {
			t.Errorf("got %q", got)
		}
	})
}

func disable(t *testing.T, version string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, version+"/state", strings.NewReader(`{"state": "DISABLED"}`))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	answer, err := http.DefaultClient.Do(request)
	if err != nil || answer.Body.Close() != nil || answer.StatusCode != http.StatusNoContent {
		t.Fatalf("got %v, %v", answer, err)
	}
}
