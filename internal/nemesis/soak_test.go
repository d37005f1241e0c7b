//go:build interop && soak

package nemesis

import (
	"flag"
	"slices"
	"testing"
	"time"

	"walmap/internal/interop"
	"walmap/internal/throwaway"
)

var seed = flag.Uint64("seed", uint64(time.Now().Unix()), "of the soak's faults and writes")

func TestSoakAThousandFaults(t *testing.T) {
	for name, options := range protocols {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, *seed+uint64(len(options)), throwaway.PostgresOptions{}, nil, options...)
			s.begin()
			s.torment(1000/len(protocols), slices.Concat(processFaults, requestFaults()))
			s.end()
		})
	}
}

func TestSoakThreeBrokersWithOneKilled(t *testing.T) {
	kafka := interop.StartKafka(t, interop.KafkaOptions{Brokers: 3})
	s := newStage(t, *seed, throwaway.PostgresOptions{}, kafka.Brokers())
	s.begin()
	for broker := range 3 {
		kafka.Kill(broker)
		s.pause(500)
		s.awaitProgress()
		s.awaitCommands()
		s.torment(4, slices.Clone(processFaults))
		kafka.Start(broker)
		s.torment(4, slices.Clone(processFaults))
	}
	s.end()
}

func TestSoakALinkThatGoesSilent(t *testing.T) {
	s := newStage(t, *seed, throwaway.PostgresOptions{}, nil)
	s.begin()
	s.torment(2, []fault{{"silence PostgreSQL's connections", func(s *stage) { s.postgres.era.Add(1) }}})
	s.end()
}

// awaitCommands waits until the cluster has dropped a dead broker. Commands report an outage instead of waiting it out.
func (s *stage) awaitCommands() {
	for deadline := time.Now().Add(patience); s.wait(s.launch("command", "check")) != 0; s.pause(500) {
		if time.Now().After(deadline) {
			s.t.Fatal("the cluster does not recover")
		}
	}
}
