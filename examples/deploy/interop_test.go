//go:build interop

package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"walmap/internal/clitest"
	"walmap/internal/interop"
)

func TestPromtoolPassesTheAlertsAndParsesTheDashboard(t *testing.T) {
	promtool := interop.Promtool(t)
	interop.Output(t, exec.Command(promtool, "test", "rules", "prometheus/alerts_test.yaml"))

	var rules []clitest.Map
	for _, query := range dashboardTargets(t) {
		rules = append(rules, clitest.Map{"record": "panel", "expr": strings.ReplaceAll(query.Expr, "$__rate_interval", "1m")})
	}
	text, err := yaml.Marshal(clitest.Map{"groups": []clitest.Map{{"name": "dashboard", "rules": rules}}})
	clitest.Must(t, err)
	file := filepath.Join(t.TempDir(), "rules.yaml")
	clitest.Must(t, os.WriteFile(file, text, 0o644))
	interop.Output(t, exec.Command(promtool, "check", "rules", file))
}

// A clone tests the last commit, and not changes that are only in the checkout.
func TestInstallingFromACloneAndFromAnArchive(t *testing.T) {
	root, err := filepath.Abs("../..")
	clitest.Must(t, err)
	work := t.TempDir()
	shell := func(script string) string {
		command := exec.Command("sh", "-ec", script)
		command.Dir = work
		command.Env = append(os.Environ(), "ORIGIN=file://"+root, "GOBIN="+filepath.Join(work, "installed"),
			"VERSION=v9.9.9", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		return interop.Output(t, command)
	}

	shell(`git clone --quiet --depth 1 "$ORIGIN" clone
		make -C clone install dist
		(cd clone/dist && shasum -a 256 --check SHA256SUMS)
		mkdir unpacked
		tar -xzf clone/dist/walmap_v9.9.9_*.tar.gz -C unpacked
		rm -rf clone`)

	for _, walmap := range []string{"installed/walmap", "unpacked/walmap"} {
		if output := shell(walmap + " version && " + walmap + " demo"); !strings.Contains(output, "v9.9.9") || !strings.Contains(output, "OrderShipped") {
			t.Errorf("%s printed:\n%s", walmap, output)
		}
	}
}
