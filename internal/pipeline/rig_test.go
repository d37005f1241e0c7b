package pipeline_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/internal/clitest"
	"walmap/internal/pgtest"
	"walmap/internal/project"
	"walmap/internal/publish"
	"walmap/internal/throwaway"
)

func TestMain(m *testing.M) {
	pgtest.Main(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a project on servers of its own, whose one contract is t.V, with a nullable string v.
type rig struct {
	*pgtest.DB
	t     *testing.T
	dir   string
	kafka *throwaway.Kafka
	seen  map[string]int
}

func newRig(t *testing.T, schema, mapping string) *rig {
	return newRigOn(t, pgtest.Database(t), schema, mapping)
}

func newRigOn(t *testing.T, db *pgtest.DB, schema, mapping string) *rig {
	r := &rig{DB: db, t: t, dir: t.TempDir(), seen: map[string]int{}}
	r.Exec(schema)
	var err error
	r.kafka, err = throwaway.StartKafka()
	must(t, err)
	t.Cleanup(r.kafka.Close)
	registry, err := throwaway.StartRegistry()
	must(t, err)
	t.Cleanup(registry.Close)
	r.write("walmap.yaml", fmt.Sprintf("version: 1\nname: %s\npostgres: {url: %q}\nkafka: {brokers: %q}\nregistry: {url: %q}\nhttp: false\n",
		r.Name, r.URL, r.kafka.Brokers()[0], registry.URL()))
	r.write("schemas/V.avsc", `{"type": "record", "name": "t.V", "fields": [{"name": "v", "type": ["null", "string"]}]}`)
	r.remap(mapping)
	return r
}

func (r *rig) write(name, text string) {
	path := filepath.Join(r.dir, name)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o750))
	must(r.t, os.WriteFile(path, []byte(text), 0o600))
}

// remap takes a mapping that is indented with the test's own tabs.
func (r *rig) remap(mapping string) {
	r.write("mappings/main.yaml", strings.ReplaceAll(mapping, "\t", "")+"\ntopic: out\nkey: row.id\n")
}

// walmap runs a command, and checks its exit code and that it says each of the words.
func (r *rig) walmap(command string, exit int, words ...string) {
	r.t.Helper()
	output, code := clitest.Run(r.t, append(strings.Fields(command), "-C", r.dir)...)
	if code != exit || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(output, word) }) {
		r.t.Fatalf("walmap %s: want exit %d and %q, got exit %d:\n%s", command, exit, words, code, output)
	}
}

func (r *rig) halts(words ...string) {
	r.t.Helper()
	r.walmap("run --until-caught-up", 3, words...)
}

// expect catches up, and compares the new events as KEY=V, with * for a snapshot and - for a tombstone.
func (r *rig) expect(events string) {
	r.t.Helper()
	r.walmap("run --until-caught-up", 0)
	r.published(events)
}

func (r *rig) published(events string) {
	r.t.Helper()
	if got := strings.Join(r.fresh(), " "); got != events {
		r.t.Fatalf("published %q, want %q", got, events)
	}
}

func (r *rig) fresh() (events []string) {
	for _, record := range r.records("out")[r.seen["out"]:] {
		r.seen["out"]++
		text := string(record.Key) + "-"
		if record.Value != nil {
			// After the framing come the union's branch and, for short text, one byte of length.
			text = string(record.Key) + "=" + cmp.Or(string(record.Value[min(7, len(record.Value)):]), "nil")
		}
		if header(record, "ce_snapshot") != "" {
			text += "*"
		}
		events = append(events, text)
	}
	return events
}

func (r *rig) records(topic string) (records []*kgo.Record) {
	cluster, err := publish.Connect(r.t.Context(), project.Load(r.dir))
	must(r.t, err)
	defer cluster.Close()
	spans, err := cluster.Spans(r.t.Context(), topic)
	must(r.t, err)
	must(r.t, cluster.Read(r.t.Context(), spans, func(record *kgo.Record) error {
		records = append(records, record)
		return nil
	}))
	return records
}

func header(record *kgo.Record, name string) string {
	for _, h := range record.Headers {
		if h.Key == name {
			return string(h.Value)
		}
	}
	return ""
}

func (r *rig) ownTopic(suffix string) string {
	return "_walmap." + r.Name + "." + suffix
}

func (r *rig) admin() *kadm.Client {
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(r.kafka.Brokers()...))
	must(r.t, err)
	r.t.Cleanup(admin.Close)
	return admin
}

func (r *rig) deleteTopic(topic string) {
	_, err := r.admin().DeleteTopic(context.Background(), topic)
	must(r.t, err)
}

func (r *rig) dropSlot() {
	r.Exec("SELECT pg_drop_replication_slot('walmap_" + r.Name + "')")
}
