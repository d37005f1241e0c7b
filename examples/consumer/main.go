// Command consumer adds up the shop's orders by day, and counts each once however often it is delivered.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"
)

const tables = `
	CREATE TABLE IF NOT EXISTS handled_events (id text PRIMARY KEY, handled_at timestamptz NOT NULL DEFAULT now());
	CREATE TABLE IF NOT EXISTS revenue (day date PRIMARY KEY, orders bigint NOT NULL, total numeric NOT NULL);`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	db, err := pgx.Connect(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer db.Close(ctx)
	if _, err := db.Exec(ctx, tables); err != nil {
		return err
	}
	decoder, err := newDecoder(os.Getenv("REGISTRY_URL"))
	if err != nil {
		return err
	}
	kafka, err := joinGroup()
	if err != nil {
		return err
	}
	defer kafka.Close()
	for {
		fetches := kafka.PollRecords(ctx, 100)
		if err := fetches.Err(); err != nil {
			return err
		}
		for record := range fetches.RecordsAll() {
			if err := handle(ctx, db, decoder, record); err != nil {
				return fmt.Errorf("partition %d, offset %d: %w", record.Partition, record.Offset, err)
			}
		}
		// Offsets come last: a crash before this line repeats events, and loses none.
		if err := kafka.CommitUncommittedOffsets(ctx); err != nil {
			log.Printf("these events will come again, since their offsets were not committed: %v", err)
		}
	}
}

func joinGroup() (*kgo.Client, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	return kgo.NewClient(
		kgo.SeedBrokers(strings.Split(os.Getenv("KAFKA_BROKERS"), ",")...),
		kgo.ConsumeTopics("shop.orders"),
		kgo.ConsumerGroup(cmp.Or(os.Getenv("KAFKA_GROUP"), "revenue")),
		kgo.InstanceID(host),                         // a restart takes its partitions back at once
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), // not this client's default
		kgo.DisableAutoCommit(),
	)
}

// handle records the event's id in the same transaction as its effect, so that both happen or neither does.
func handle(ctx context.Context, db *pgx.Conn, decoder *decoder, record *kgo.Record) error {
	if header(record, "ce_type") != "shop.orders.v1.OrderPlaced" {
		return nil
	}
	order, err := decoder.decode(ctx, record.Value)
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		inserted, err := tx.Exec(ctx, `INSERT INTO handled_events (id) VALUES ($1) ON CONFLICT DO NOTHING`, header(record, "ce_id"))
		if err != nil || inserted.RowsAffected() == 0 {
			return err
		}
		_, err = tx.Exec(ctx, `
			INSERT INTO revenue VALUES ($1, 1, $2)
			ON CONFLICT (day) DO UPDATE SET orders = revenue.orders + 1, total = revenue.total + excluded.total`,
			order.PlacedOn, order.Total.FloatString(2))
		return err
	})
}

func header(record *kgo.Record, key string) string {
	for _, h := range record.Headers {
		if h.Key == key {
			return string(h.Value)
		}
	}
	return ""
}
