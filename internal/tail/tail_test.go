package tail_test

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/internal/fault"
	"walmap/internal/finding"
	"walmap/internal/project"
	"walmap/internal/tail"
	"walmap/internal/throwaway"
	"walmap/registry"
)

const (
	mapping  = "table: t\ntopic: orders\nkey: row.id\nevents:\n  - {contract: Order, on: insert, fields: {id: row.id}}\n"
	contract = `{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "long"}]}`
)

type rig struct {
	*testing.T
	project  *project.Project
	registry *throwaway.Registry
	producer *kgo.Client
	schemaID int
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func start(t *testing.T) *rig {
	r := &rig{T: t}
	kafka, err := throwaway.StartKafka(kfake.AllowAutoTopicCreation())
	r.must(err)
	t.Cleanup(kafka.Close)
	r.registry, err = throwaway.StartRegistry()
	r.must(err)
	t.Cleanup(r.registry.Close)
	settings := fmt.Sprintf("version: 1\nname: shop\nkafka: {brokers: '%s'}\nregistry: {url: '%s'}\n", kafka.Brokers()[0], r.registry.URL())
	r.project = project.LoadFS(fstest.MapFS{
		"walmap.yaml": {Data: []byte(settings)}, "mappings/a.yaml": {Data: []byte(mapping)}, "schemas/a.avsc": {Data: []byte(contract)},
	}, func(string) (string, bool) { return "", false })
	r.must(r.project.Findings.Err())

	client, err := r.project.Registry()
	r.must(err)
	ids, err := client.Resolve(t.Context(), []registry.Use{{Subject: "s", Contract: r.project.Contracts.Contract("Order")}}, true)
	r.must(err)
	r.schemaID = ids[0]
	r.producer, err = kgo.NewClient(kgo.SeedBrokers(kafka.Brokers()...), kgo.TransactionalID("test"),
		kgo.DefaultProduceTopic("orders"), kgo.AllowAutoTopicCreation())
	r.must(err)
	t.Cleanup(r.producer.Close)
	return r
}

func (r *rig) order(id int64) []byte {
	return binary.AppendVarint(binary.BigEndian.AppendUint32([]byte{0}, uint32(r.schemaID)), id)
}

func (r *rig) send(end kgo.TransactionEndTry, records ...*kgo.Record) {
	r.must(r.producer.BeginTransaction())
	r.must(r.producer.ProduceSync(r.Context(), records...).FirstErr())
	r.must(r.producer.EndTransaction(r.Context(), end))
}

func TestCommittedRecordsOfEveryShapeArePrinted(t *testing.T) {
	r := start(t)
	headers := []kgo.RecordHeader{{Key: "ce_type", Value: []byte("Order")}, {Key: "empty"}}
	r.send(kgo.TryAbort, &kgo.Record{Key: []byte("aborted"), Value: r.order(1)})
	r.send(kgo.TryCommit,
		&kgo.Record{Key: []byte("<7>"), Value: r.order(1<<53 + 1)},
		&kgo.Record{Key: r.order(8), Headers: headers},
		&kgo.Record{Value: []byte("foreign")})
	options := tail.Options{FromStart: true, UntilCaughtUp: true}

	var out strings.Builder
	r.must(tail.Run(t.Context(), r.project, options, &out))

	const want = `{"topic":"orders","partition":0,"offset":2,"key":"<7>","contract":"Order","headers":{},"value":{"id":9007199254740993}}
{"topic":"orders","partition":0,"offset":3,"key":{"id":8},"contract":"Order","headers":{"ce_type":"Order","empty":null},"value":null}
{"topic":"orders","partition":0,"offset":4,"key":null,"contract":"","headers":{},"error":"cannot read the value: it is not in the Confluent framing"}
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}

	r.registry.Close()
	if _, ok := errors.AsType[*fault.Outside](tail.Run(t.Context(), r.project, options, io.Discard)); !ok {
		t.Error("a registry that is down went unreported")
	}
}

func TestATopicIsFollowedFromTheMomentItAppears(t *testing.T) {
	r := start(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, out := io.Pipe()
	waiting, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		ended <- tail.Run(ctx, r.project, tail.Options{Missing: func(topic string) { waiting <- topic }}, out)
		out.Close()
		close(waiting)
	}()
	<-waiting

	lines := bufio.NewScanner(printed)
	for id := range int64(2) {
		r.send(kgo.TryCommit, &kgo.Record{Value: r.order(id)})
		if want := fmt.Sprintf(`"value":{"id":%d}`, id); !lines.Scan() || !strings.Contains(lines.Text(), want) {
			t.Fatalf("want %s, got %s", want, lines.Text())
		}
	}

	stop()
	r.must(<-ended)
}

func TestAMisspeltTopicIsAFinding(t *testing.T) {
	r := start(t)

	err := tail.Run(t.Context(), r.project, tail.Options{Topics: []string{"odrers"}}, io.Discard)

	if found, ok := errors.AsType[finding.List](err); !ok || !strings.Contains(found.Error(), "did you mean orders?") {
		t.Errorf("got %v", err)
	}
}
