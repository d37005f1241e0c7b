package publish

import "github.com/twmb/franz-go/pkg/kgo"

// The CloudEvents headers that walmap reads back.
const (
	standardPrefix    = "ce_"
	sourceHeader      = standardPrefix + "source"
	typeHeader        = standardPrefix + "type"
	sequenceHeader    = standardPrefix + "sequence"
	contentTypeHeader = "content-type"
)

var (
	specVersion = []byte("1.0")
	contentType = []byte("application/avro")
	isSnapshot  = []byte("true")
)

// standard is the values of an event's CloudEvents headers.
type standard struct {
	source, contract, time, sequence, id []byte
	snapshot                             bool
}

func (s *standard) appendTo(headers []kgo.RecordHeader) []kgo.RecordHeader {
	headers = append(headers,
		kgo.RecordHeader{Key: standardPrefix + "specversion", Value: specVersion},
		kgo.RecordHeader{Key: sourceHeader, Value: s.source},
		kgo.RecordHeader{Key: typeHeader, Value: s.contract},
		kgo.RecordHeader{Key: contentTypeHeader, Value: contentType},
		kgo.RecordHeader{Key: standardPrefix + "time", Value: s.time},
		kgo.RecordHeader{Key: sequenceHeader, Value: s.sequence},
		kgo.RecordHeader{Key: standardPrefix + "id", Value: s.id},
	)
	if s.snapshot {
		headers = append(headers, kgo.RecordHeader{Key: standardPrefix + "snapshot", Value: isSnapshot})
	}
	return headers
}

func sourceOf(pipeline string) string {
	return "/walmap/" + pipeline
}
