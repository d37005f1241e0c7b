package nemesis

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"walmap/internal/throwaway"
)

// fault does its damage and undoes what walmap cannot. The leader must then get on by itself.
type fault struct {
	name   string
	strike func(*stage)
}

var processFaults = []fault{
	{"kill", func(s *stage) { s.restart() }},
	{"kill during start-up", func(s *stage) {
		s.restart()
		s.pause(300)
		s.restart()
	}},
	{"kill and lose the disk", func(s *stage) {
		s.kill()
		must(s.t, os.RemoveAll(filepath.Join(s.dir, s.leader.state)))
		s.leader = s.launch(s.leader.state, "run")
	}},
	{"stop", func(s *stage) {
		s.signal(s.leader, syscall.SIGTERM)
		if code := s.wait(s.leader); code != 0 {
			s.t.Fatalf("SIGTERM gave exit %d", code)
		}
		s.leader = s.launch(s.leader.state, "run")
	}},
	{"kill with a standby, whose folder is stale", func(s *stage) {
		standby := s.launch(s.otherFolder(), "run")
		s.pause(500)
		s.kill()
		s.leader = standby
	}},
	{"wake a frozen leader after a takeover", func(s *stage) {
		zombie := s.leader
		s.signal(zombie, syscall.SIGSTOP)
		s.pause(100)
		s.postgres.cut()
		s.leader = s.launch(s.otherFolder(), "run")
		s.awaitProgress()
		s.signal(zombie, syscall.SIGCONT)
		s.pause(500)
		s.awaitProgress()
		s.signal(zombie, syscall.SIGKILL)
		s.wait(zombie)
	}},
	{"backfill and kill", func(s *stage) {
		s.walmap("backfill", "account", "--rate", "400")
		s.history.loads++
		s.pause(900)
		s.restart()
	}},
	{"cut PostgreSQL's connections", func(s *stage) { s.postgres.cut() }},
	{"crash PostgreSQL", func(s *stage) { s.bouncePostgres(throwaway.Immediate) }},
	{"restart PostgreSQL", func(s *stage) { s.bouncePostgres(throwaway.Fast) }},
	{"start with the registry down", func(s *stage) {
		s.registry.refusing.Store(true)
		s.restart()
		s.pause(500)
		s.registry.refusing.Store(false)
	}},
}

// requestFaults fail each kind of request that walmap sends, in three ways.
func requestFaults() []fault {
	faults := []fault{{"cut Kafka's connections", func(s *stage) { s.port.cut() }}}
	for _, request := range []struct {
		key     kmsg.Key
		passing *kerr.Error
		steady  bool // it is sent all the time, and not only at start-up
	}{
		{kmsg.Produce, kerr.NotEnoughReplicasAfterAppend, true},
		{kmsg.EndTxn, kerr.CoordinatorNotAvailable, true},
		{kmsg.AddPartitionsToTxn, kerr.ConcurrentTransactions, true},
		{kmsg.InitProducerID, kerr.CoordinatorLoadInProgress, false},
		{kmsg.FindCoordinator, kerr.CoordinatorNotAvailable, false},
		{kmsg.Metadata, kerr.LeaderNotAvailable, false},
		{kmsg.ListOffsets, kerr.NotLeaderForPartition, false},
		{kmsg.Fetch, kerr.NotLeaderForPartition, false},
		{kmsg.DescribeConfigs, kerr.RequestTimedOut, false},
	} {
		provoke := func(s *stage) {
			if !request.steady {
				s.restart()
			}
			s.pause(200)
			s.awaitProgress()
		}
		for _, err := range []*kerr.Error{request.passing, kerr.UnknownServerError} {
			faults = append(faults, fault{fmt.Sprintf("answer %s with %s", request.key.Name(), err.Message), func(s *stage) {
				handle := s.fake.Fault(kfake.Fault{Keys: []kmsg.Key{request.key}, Err: err, Count: 1 + s.dice.IntN(3)})
				defer handle.Remove()
				provoke(s)
			}})
		}
		faults = append(faults, fault{"lose the answer to " + request.key.Name(), func(s *stage) {
			s.port.lose.Store(&request.key)
			defer s.port.lose.Store(nil)
			provoke(s)
		}})
	}
	return faults
}

// torment strikes with so many faults, each kind once before any comes again.
func (s *stage) torment(count int, faults []fault) {
	for n := range count {
		if n%len(faults) == 0 {
			s.dice.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		}
		f := faults[n%len(faults)]
		s.logf("fault %d: %s", n, f.name)
		f.strike(s)
		s.pause(100)
		s.awaitProgress()
	}
}

func (s *stage) logf(format string, args ...any) {
	log := s.openLog()
	defer log.Close()
	fmt.Fprintf(log, format+"\n", args...)
}

// pause waits for up to so many milliseconds, so that faults land at every stage of the work.
func (s *stage) pause(most int) {
	time.Sleep(time.Duration(s.dice.IntN(most)) * time.Millisecond)
}

func (s *stage) kill() {
	s.signal(s.leader, syscall.SIGKILL)
	s.wait(s.leader)
}

func (s *stage) restart() {
	s.kill()
	s.leader = s.launch(s.leader.state, "run")
}

func (s *stage) otherFolder() string {
	if s.leader.state == "first" {
		return "second"
	}
	return "first"
}

func (s *stage) bouncePostgres(mode throwaway.StopMode) {
	must(s.t, s.db.Server.Stop(mode))
	must(s.t, s.db.Server.Start(context.Background()))
}
