package publish

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"golang.org/x/sync/semaphore"
)

const (
	// transactionTimeout must cover LongestRun, and one transaction's changelog, which cannot be split.
	transactionTimeout = 15 * time.Minute
	// smallestBatchLimit is the least that the client accepts.
	smallestBatchLimit = 512
)

// Fence stops any earlier producer of this pipeline, ends its transaction, and then reads what is stored.
func (c *Cluster) Fence(ctx context.Context, limits Limits) (*Producer, *Stored, error) {
	if err := c.restoreMarkers(ctx, limits); err != nil {
		return nil, nil, err
	}
	client, err := c.fencingClient(ctx, limits, transactionTimeout)
	if err != nil {
		return nil, nil, err
	}
	stored, err := c.load(ctx, true)
	if err != nil {
		client.Close()
		return nil, nil, err
	}
	p := &Producer{
		cluster: c, client: client, limits: limits, notes: map[string][]byte{},
		queue: make(chan *batch, queuedBatches), budget: semaphore.NewWeighted(queuedBytes),
	}
	return p, stored, nil
}

func (c *Cluster) fencingClient(ctx context.Context, limits Limits, timeout time.Duration) (*kgo.Client, error) {
	client, err := c.newClient(
		kgo.TransactionalID(c.transactionalID()),
		kgo.TransactionTimeout(timeout),
		kgo.RecordPartitioner(javaPartitioner{}),
		kgo.MaxVersions(c.quickestProtocol()),
		kgo.WithCompressor(javaSnappy{}),
		kgo.ProducerBatchMaxBytesFn(func(topic string) int32 {
			return int32(min(max(limits[topic], smallestBatchLimit), largestRequest))
		}),
		kgo.MaxBufferedRecords(queuedBytes), // never reached: the queue's bytes are the bound
		kgo.UnknownTopicRetries(12),
		kgo.ConcurrentTransactionsBackoff(time.Millisecond),
	)
	if err != nil {
		return nil, err
	}
	err = c.patiently(ctx, "fencing the last producer", func(ctx context.Context) error {
		_, _, err := client.ProducerID(ctx)
		return err
	})
	if err == nil {
		return client, nil
	}
	client.Close()
	if errors.Is(err, kerr.InvalidTransactionTimeout) && timeout > 2*SplitAfter {
		return c.fencingClient(ctx, limits, max(timeout/2, 2*SplitAfter)) // the broker's maximum is not to be asked
	}
	return nil, err
}

// javaPartitioner hashes keys as the Java client does. Unlike the library's, it is not told of each new batch, which
// saves a second try for each record that begins one.
type javaPartitioner struct{}

func (javaPartitioner) ForTopic(topic string) kgo.TopicPartitioner {
	return struct{ kgo.TopicPartitioner }{kgo.StickyKeyPartitioner(nil).ForTopic(topic)}
}

// LongestRun is for how long records that had better share a transaction can be kept in one.
func (p *Producer) LongestRun() time.Duration {
	return min(10*SplitAfter, p.client.OptValue(kgo.TransactionTimeout).(time.Duration)/2)
}

// quickestProtocol has the client add its partitions to a transaction itself, as before Kafka 4, unless there is one
// broker. Brokers that each add their own collide at the coordinator, and each loser waits 20 ms.
func (c *Cluster) quickestProtocol() *kversion.Versions {
	const lastExplicitProduce = 11
	versions := kversion.Stable()
	if len(c.client.DiscoveredBrokers()) > 1 {
		versions.SetMaxKeyVersion(kmsg.Produce.Int16(), lastExplicitProduce)
	}
	return versions
}
