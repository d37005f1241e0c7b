package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"walmap/internal/finding"
	"walmap/mapping/spec"
)

const (
	cleanupPolicy   = "cleanup.policy"
	maxMessageBytes = "max.message.bytes"
	mostReplicas    = 3
)

// OwnTopics are where a pipeline keeps all that must last. Each is compacted and has one partition.
type OwnTopics struct {
	Checkpoint  string // the position, once for each commit
	Ledger      string // what changes rarely: the verified catalog, loads, requests, the halt
	Changelog   string // rows stored for joins and remember
	DeadLetters string
}

func ownTopics(name string) OwnTopics {
	prefix := "_walmap." + name + "."
	return OwnTopics{prefix + "checkpoint", prefix + "ledger", prefix + "state", prefix + "dlq"}
}

// Topic is a topic that events go to.
type Topic struct {
	spec.Topic
	Name  string
	State bool
	own   bool
}

func (o OwnTopics) topics() []Topic {
	own := func(name string, config map[string]string) Topic {
		return Topic{Name: name, State: true, own: true, Topic: spec.Topic{Partitions: 1, Config: config}}
	}
	// Small segments let the cleaner keep up with a record for each commit. Managed services may refuse smaller ones.
	return []Topic{
		own(o.Checkpoint, map[string]string{"segment.bytes": "52428800", "delete.retention.ms": "600000"}),
		own(o.Ledger, map[string]string{"segment.bytes": "52428800", maxMessageBytes: "8000000"}),
		own(o.Changelog, map[string]string{"segment.bytes": "268435456", maxMessageBytes: "1048588", "delete.retention.ms": "86400000"}),
		own(o.DeadLetters, map[string]string{"segment.bytes": "268435456", maxMessageBytes: "1048588"}),
	}
}

// existing is a topic as the cluster describes it.
type existing struct {
	partitions int
	config     map[string]string
}

// describe leaves out topics that do not exist, unless all must.
func (c *Cluster) describe(ctx context.Context, topics []Topic, all bool) (map[string]existing, error) {
	var names []string
	for _, topic := range topics {
		names = append(names, topic.Name)
	}
	found := map[string]existing{}
	return found, c.patiently(ctx, "describing topics", func(ctx context.Context) error {
		clear(found)
		details, err := c.admin.ListTopics(ctx, names...)
		if err != nil {
			return err
		}
		for name, detail := range details {
			if detail.Err == nil {
				found[name] = existing{len(detail.Partitions), map[string]string{}}
			} else if all || !errors.Is(detail.Err, kerr.UnknownTopicOrPartition) {
				return fmt.Errorf("%s: %w", name, detail.Err)
			}
		}
		resources, err := c.admin.DescribeTopicConfigs(ctx, slices.Collect(maps.Keys(found))...)
		for _, resource := range resources {
			if resource.Err != nil {
				return fmt.Errorf("%s: %w", resource.Name, resource.Err)
			}
			for _, entry := range resource.Configs {
				found[resource.Name].config[entry.Key] = entry.MaybeValue()
			}
		}
		return err
	})
}

// CheckTopics finds topics whose settings would lose records, or that the cluster would not create. It writes nothing.
func (c *Cluster) CheckTopics(ctx context.Context, topics []Topic) (finding.List, error) {
	topics = append(c.Own.topics(), topics...)
	described, err := c.describe(ctx, topics, false)
	if err != nil {
		return nil, err
	}
	var found finding.List
	for _, topic := range topics {
		if have, ok := described[topic.Name]; ok {
			topic.judge(have, &found)
		}
	}
	err = c.create(ctx, topics, described, true, func(topic Topic, problem error) error {
		if !slices.Contains([]error{kerr.InvalidConfig, kerr.InvalidPartitions, kerr.InvalidReplicationFactor}, errors.Unwrap(problem)) || topic.At.File == "" {
			return problem
		}
		found.Add(topic.At, "topic-settings", "Kafka would not create %v", problem).Fix("mend its entry under `topics`")
		return nil
	})
	return found, err
}

func (t Topic) judge(have existing, found *finding.List) {
	policy := cmp.Or(have.config[cleanupPolicy], "delete")
	alter := "kafka-configs.sh --alter --topic " + t.Name + " --add-config "
	switch {
	case t.own && have.partitions != 1:
		found.Add(t.At, "own-topic-partitions", "topic %s has %d partitions, but its order needs exactly one", t.Name, have.partitions).
			Fix("create it with one partition, or let walmap create it")
	case t.State && policy != "compact" && t.Config[cleanupPolicy] == "":
		found.Add(t.At, "topic-not-compacted", "topic %s has cleanup.policy=%s, so Kafka would delete records that are still current", t.Name, policy).
			Fix("%s%s=compact", alter, cleanupPolicy)
	case !t.State && strings.Contains(policy, "compact") && t.Config[cleanupPolicy] == "":
		found.Add(t.At, "topic-compacted", "topic %s is compacted, so Kafka would drop all but the last event of each key", t.Name).
			Fix("%s%s=delete", alter, cleanupPolicy).
			Fix("if that is meant, say so in walmap.yaml: topics: {%s: {config: {%s: %q}}}", t.Name, cleanupPolicy, policy)
	}
	if t.own {
		return
	}
	if t.Partitions > 0 && int(t.Partitions) != have.partitions {
		found.Warn(t.At, "topic-differs", "topic %s has %d partitions, not %d; walmap does not alter a topic that exists", t.Name, have.partitions, t.Partitions)
	}
	for _, key := range slices.Sorted(maps.Keys(t.Config)) {
		if value, known := have.config[key]; known && value != t.Config[key] {
			found.Warn(t.At, "topic-differs", "topic %s has %s=%s; walmap does not alter a topic that exists", t.Name, key, value).
				Fix("%s%s=%s", alter, key, t.Config[key])
		}
	}
}

// Limits holds each topic's largest record batch, in bytes.
type Limits map[string]int

// EnsureTopics creates these topics and the pipeline's own, where they are missing.
func (c *Cluster) EnsureTopics(ctx context.Context, topics []Topic) (Limits, error) {
	topics = append(c.Own.topics(), topics...)
	described, err := c.describe(ctx, topics, false)
	if err == nil && len(described) < len(topics) {
		if err = c.create(ctx, topics, described, false, func(_ Topic, problem error) error { return problem }); err == nil {
			described, err = c.describe(ctx, topics, true)
		}
	}
	if err != nil {
		return nil, err
	}
	limits := Limits{}
	for name, have := range described {
		if limits[name], err = strconv.Atoi(have.config[maxMessageBytes]); err != nil {
			return nil, c.failure("reading "+maxMessageBytes+" of "+name, err)
		}
	}
	return limits, nil
}

// create asks for the topics that are not described, and lets rejected decide what each refusal means.
func (c *Cluster) create(ctx context.Context, topics []Topic, described map[string]existing, dryRun bool, rejected func(Topic, error) error) error {
	missing := map[string]Topic{}
	for _, topic := range topics {
		if _, ok := described[topic.Name]; !ok {
			missing[topic.Name] = topic
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return c.patiently(ctx, "creating topics", func(ctx context.Context) error {
		brokers, err := c.admin.ListBrokers(ctx)
		if err != nil {
			return err
		}
		request := kmsg.NewPtrCreateTopicsRequest()
		request.ValidateOnly = dryRun
		for _, topic := range missing {
			request.Topics = append(request.Topics, topic.request(len(brokers)))
		}
		response, err := request.RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		for _, answer := range response.Topics {
			problem := kerr.ErrorForCode(answer.ErrorCode)
			if problem == nil || errors.Is(problem, kerr.TopicAlreadyExists) {
				continue
			}
			detail := *cmp.Or(answer.ErrorMessage, new("refused"))
			if err := rejected(missing[answer.Topic], fmt.Errorf("topic %s: %s (%w)", answer.Topic, detail, problem)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t Topic) request(brokers int) kmsg.CreateTopicsRequestTopic {
	const brokersDefault = -1
	request := kmsg.NewCreateTopicsRequestTopic()
	request.Topic = t.Name
	request.NumPartitions = cmp.Or(t.Partitions, brokersDefault)
	request.ReplicationFactor = cmp.Or(t.Replicas, int16(min(brokers, mostReplicas)))
	config := map[string]string{cleanupPolicy: "delete"}
	if t.State {
		config[cleanupPolicy] = "compact"
	}
	if request.ReplicationFactor >= mostReplicas {
		// With the broker's default of one, a commit could be acknowledged by a single copy and lost with it.
		config["min.insync.replicas"] = "2"
	}
	maps.Copy(config, t.Config)
	for name, value := range config {
		request.Configs = append(request.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	return request
}
