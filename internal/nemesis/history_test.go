package nemesis

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/schemas"
)

func (s *stage) readHistory() {
	h := &s.history
	h.committed, h.uncommitted = s.read("changes", kgo.ReadCommitted()), s.read("changes", kgo.ReadUncommitted())
	h.loaded, h.documents = s.read("loaded", kgo.ReadCommitted()), s.read("documents", kgo.ReadCommitted())
	var c change
	each := func(sql string, visit func()) {
		must(s.t, s.connected(func(conn *pgx.Conn) error {
			rows, _ := conn.Query(s.t.Context(), sql) // the rows hold its error
			_, err := pgx.ForEachRow(rows, []any{&c.key, &c.value, &c.xid}, func() error {
				var compact bytes.Buffer
				err := json.Compact(&compact, []byte(c.value))
				c.value = compact.String()
				visit()
				return err
			})
			return err
		}))
	}
	each("SELECT account::text, json_build_object('op', op, 'token', token)::text, xid FROM journal ORDER BY seq", func() {
		h.journal = append(h.journal, c)
	})
	h.query = map[string]string{}
	each("SELECT key, value, 0 FROM document", func() {
		if h.query[c.key] = c.value; len(c.key) == 4 {
			h.untouched = append(h.untouched, c.key)
		}
	})
}

// read gives a whole topic, through a client that shares no code with walmap's own reader.
func (s *stage) read(topic string, level kgo.IsolationLevel) (events []event) {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	client, err := kgo.NewClient(kgo.SeedBrokers(s.brokers...), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(level),
		kgo.KeepControlRecords(), kgo.FetchMaxWait(50*time.Millisecond))
	must(s.t, err)
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(ctx, topic)
	must(s.t, cmp.Or(err, ends.Error()))
	contracts, _ := schemas.Load(os.DirFS(projectDir))
	for unread := ends[topic]; len(unread) > 0; {
		fetches := client.PollFetches(ctx)
		must(s.t, fetches.Err())
		for record := range fetches.RecordsAll() {
			if !record.Attrs.IsControl() {
				events = append(events, s.decode(contracts, record))
			}
			if record.Offset+1 >= unread[record.Partition].Offset {
				delete(unread, record.Partition)
			}
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.partition, b.partition) })
	return events
}

func (s *stage) decode(contracts *schemas.Set, record *kgo.Record) event {
	headers := map[string]string{}
	for _, header := range record.Headers {
		headers[header.Key] = string(header.Value)
	}
	e := event{key: string(record.Key), id: headers["ce_id"], sequence: headers["ce_sequence"], partition: record.Partition, offset: record.Offset}
	e.version, _ = strconv.Atoi(headers["version"])
	if headers["ce_snapshot"] == "true" {
		e.load = headers["ce_time"]
	}
	if record.Value != nil {
		value, err := contracts.Contract(headers["ce_type"]).Decode(record.Value[5:])
		must(s.t, err)
		e.value = string(value)
	}
	return e
}
