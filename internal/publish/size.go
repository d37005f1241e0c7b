package publish

import (
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/mapping"
	"walmap/mapping/spec"
)

const (
	// defaultLimit is Kafka's own default for max.message.bytes.
	defaultLimit = 1048588
	// largestRequest is the default socket.request.max.bytes, less the request's own fields.
	largestRequest = 100<<20 - 1024
	// batchOverhead is the most that Kafka's framing adds to a batch of one record, apart from its headers.
	batchOverhead  = 100
	headerOverhead = 8
)

// PlannedLimit gives the size of the largest event that a topic takes if it is created with these settings.
func PlannedLimit(topic spec.Topic) int {
	if limit, err := strconv.Atoi(topic.Config[maxMessageBytes]); err == nil {
		return min(limit, largestRequest)
	}
	return defaultLimit
}

// EventSize gives the most that Writer.Event holds against that limit, for those who have no Writer.
func EventSize(pipeline string, e *mapping.Event) int {
	longest := standard{
		source: []byte(sourceOf(pipeline)), contract: []byte(e.Rule.Contract.Name), id: e.ID, snapshot: true,
		time: []byte(time.RFC3339Nano), sequence: appendSequence(nil, eraText(0), 0),
	}
	return recordSize(e, longest.appendTo(nil))
}

// recordSize gives the most that a batch of this event alone can take.
func recordSize(e *mapping.Event, standardHeaders []kgo.RecordHeader) int {
	size := batchOverhead + len(e.Key) + len(e.Value)
	for i := range standardHeaders {
		size += headerOverhead + len(standardHeaders[i].Key) + len(standardHeaders[i].Value)
	}
	for _, h := range e.Headers {
		size += headerOverhead + len(h.Name) + len(h.Value)
	}
	return size
}
