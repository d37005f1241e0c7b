//go:build interop

package nemesis

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"walmap/internal/interop"
	"walmap/internal/pgtest"
	"walmap/internal/throwaway"
)

func TestGuaranteesHoldOnTheOldestAndNewestPostgres(t *testing.T) {
	for _, version := range []string{"13", "18"} {
		bin := interop.Conda(t, "postgresql="+version)
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, 3, throwaway.PostgresOptions{Bin: bin}, nil)
			s.begin()
			s.torment(len(processFaults), slices.Clone(processFaults))
			s.end()
		})
	}
}

func TestAPromotedStandbyCarriesOnFromItsFailoverSlot(t *testing.T) {
	options := throwaway.PostgresOptions{
		Bin:      interop.Conda(t, "postgresql=18"),
		Settings: map[string]string{"hot_standby_feedback": "on", "sync_replication_slots": "on"},
	}
	s := newStage(t, 4, options, nil)
	standby := startStandby(t, s.db, options)
	s.db.Exec("ALTER SYSTEM SET synchronized_standby_slots = 'standby'; SELECT pg_reload_conf();")
	s.begin()
	s.awaitProgress()
	standbyURL := strings.Replace(s.url, s.db.Server.Address(), standby.Address(), 1)
	onStandby := &stage{t: t, url: standbyURL}
	for synced, deadline := false, time.Now().Add(patience); !synced; time.Sleep(200 * time.Millisecond) {
		must(t, s.exec("SELECT pg_log_standby_snapshot()"))
		must(t, onStandby.query("SELECT EXISTS (SELECT FROM pg_replication_slots WHERE synced AND NOT temporary)", &synced))
		if time.Now().After(deadline) {
			t.Fatal("the slot is not synchronised")
		}
	}
	s.awaitProgress()

	must(t, s.db.Server.Stop(throwaway.Immediate))
	s.stopWriters()
	must(t, onStandby.exec("SELECT pg_promote()"))
	s.url = standbyURL
	s.postgres.target.Store(standby.Address())
	s.startWriters()

	s.torment(2, slices.Clone(processFaults[:2]))
	s.end()
	must(t, s.db.Server.Start(context.Background())) // for the clean-up
}

// startStandby replaces a new server's data with a base backup of the primary.
func startStandby(t *testing.T, primary *pgtest.DB, options throwaway.PostgresOptions) *throwaway.Postgres {
	standby, err := throwaway.StartPostgres(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, standby.Close()) })
	var data string
	must(t, (&stage{t: t, url: standby.URL("postgres")}).query("SHOW data_directory", &data))
	must(t, standby.Stop(throwaway.Fast))
	must(t, os.Rename(data, data+".unused"))
	interop.Output(t, exec.Command(options.Bin+"/pg_basebackup", "--dbname", primary.URL, "--pgdata", data,
		"--write-recovery-conf", "--create-slot", "--slot", "standby", "--checkpoint", "fast", "--no-sync"))
	interop.Output(t, exec.Command("chown", "-R", "--reference", data+".unused", data))
	must(t, standby.Start(t.Context()))
	return standby
}
