package nemesis

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kfake"

	"walmap/internal/cli"
	"walmap/internal/pgtest"
	"walmap/internal/throwaway"
)

const (
	projectDir = "testdata/bank"
	asWalmap   = "NEMESIS_RUN_AS_WALMAP"
	patience   = 3 * time.Minute
)

// TestMain lets the test binary stand in for walmap, so that there is a process to kill.
func TestMain(m *testing.M) {
	if os.Getenv(asWalmap) == "" {
		os.Exit(m.Run())
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	code := cli.Execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stage is a pipeline with its servers, and an application that writes.
type stage struct {
	t    *testing.T
	dice *rand.Rand
	dir  string

	db                 *pgtest.DB
	url                string // the application's
	postgres, registry *proxy
	brokers            []string
	fake               *throwaway.Kafka // nil on real brokers
	port               brokerPort

	leader *instance
	application
	history history
}

// instance is a running walmap.
type instance struct {
	process *exec.Cmd
	state   string
	ended   chan struct{}
}

// newStage starts an embedded broker unless it is given real ones.
func newStage(t *testing.T, seed uint64, postgres throwaway.PostgresOptions, brokers []string, options ...kfake.Opt) *stage {
	s := &stage{t: t, dice: rand.New(rand.NewPCG(seed, 0)), dir: t.TempDir(), db: pgtest.Server(t, postgres), brokers: brokers}
	schema, err := os.ReadFile(filepath.Join(projectDir, "schema.sql"))
	must(t, err)
	s.db.Exec(string(schema))
	s.url, s.postgres = s.db.URL, startProxy(t, s.db.Server.Address())
	registry, err := throwaway.StartRegistry()
	must(t, err)
	t.Cleanup(registry.Close)
	s.registry = startProxy(t, strings.TrimPrefix(registry.URL(), "http://"))
	if brokers == nil {
		s.fake, err = throwaway.StartKafka(append(options, kfake.ListenFn(s.port.listen))...)
		must(t, err)
		t.Cleanup(s.fake.Close)
		s.brokers = s.fake.Brokers()
	}
	t.Cleanup(func() {
		if log, _ := os.ReadFile(filepath.Join(s.dir, "log")); t.Failed() {
			t.Logf("seed %d; walmap's log ends:\n%s", seed, log[max(0, len(log)-8000):])
		}
	})
	s.history.loads = 1
	return s
}

func (s *stage) openLog() *os.File {
	log, err := os.OpenFile(filepath.Join(s.dir, "log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(s.t, err)
	return log
}

func (s *stage) launch(state string, args ...string) *instance {
	log := s.openLog()
	defer log.Close()
	process := exec.CommandContext(s.t.Context(), os.Args[0], append(args, "-C", projectDir)...)
	process.Stdout, process.Stderr = log, log
	process.Env = append(os.Environ(), asWalmap+"=1", "STATE_DIR="+filepath.Join(s.dir, state),
		"DATABASE_URL="+strings.Replace(s.db.URL, s.db.Server.Address(), s.postgres.address, 1),
		"KAFKA_BROKERS="+strings.Join(s.brokers, ","), "REGISTRY_URL=http://"+s.registry.address)
	must(s.t, process.Start())
	i := &instance{process, state, make(chan struct{})}
	go func() {
		_ = process.Wait() // the exit code is read from its state
		close(i.ended)
	}()
	s.t.Cleanup(func() { <-i.ended })
	return i
}

func (s *stage) wait(i *instance) (exitCode int) {
	s.t.Helper()
	select {
	case <-i.ended:
	case <-time.After(patience):
		_ = i.process.Process.Signal(syscall.SIGQUIT) // for its stacks
		<-i.ended
		s.t.Fatalf("%v does not end", i.process.Args[1:])
	}
	return i.process.ProcessState.ExitCode()
}

func (s *stage) signal(i *instance, signal os.Signal) {
	s.t.Helper()
	must(s.t, i.process.Process.Signal(signal))
}

// walmap runs a command, which must succeed.
func (s *stage) walmap(args ...string) {
	s.t.Helper()
	if code := s.wait(s.launch("command", args...)); code != 0 {
		s.t.Fatalf("walmap %v: exit %d", args, code)
	}
}

func (s *stage) connected(use func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(s.t.Context(), s.url)
	if err != nil {
		return err
	}
	defer conn.Close(s.t.Context())
	return use(conn)
}

func (s *stage) query(sql string, into any) error {
	return s.connected(func(conn *pgx.Conn) error { return conn.QueryRow(s.t.Context(), sql).Scan(into) })
}

func (s *stage) exec(sql string) error {
	return s.connected(func(conn *pgx.Conn) error { return conn.PgConn().Exec(s.t.Context(), sql).Close() })
}

func pick[T any](dice *rand.Rand, from []T) T {
	return from[dice.IntN(len(from))]
}

// await polls a condition in SQL, for as long as the leader lives.
func (s *stage) await(condition string) {
	s.t.Helper()
	for deadline, holds := time.Now().Add(patience), false; ; time.Sleep(25 * time.Millisecond) {
		if must(s.t, s.query("SELECT coalesce(("+condition+"), false)", &holds)); holds {
			return
		}
		select {
		case <-s.leader.ended:
			s.t.Fatalf("walmap has ended with %v", s.leader.process.ProcessState)
		default:
		}
		if time.Now().After(deadline) {
			s.signal(s.leader, syscall.SIGQUIT)
			<-s.leader.ended
			s.t.Fatalf("still waiting for: %s", condition)
		}
	}
}

// awaitProgress returns once all that is in the log now has been published and confirmed, and gives that position.
func (s *stage) awaitProgress() (lsn uint64) {
	s.t.Helper()
	must(s.t, s.query("SELECT pg_current_wal_flush_lsn() - '0/0'", &lsn))
	s.await(fmt.Sprintf("SELECT confirmed_flush_lsn - '0/0' >= %d FROM pg_replication_slots WHERE slot_name = 'walmap_bank'", lsn))
	return lsn
}

// begin makes the first start, and sets the application going.
func (s *stage) begin() {
	s.leader = s.launch("first", "run")
	s.await("SELECT true FROM pg_stat_replication WHERE state = 'streaming' AND application_name = 'walmap_bank'")
	s.startWriters()
}

// end stops the application and the pipeline, and holds the topics to every guarantee.
func (s *stage) end() {
	s.t.Helper()
	s.stopWriters()
	s.history.end = s.awaitProgress()
	must(s.t, s.query("SELECT confirmed_flush_lsn - '0/0' FROM pg_replication_slots WHERE slot_name = 'walmap_bank'", &s.history.confirmed))
	s.signal(s.leader, syscall.SIGTERM)
	s.wait(s.leader)
	s.walmap("run", "--until-caught-up") // on a state folder of its own, rebuilt from Kafka
	s.readHistory()
	s.makeGap()
	for guarantee, check := range checkers {
		if err := check(&s.history); err != nil {
			s.t.Errorf("%s: %v", guarantee, err)
		}
	}
	h := &s.history
	s.t.Logf("%d changes, %d more in aborted Kafka transactions, %d documents, %d loads",
		len(h.committed), len(h.uncommitted)-len(h.committed), len(h.documents), h.loads)
}

func (s *stage) makeGap() {
	gaps := []string{
		"SELECT pg_drop_replication_slot('walmap_bank')",
		"SELECT pg_replication_slot_advance('walmap_bank', pg_current_wal_lsn())",
		"ALTER PUBLICATION walmap_bank DROP TABLE account",
	}
	for idle := false; !idle; time.Sleep(25 * time.Millisecond) {
		must(s.t, s.query("SELECT NOT active FROM pg_replication_slots WHERE slot_name = 'walmap_bank'", &idle))
	}
	must(s.t, s.exec("UPDATE account SET token = 0"))
	must(s.t, s.exec(pick(s.dice, gaps)))
	s.history.gapsMade++
	if s.wait(s.launch("command", "run", "--until-caught-up")) == 3 {
		s.history.halts++
	}
}
