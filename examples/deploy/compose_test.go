//go:build interop

package deploy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"walmap/internal/clitest"
	"walmap/internal/interop"
	"walmap/internal/pgtest"
	"walmap/internal/throwaway"
)

type composeService struct {
	Image       string
	Command     []string
	Environment map[string]string
	Healthcheck struct{ Test []string }
	Volumes     []struct{ Source, Target string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
}

func composeServices(t *testing.T) map[string]composeService {
	compose := filepath.Join(interop.Conda(t, "docker-compose=5.5"), "docker-compose")
	var file struct{ Services map[string]composeService }
	resolved := interop.Output(t, exec.Command(compose, "--file", "../../docker-compose.yml", "config", "--format", "json"))
	clitest.Must(t, json.Unmarshal([]byte(resolved), &file))
	for name, service := range file.Services {
		if name != "walmap" && !regexp.MustCompile(`:\d+\.\d+`).MatchString(service.Image) || service.Healthcheck.Test == nil {
			t.Errorf("%s needs a pinned image and a health check", name)
		}
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is open beyond loopback", name)
			}
		}
	}
	return file.Services
}

// No image is pulled or built: each service runs as a process, with the file's settings and with other addresses.
func TestTheComposeFilesSettingsRunNatively(t *testing.T) {
	services := composeServices(t)
	db := startPostgres(t, services["postgres"])
	registry, err := url.Parse(interop.StartApicurio(t))
	clitest.Must(t, err)
	host, health := clitest.FreeAddress(t), clitest.FreeAddress(t)
	native := strings.NewReplacer(
		"postgres:5432", db.Server.Address(), "registry:8080", registry.Host, "127.0.0.1:8080", registry.Host,
		"kafka:19092", clitest.FreeAddress(t), "kafka:19093", clitest.FreeAddress(t), "0.0.0.0:9092", host, "127.0.0.1:9092", host,
		"0.0.0.0:9464", health, "127.0.0.1:9464", health, "/var/cache/walmap", t.TempDir(), "/var/lib/kafka/data", t.TempDir(),
	).Replace
	settings := map[string]string{}
	for variable, value := range services["kafka"].Environment {
		settings[strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(variable, "KAFKA_"), "_", "."))] = native(value)
	}
	interop.StartKafka(t, interop.KafkaOptions{Settings: settings})

	walmap := services["walmap"]
	for variable, value := range walmap.Environment {
		t.Setenv(variable, native(value))
	}
	shop := clitest.Open(t, walmap.Volumes[0].Source)
	shop.Start(strings.Join(walmap.Command, " "))
	for _, name := range []string{"registry", "walmap"} {
		check := services[name].Healthcheck.Test
		clitest.Await(t, name+"'s health check", func() bool {
			status, _ := clitest.Get(native(check[len(check)-1]))
			return status == http.StatusOK
		})
	}

	day, err := os.ReadFile(filepath.Join(shop.Dir, "db", "day.sql"))
	clitest.Must(t, err)
	db.Exec(string(day))
	t.Setenv("KAFKA_BROKERS", host) // as a consumer outside the containers
	clitest.Await(t, "the day's events", func() bool {
		return strings.Contains(shop.Expect(0, "tail --from-start --until-caught-up"), "OrderShipped")
	})
}

// startPostgres does what the image's entry point does.
func startPostgres(t *testing.T, service composeService) *pgtest.DB {
	settings := map[string]string{"wal_level": "replica"} // PostgreSQL's default
	for _, argument := range service.Command {
		if name, value, ok := strings.Cut(argument, "="); ok {
			settings[name] = value
		}
	}
	db, env := pgtest.Server(t, throwaway.PostgresOptions{Settings: settings}), service.Environment
	db.Exec(fmt.Sprintf("CREATE ROLE %s LOGIN SUPERUSER PASSWORD '%s'; CREATE DATABASE %s", env["POSTGRES_USER"], env["POSTGRES_PASSWORD"], env["POSTGRES_DB"]))
	db.Name = env["POSTGRES_DB"]
	for _, volume := range service.Volumes {
		if strings.HasPrefix(volume.Target, "/docker-entrypoint-initdb.d/") {
			script, err := os.ReadFile(volume.Source)
			clitest.Must(t, err)
			db.Exec(string(script))
		}
	}
	return db
}
