package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"walmap/examples"
	"walmap/internal/cli"
	"walmap/internal/clitest"
	"walmap/internal/pgtest"
	"walmap/internal/throwaway"
)

func TestRegistryDiffAndPushNeedOnlyTheRegistry(t *testing.T) {
	server, err := throwaway.StartRegistry()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	t.Setenv("REGISTRY_URL", server.URL())
	dir := t.TempDir()
	if err := os.CopyFS(dir, examples.Shop()); err != nil {
		t.Fatal(err)
	}
	registry := func(exit int, want string, args ...string) string {
		t.Helper()
		var out strings.Builder
		got := cli.Execute(t.Context(), append([]string{"-C", dir, "registry"}, args...), nil, &out, &out)
		if got != exit || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Fatalf("%v: want exit %d and %q, got %d:\n%s", args, exit, want, got, &out)
		}
		return out.String()
	}
	const placed = "shop.orders-shop.orders.v2.OrderPlaced shop.orders.v2.OrderPlaced "
	edit := func(old, new string) {
		money := filepath.Join(dir, "schemas", "common", "Money.avsc")
		text, _ := os.ReadFile(money)
		if err := os.WriteFile(money, []byte(strings.Replace(string(text), old, new, 1)), 0o644); err != nil {
			t.Fatal(err)
		}
	}

	registry(0, placed+"new", "diff")
	registry(0, placed+"new, now registered", "push")
	registry(0, placed+"registered as version 1", "diff")

	edit(`"doc": "`, `"doc": "Reworded. `)
	registry(0, placed+"changed since version 1", "diff")

	edit(`"scale": 2`, `"scale": 4`)
	registry(2, "schemas/common/Money.avsc:", "push")
	if out := registry(2, `"rule":"decimal-scale-changed"`, "diff", "--format", "json"); !json.Valid([]byte(out)) {
		t.Errorf("not JSON: %s", out)
	}

	server.Close()
	registry(1, strings.TrimPrefix(server.URL(), "http://"), "diff")
}

func TestCheckWarnsOfWhatMustBePushedFirst(t *testing.T) {
	shop := clitest.NewShop(t, pgtest.Database(t))
	shop.Configure(clitest.Map{"registry": clitest.Map{"url": shop.Registry.URL(), "register": false}})

	shop.Expect(0, "check", "walmap registry push")
	shop.Expect(0, "registry push")

	if output := shop.Expect(0, "check"); strings.Contains(output, "push") {
		t.Errorf("got:\n%s", output)
	}
}
