//go:build interop

package publish

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/internal/interop"
	"walmap/mapping/spec"
)

func eventually(t *testing.T, what string, try func() error) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if err := try(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s: %v", what, err)
		}
	}
}

func TestATransactionThatEndsWhileAPartitionHasNoLeaderKeepsItsOutcome(t *testing.T) {
	kafka := interop.StartKafka(t, interop.KafkaOptions{
		Brokers: 3, Settings: map[string]string{"broker.session.timeout.ms": "4000", "broker.heartbeat.interval.ms": "500"},
	})
	ctx, cluster := t.Context(), connectTo(t, kafka.Brokers())
	var producer *Producer
	takeOver := func() error {
		limits, err := cluster.EnsureTopics(ctx, []Topic{{Name: "notes", Topic: spec.Topic{Partitions: 1, Replicas: 1}}})
		if err == nil {
			producer, _, err = cluster.Fence(ctx, limits)
		}
		return err
	}
	awaitLeader := func(wanted func(int32) bool) (leader int32) {
		eventually(t, "waiting for the leader to change", func() error {
			topics, err := cluster.admin.ListTopics(ctx, "notes")
			if leader = topics["notes"].Partitions[0].Leader; err == nil && !wanted(leader) {
				err = fmt.Errorf("it is %d", leader)
			}
			return err
		})
		return leader
	}
	eventually(t, "fencing", takeOver)
	leader := awaitLeader(func(id int32) bool { return id >= 0 })

	for _, c := range []struct {
		note string
		how  kgo.TransactionEndTry
	}{{"aborted", kgo.TryAbort}, {"committed", kgo.TryCommit}} {
		eventually(t, "beginning", producer.begin)
		producer.produceOne("notes", "key", []byte(c.note))
		eventually(t, "sending", func() error { return producer.client.Flush(ctx) })
		kafka.Kill(int(leader))
		awaitLeader(func(id int32) bool { return id < 0 })
		if err := producer.client.EndTransaction(ctx, c.how); err != nil {
			t.Fatal(err)
		}
		producer.Close()
		kafka.Start(int(leader))
		eventually(t, "fencing", takeOver)
	}
	producer.Close()

	var notes []string
	eventually(t, "reading", func() error {
		spans, err := cluster.Spans(ctx, "notes")
		if notes = nil; err != nil {
			return err
		}
		return cluster.Read(ctx, spans, func(record *kgo.Record) error {
			notes = append(notes, string(record.Value))
			return nil
		})
	})
	if !slices.Equal(notes, []string{"committed"}) {
		t.Errorf("consumers see %q", notes)
	}
}
