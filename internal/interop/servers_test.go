//go:build interop

package interop_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/internal/interop"
)

func TestThreeBrokersTakeWritesWithOneKilled(t *testing.T) {
	kafka := interop.StartKafka(t, interop.KafkaOptions{Brokers: 3})
	client, err := kgo.NewClient(kgo.SeedBrokers(kafka.Brokers()...), kgo.DefaultProduceTopic("notes"))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if _, err := kadm.NewClient(client).CreateTopic(t.Context(), 1, 3, nil, "notes"); err != nil {
		t.Fatal(err)
	}

	for step, disturb := range []func(int){kafka.Kill, kafka.Start} {
		disturb(0)

		record, err := client.ProduceSync(t.Context(), kgo.StringRecord("note")).First()
		if err != nil || record.Offset != int64(step) {
			t.Fatalf("write %d got offset %d, %v", step, record.Offset, err)
		}
	}
}
