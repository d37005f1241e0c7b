package main

import (
	"context"
	"math/big"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"
)

type orderPlaced struct {
	PlacedOn time.Time `avro:"placed_on"`
	Total    *big.Rat  `avro:"total"`
}

// readerSchema holds the fields that this program uses. Avro passes over the others, and any that are added later.
var readerSchema = avro.MustParse(`{"type": "record", "name": "shop.orders.v1.OrderPlaced", "fields": [
	{"name": "placed_on", "type": {"type": "int", "logicalType": "date"}},
	{"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}}]}`)

// decoder reads values in the Confluent framing, and asks the registry once for each schema.
type decoder struct {
	registry *sr.Client
	schemas  map[int]*avro.Schema
}

func newDecoder(url string) (*decoder, error) {
	registry, err := sr.NewClient(sr.URLs(url))
	return &decoder{registry, map[int]*avro.Schema{}}, err
}

func (d *decoder) decode(ctx context.Context, value []byte) (order orderPlaced, _ error) {
	id, body, err := new(sr.ConfluentHeader).DecodeID(value)
	if err == nil && d.schemas[id] == nil {
		d.schemas[id], err = d.fetch(ctx, id)
	}
	if err == nil {
		_, err = d.schemas[id].Decode(body, &order)
	}
	return order, err
}

func (d *decoder) fetch(ctx context.Context, id int) (*avro.Schema, error) {
	registered, err := d.registry.SchemaByID(ctx, id)
	if err != nil {
		return nil, err
	}
	writerSchema, err := avro.Parse(registered.Schema)
	if err != nil {
		return nil, err
	}
	return avro.Resolve(writerSchema, readerSchema)
}
