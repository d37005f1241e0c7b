//go:build interop && linux

package main

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/internal/interop"
	"walmap/internal/throwaway"
)

const database = "postgres"

//go:embed workloads
var files embed.FS

var (
	ctx = context.Background() // a signal ends the whole program

	postgresSettings = map[string]string{
		"shared_buffers": "1GB", "max_wal_size": "20GB", "checkpoint_timeout": "1h", "wal_sender_timeout": "10min",
		"max_locks_per_transaction": "256",
	}
)

// stage is one run of a workload, with a database, a registry and topics of its own.
type stage struct {
	*scope
	*servers
	workload workload
	variant  variant
	shape

	templates *template.Template
	pg        *throwaway.Postgres
	db        *pgx.Conn
	registry  *throwaway.Registry
	admin     *kadm.Client
	project   string   // its folder
	env       []string // for walmap

	running *interop.Server
	results results
}

// shape is what the templates in workloads/ see.
type shape struct {
	Name                   string // of the pipeline and its topic
	Changes, Width, Tables int
	Table                  int // whose mapping or contract is being written
}

func newStage(servers *servers, w workload, v variant) *stage {
	servers.stages++
	return &stage{scope: servers.root.child(), servers: servers, workload: w, variant: v, shape: shape{
		Name:    fmt.Sprint("bench", servers.stages),
		Changes: 100 * int(math.Ceil(float64(w.changes*v.times)**scale/100)),
		Width:   w.width,
		Tables:  cmp.Or(v.tables, w.tables),
	}}
}

func (s *stage) prepare() {
	var paths []string
	for name := range strings.FieldsSeq("base " + s.workload.files) {
		paths = append(paths, "workloads/"+name+".tmpl")
	}
	var err error
	s.templates, err = template.ParseFS(files, paths...)
	s.must(err)
	s.prepareDatabase()
	s.prepareTopics()
	s.registry, err = throwaway.StartRegistry()
	s.must(err)
	s.Cleanup(s.registry.Close)
	s.prepareProject()
}

func (s *stage) prepareDatabase() {
	var err error
	s.pg, err = throwaway.StartPostgres(ctx, throwaway.PostgresOptions{Settings: postgresSettings})
	s.must(err)
	s.Cleanup(func() { _ = s.pg.Close() })
	s.db, err = pgx.Connect(ctx, s.pg.URL(database))
	s.must(err)
	s.sql("%s", s.render("schema"))
	if s.workload.existing {
		s.sql("CALL fill(1, %d); VACUUM ANALYZE;", s.Changes)
	}
}

func (s *stage) prepareTopics() {
	client, err := kgo.NewClient(kgo.SeedBrokers(s.kafka.Brokers()...))
	s.must(err)
	s.admin = kadm.NewClient(client)
	s.Cleanup(func() {
		topics, _ := s.admin.ListTopics(ctx) // one that stays costs only disk
		_, _ = s.admin.DeleteTopics(ctx, topics.Names()...)
		client.Close()
	})
	var config map[string]*string
	if strings.Contains(s.render("mapping"), "on: state") {
		config = map[string]*string{"cleanup.policy": new("compact"), "min.compaction.lag.ms": new("3600000")}
	}
	_, err = s.admin.CreateTopic(ctx, int32(s.workload.topicSize), int16(len(s.kafka.Brokers())), config, s.Name)
	s.must(err)
}

func (s *stage) prepareProject() {
	s.project = s.TempDir()
	s.write(filepath.Join(s.project, "walmap.yaml"), s.render("settings"))
	for s.Table = range s.Tables {
		s.write(filepath.Join(s.project, "mappings", fmt.Sprint(s.Table, ".yaml")), s.render("mapping"))
		s.write(filepath.Join(s.project, "schemas", fmt.Sprint(s.Table, ".avsc")), s.render("contract"))
	}
	url, registry, brokers := s.pg.URL(database), s.registry.URL(), s.kafka.Brokers()
	if s.kind.distant {
		url = strings.Replace(url, s.pg.Address(), startLink(s.scope, s.pg.Address()), 1)
		registry, brokers = "http://"+startLink(s.scope, strings.TrimPrefix(registry, "http://")), s.detour
	}
	s.env = append(os.Environ(), "DATABASE_URL="+url, "REGISTRY_URL="+registry, "KAFKA_BROKERS="+strings.Join(brokers, ","),
		"HTTP="+s.freeAddress())
}

func (s *stage) render(name string) string {
	var text strings.Builder
	s.must(s.templates.ExecuteTemplate(&text, name, s.shape))
	return text.String()
}

func (s *stage) freeAddress() string {
	port, err := throwaway.FreePort()
	s.must(err)
	return fmt.Sprint("127.0.0.1:", port)
}

func (s *stage) sql(format string, args ...any) {
	psql := s.pg.Client(ctx, database, "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file=-")
	psql.Stdin = strings.NewReader("SET synchronous_commit = off;\n" + fmt.Sprintf(format, args...))
	interop.Output(s, psql)
}

func (s *stage) number(query string, args ...any) (n int) {
	s.must(s.db.QueryRow(ctx, query, args...).Scan(&n))
	return n
}

func (s *stage) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.walmap(), args...)
	cmd.Dir, cmd.Env = s.project, s.env
	return cmd
}

func (s *stage) isWalmap() bool {
	return !strings.HasPrefix(s.variant.name, "debezium")
}

func startWalmap(s *stage) {
	s.running = interop.Launch(s, s.command("run"))
}

func (s *stage) report(title string, figures map[metric]float64) {
	s.record(result{s.workload.name, title, s.variant.name, figures})
}

func (s *stage) record(r result) {
	s.results = append(s.results, r)
	log.Print(r)
}
