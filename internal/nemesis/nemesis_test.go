package nemesis

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kversion"

	"walmap/internal/throwaway"
)

// protocols are Kafka's two ways of running a transaction. Only the older adds partitions to it by a request of its own.
var protocols = map[string][]kfake.Opt{
	"Kafka 4": nil,
	"Kafka 3": {kfake.MaxVersions(kversion.V3_7_0())},
}

func TestGuaranteesHoldThroughEveryFaultOfTheProcessAndPostgres(t *testing.T) {
	t.Parallel()
	s := newStage(t, 1, throwaway.PostgresOptions{}, nil)
	s.begin()
	s.torment(len(processFaults), slices.Clone(processFaults))
	s.end()
}

func TestGuaranteesHoldThroughFailuresOfEveryKafkaRequest(t *testing.T) {
	t.Parallel()
	for name, options := range protocols {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, 2, throwaway.PostgresOptions{}, nil, options...)
			s.begin()
			faults := requestFaults()
			s.torment(len(faults), faults)
			s.end()
			if s.port.lost.Load() == 0 {
				t.Error("no answer was lost")
			}
		})
	}
}
