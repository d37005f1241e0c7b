package publish

import (
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"walmap/internal/project"
	"walmap/internal/throwaway"
	"walmap/mapping/spec"
)

func connect(t *testing.T, options ...kfake.Opt) (*throwaway.Kafka, *Cluster) {
	t.Helper()
	kafka, err := throwaway.StartKafka(options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(kafka.Close)
	return kafka, connectTo(t, kafka.Brokers())
}

func connectTo(t *testing.T, brokers []string) *Cluster {
	t.Helper()
	settings := &spec.Settings{Name: "shop", Kafka: spec.KafkaSettings{Brokers: brokers}}
	cluster, err := Connect(t.Context(), &project.Project{Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return cluster
}

func fence(t *testing.T, cluster *Cluster) (*Producer, *Stored) {
	t.Helper()
	limits, err := cluster.EnsureTopics(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	producer, stored, err := cluster.Fence(t.Context(), limits)
	if err != nil {
		t.Fatal(err)
	}
	return producer, stored
}

// commitOnce has a new producer commit a checkpoint, and gives the sequence of the one that it found.
func commitOnce(t *testing.T, cluster *Cluster, sequence uint64) uint64 {
	t.Helper()
	producer, stored := fence(t, cluster)
	defer producer.Close()
	if err := producer.Commit(t.Context(), &Checkpoint{Sequence: sequence}, nil); err != nil {
		t.Fatal(err)
	}
	if stored.Checkpoint == nil {
		return 0
	}
	return stored.Checkpoint.Sequence
}

func TestTheClientAddsPartitionsOnlyWhereBrokersWouldCollide(t *testing.T) {
	for brokers, want := range map[int]bool{1: false, 3: true} {
		kafka, cluster := connect(t, kfake.NumBrokers(brokers))
		var added atomic.Bool
		kafka.ControlKey(kmsg.AddPartitionsToTxn.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			added.Store(true)
			return nil, nil, false
		})
		commitOnce(t, cluster, 1)
		if found := commitOnce(t, cluster, 2); found != 1 || added.Load() != want {
			t.Errorf("with %d brokers: found checkpoint %d, and the client added partitions: %v", brokers, found, added.Load())
		}
	}
}
