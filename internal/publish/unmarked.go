package publish

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// restoreMarkers mends what Kafka 4.4 leaves when it ends a transaction while a partition has no leader (KAFKA-20734):
// records without a marker, which hold consumers back and then take the outcome of the next transaction there.
// It comes before fencing, which makes the coordinator forget the outcome, and fails while any partition has no leader.
func (c *Cluster) restoreMarkers(ctx context.Context, limits Limits) error {
	spans, err := c.spans(ctx, 0, slices.Collect(maps.Keys(limits))...)
	open := slices.DeleteFunc(spans, func(s Span) bool { return !s.Open() })
	if err != nil || len(open) == 0 {
		return err
	}
	var last transaction
	err = c.patiently(ctx, "asking for the last transaction", func(ctx context.Context) (err error) {
		last, err = c.lastTransaction(ctx, c.client)
		return err
	})
	if err != nil || !strings.HasPrefix(last.State, "Complete") {
		return err
	}
	client, err := c.fencingClient(ctx, limits, transactionTimeout)
	if err != nil {
		return err
	}
	defer client.Close()
	return c.patiently(ctx, "restoring the last transaction's markers", func(ctx context.Context) error {
		id, epoch, err := client.ProducerID(ctx)
		if err != nil || id != last.ProducerID || epoch != last.ProducerEpoch+1 { // or another has come between
			return err
		}
		next := last
		next.ProducerEpoch = epoch
		return repeatEmpty(ctx, client, next, open)
	})
}

// repeatEmpty ends a transaction without records as that one ended. Where another producer's is open, it changes nothing.
func repeatEmpty(ctx context.Context, client *kgo.Client, t transaction, spans []Span) error {
	add, byTopic := kmsg.NewPtrAddPartitionsToTxnRequest(), map[string][]int32{}
	add.TransactionalID, add.ProducerID, add.ProducerEpoch = t.TransactionalID, t.ProducerID, t.ProducerEpoch
	for _, span := range spans {
		byTopic[span.Topic] = append(byTopic[span.Topic], span.Partition)
	}
	for topic, partitions := range byTopic {
		add.Topics = append(add.Topics, kmsg.AddPartitionsToTxnRequestTopic{Topic: topic, Partitions: partitions})
	}
	added, err := add.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	for _, topic := range added.Topics {
		for _, partition := range topic.Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(partition.ErrorCode))
		}
	}
	if err != nil {
		return err
	}
	end := kmsg.NewPtrEndTxnRequest()
	end.TransactionalID, end.ProducerID, end.ProducerEpoch = t.TransactionalID, t.ProducerID, t.ProducerEpoch
	end.Commit = t.State == "CompleteCommit"
	ended, err := end.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(ended.ErrorCode)
}
