package throwaway

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Kafka is a broker inside this process that speaks Kafka's protocol, transactions included, and keeps topics in memory.
type Kafka struct {
	*kfake.Cluster
}

// StartKafka starts one broker that gives a new topic one partition, unless the options say otherwise.
func StartKafka(options ...kfake.Opt) (*Kafka, error) {
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1), kfake.DefaultNumPartitions(1)}, options...)...)
	if err != nil {
		return nil, fmt.Errorf("starting the embedded broker: %w", err)
	}
	return &Kafka{cluster}, nil
}

// Brokers gives the addresses to connect to.
func (k *Kafka) Brokers() []string {
	return k.ListenAddrs()
}
