package tail

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/internal/fault"
	"walmap/registry"
	"walmap/schemas"
)

// mostSchemas bounds the cache, which foreign records could fill with ids that mean nothing.
const mostSchemas = 10_000

// Line is one record as it is printed.
type Line struct {
	Topic     string             `json:"topic"`
	Partition int32              `json:"partition"`
	Offset    int64              `json:"offset"`
	Key       any                `json:"key"` // text, or the JSON of an Avro key
	Contract  string             `json:"contract"`
	Headers   map[string]*string `json:"headers"`
	Value     json.RawMessage    `json:"value,omitempty"` // null for a tombstone
	Error     string             `json:"error,omitempty"` // in place of a value that another producer wrote in another form
}

// Decoder turns records into lines, and keeps the schemas that it fetches. It serves one goroutine.
type Decoder struct {
	registry *registry.Client
	schemas  map[int]fetched
}

type fetched struct {
	contract *schemas.Contract
	err      error
}

// NewDecoder makes a Decoder.
func NewDecoder(client *registry.Client) *Decoder {
	return &Decoder{registry: client, schemas: map[int]fetched{}}
}

// Line fails only if the registry does.
func (d *Decoder) Line(ctx context.Context, record *kgo.Record) (*Line, error) {
	l := &Line{Topic: record.Topic, Partition: record.Partition, Offset: record.Offset, Headers: map[string]*string{}}
	for _, header := range record.Headers {
		l.Headers[header.Key] = text(header.Value)
	}
	key, _, err := d.decode(ctx, record.Key)
	if fatal(err) {
		return nil, err
	}
	if l.Key = key; err != nil {
		l.Key = text(record.Key)
	}
	if l.Value, l.Contract, err = d.decode(ctx, record.Value); fatal(err) {
		return nil, err
	} else if err != nil {
		l.Error = "cannot read the value: " + err.Error()
	}
	if name := l.Headers["ce_type"]; name != nil && l.Contract == "" {
		l.Contract = *name
	}
	return l, nil
}

func (d *Decoder) decode(ctx context.Context, framed []byte) (plain json.RawMessage, contract string, err error) {
	if framed == nil {
		return json.RawMessage("null"), "", nil
	}
	id, body, err := registry.Unframe(framed)
	if err != nil {
		return nil, "", err
	}
	schema, known := d.schemas[id]
	if !known {
		if len(d.schemas) == mostSchemas {
			clear(d.schemas)
		}
		schema.contract, schema.err = d.registry.Schema(ctx, id)
		d.schemas[id] = schema
	}
	if schema.err != nil {
		return nil, "", schema.err
	}
	plain, err = schema.contract.Decode(body)
	return plain, schema.contract.Name, err
}

func fatal(err error) bool {
	_, outside := errors.AsType[*fault.Outside](err)
	return outside || errors.Is(err, context.Canceled)
}

func text(b []byte) *string {
	if b == nil {
		return nil
	}
	return new(string(b))
}
