// Package deploy holds the tests of the samples for production, of docker-compose.yml and of installing walmap.
package deploy

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"walmap/internal/clitest"
	"walmap/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func decode(t *testing.T, file string, unmarshal func([]byte, any) error, into any) {
	t.Helper()
	text, err := os.ReadFile(file)
	clitest.Must(t, err)
	first, _, _ := strings.Cut(string(text), "\n---\n")
	clitest.Must(t, unmarshal([]byte(first), into))
}

type target struct{ Expr, LegendFormat string }

func dashboardTargets(t *testing.T) (targets []target) {
	var dashboard struct{ Panels []struct{ Targets []target } }
	decode(t, "grafana/dashboard.json", json.Unmarshal, &dashboard)
	for _, panel := range dashboard.Panels {
		targets = append(targets, panel.Targets...)
	}
	return targets
}

var (
	metricName = regexp.MustCompile(`\b(?:walmap|process)_\w+`)
	labelUse   = regexp.MustCompile(`(?:by|on) \(([^)]*)\)|(\w+)=~?"|\{\{(\w+)\}\}`)
)

func TestQueriesUseMetricsAndLabelsThatTheServiceHas(t *testing.T) {
	shop := clitest.NewShop(t, pgtest.Database(t))
	service := shop.Serve("run")
	service.Await("/readyz", http.StatusOK, "streaming")
	_, metrics := service.Get("/metrics")
	var alerts struct{ Groups []struct{ Rules []target } }
	decode(t, "prometheus/alerts.yaml", yaml.Unmarshal, &alerts)

	for _, query := range append(dashboardTargets(t), alerts.Groups[0].Rules...) {
		samples := `{job="",instance=""}` // Prometheus adds these
		for _, name := range metricName.FindAllString(query.Expr, -1) {
			sample := regexp.MustCompile(`(?m)^` + name + `\{.*`).FindString(metrics)
			if samples += sample; sample == "" {
				t.Errorf("%s: there is no metric %s", query.Expr, name)
			}
		}
		for _, use := range labelUse.FindAllStringSubmatch(query.Expr+query.LegendFormat, -1) {
			for label := range strings.SplitSeq(use[1]+use[2]+use[3], ", ") {
				if !regexp.MustCompile(`[{,]` + label + `="`).MatchString(samples) {
					t.Errorf("%s: there is no label %s", query.Expr, label)
				}
			}
		}
	}

	manual, err := os.ReadFile("../../docs/operations.md")
	clitest.Must(t, err)
	for _, family := range regexp.MustCompile(`# TYPE (walmap_\w+)`).FindAllStringSubmatch(metrics, -1) {
		if !strings.Contains(string(manual), "`"+family[1]) {
			t.Errorf("docs/operations.md lacks %s", family[1])
		}
	}
}

func TestBothPodsOfTheDeploymentAnswerItsProbes(t *testing.T) {
	type probe struct {
		Get struct{ Path string } `yaml:"httpGet"`
	}
	type container struct {
		Args      []string
		Liveness  probe `yaml:"livenessProbe"`
		Readiness probe `yaml:"readinessProbe"`
	}
	var deployment struct {
		Spec struct {
			Template struct {
				Spec struct{ Containers []container }
			}
		}
	}
	decode(t, "kubernetes/walmap.yaml", yaml.Unmarshal, &deployment)
	pod := deployment.Spec.Template.Spec.Containers[0]
	shop := clitest.NewShop(t, pgtest.Database(t))

	for _, phase := range []string{"streaming", "standby"} {
		service := shop.Serve(strings.Join(pod.Args, " "))

		service.Await(pod.Readiness.Get.Path, http.StatusOK, phase)
		service.Await(pod.Liveness.Get.Path, http.StatusOK, "ok")
	}
}
