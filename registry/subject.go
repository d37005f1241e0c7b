// Package registry keeps contracts in a Confluent-compatible schema registry: their subjects, versions and ids.
package registry

import (
	"walmap/internal/finding"
	"walmap/schemas"
)

// Strategy is how a topic's subjects are named.
type Strategy string

// The values of a topic's `subjects` setting.
const (
	TopicRecord Strategy = "topic_record"
	Record      Strategy = "record"
	Topic       Strategy = "topic"
)

// Subject names the subject of a contract on a topic.
func Subject(strategy Strategy, topic, fullName string, isKey bool) string {
	switch {
	case strategy == Record:
		return fullName
	case strategy == Topic && isKey:
		return topic + "-key"
	case strategy == Topic:
		return topic + "-value"
	default:
		return topic + "-" + fullName
	}
}

// Use is a contract under a subject. Uses may repeat, but no two contracts share a subject.
type Use struct {
	Subject  string
	Contract *schemas.Contract
}

func (u Use) report(found *finding.List, code, format string, args ...any) *finding.Finding {
	return found.Add(u.Contract.Place, code, format, args...)
}
