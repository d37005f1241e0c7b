//go:build interop

package interop_test

import (
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"walmap/examples"
	"walmap/internal/interop"
	"walmap/internal/pgtest"
	"walmap/internal/throwaway"
)

// What each client makes of order 1001. They differ only in how they print a decimal and an instant.
const (
	inJava = `{"order_id": 1001, "placed_on": "2026-03-02", "total": 64.90}
{"order_id": 1001, "placed_on": "2026-03-02", "customer": {"name": "Corner Café", "country": "DE"}, "lines": [{"product": "Kettle", "quantity": 1, "price": {"amount": 49.90, "currency": "EUR"}}, {"product": "Mug", "quantity": 2, "price": {"amount": 7.50, "currency": "EUR"}}], "total": {"amount": 64.90, "currency": "EUR"}}
{"order_id": 1001, "shipped_at": "2026-03-03T08:30:00Z", "tracking_number": "JD0146"}
`
	inPython = `{"order_id": 1001, "placed_on": "2026-03-02", "total": "64.90"}
{"order_id": 1001, "placed_on": "2026-03-02", "customer": {"name": "Corner Caf\u00e9", "country": "DE"}, "lines": [{"product": "Kettle", "quantity": 1, "price": {"amount": "49.90", "currency": "EUR"}}, {"product": "Mug", "quantity": 2, "price": {"amount": "7.50", "currency": "EUR"}}], "total": {"amount": "64.90", "currency": "EUR"}}
{"order_id": 1001, "shipped_at": "2026-03-03 08:30:00+00:00", "tracking_number": "JD0146"}
`
)

func TestJavaAndPythonReadTheShopsEventsFromRealServers(t *testing.T) {
	brokers := interop.StartKafka(t, interop.KafkaOptions{}).Brokers()[0]
	registry := interop.StartApicurio(t)
	playShop(t, interop.Walmap(t), brokers, registry)

	classpath := interop.Classpath(t, interop.ApacheAvro, "org.apache.kafka:kafka-clients:4.4.0")
	clients := map[string]struct {
		command []string
		want    string
	}{
		"Java":   {[]string{"java", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-cp", classpath, "testdata/Consume.java"}, inJava},
		"Python": {[]string{interop.Python(t, "testdata/requirements.txt"), "testdata/consume.py"}, inPython},
	}
	for name, client := range clients {
		output := interop.Output(t, exec.Command(client.command[0], append(client.command[1:], brokers, registry, "shop.orders", "4")...))

		var got strings.Builder
		for line := range strings.Lines(output) {
			if strings.HasPrefix(line, `{"order_id": 1001,`) { // the other order is on another partition
				got.WriteString(line)
			}
		}
		if diff := cmp.Diff(client.want, got.String()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestTheShopsTestsPassOnTheOldestAndNewestPostgres(t *testing.T) {
	walmap := interop.Walmap(t)
	for _, version := range []string{"postgresql=13", "postgresql=18"} {
		t.Run(version, func(t *testing.T) {
			t.Setenv("WALMAP_PG_BIN", interop.Conda(t, version))

			output := interop.Output(t, exec.Command(walmap, "-C", "../../examples/shop", "test"))

			if !strings.Contains(output, "10 passed") {
				t.Errorf("got:\n%s", output)
			}
		})
	}
}

// playShop publishes the example's first load and then its day of business.
func playShop(t *testing.T, walmap, brokers, registry string) {
	project := t.TempDir()
	if err := os.CopyFS(project, examples.Shop()); err != nil {
		t.Fatal(err)
	}
	db := pgtest.Server(t, throwaway.PostgresOptions{})
	for _, files := range [][]string{{"db/schema.sql", "db/seed.sql"}, {"db/day.sql"}} {
		for _, file := range files {
			script, err := fs.ReadFile(examples.Shop(), file)
			if err != nil {
				t.Fatal(err)
			}
			db.Exec(string(script))
		}
		run := exec.Command(walmap, "-C", project, "run", "--until-caught-up")
		run.Env = append(os.Environ(), "DATABASE_URL="+db.URL, "KAFKA_BROKERS="+brokers, "REGISTRY_URL="+registry, "WALMAP_HTTP=false")
		interop.Output(t, run)
	}
}
