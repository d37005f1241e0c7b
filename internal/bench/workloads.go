//go:build interop && linux

package main

import (
	"cmp"
	"slices"
)

// workload is one row of the report.
type workload struct {
	suite, name, title string
	measure            func(*stage)
	variants           []variant

	files     string // in workloads/, with spaces: what differs from base.tmpl
	changes   int    // at 1x
	width     int    // of whatever the file has many of
	existing  bool   // the table starts with a row for each change
	perEvent  int    // changes that walmap joins into one event; default 1
	failing   int    // percent of the changes that become dead letters
	tables    int    // each with a mapping and a contract; default 1
	topicSize int    // partitions; default 6
	cluster   cluster
}

// variant is one column of the report: who runs a workload, and on how much of it.
type variant struct {
	name   string
	start  func(*stage) // nil for the ceiling
	times  int
	tables int // in place of the workload's
}

var (
	alone       = []variant{{name: "walmap", start: startWalmap, times: 1}}
	contestants = append(slices.Clone(alone),
		variant{name: "debezium", start: startDebezium(false), times: 1},
		variant{name: "debezium-exactly-once", start: startDebezium(true), times: 1})
	withCeiling = append(slices.Clone(contestants), variant{name: "ceiling", times: 1})
	sizes       = []variant{{name: "1x", start: startWalmap, times: 1}, {name: "10x", start: startWalmap, times: 10}}
	projects    = []variant{{name: "small", tables: 5, times: 1}, {name: "large", tables: 500, times: 100}}
)

var (
	distant      = cluster{distant: true}
	distantTuned = cluster{distant: true, receiveBuffer: "-1"}
	replicated   = cluster{brokers: 3}
)

// workloads with the same cluster are next to each other, so that its brokers stay warm.
var workloads = slices.Concat(
	suite("debezium", backlog, withCeiling, []workload{
		{name: "bulk", title: "Bulk", changes: 2_000_000},
		{name: "oltp", title: "OLTP", changes: 600_000, files: "oltp"},
		{name: "joined", title: "Joined", changes: 800_000, files: "joined", perEvent: 4},
		{name: "snapshot", title: "First load", changes: 2_000_000, existing: true, measure: firstLoad},
		{name: "latency", title: "Latency", changes: 25_000, measure: latency, variants: contestants},
	}),
	suite("width", backlog, sizes, []workload{
		{name: "plain", title: "Bulk, for comparison", changes: 100_000},
		{name: "batches", title: "2,000 inserts to a transaction", changes: 100_000, files: "batches"},
		{name: "columns", title: "200 columns", changes: 20_000, files: "columns", width: 50},
		{name: "json", title: "JSON values of 100 KB", changes: 500, files: "json", width: 100},
		{name: "tables", title: "500 tables", changes: 100_000, files: "tables", tables: 500},
		{name: "partitions", title: "1,000 partitions", changes: 100_000, files: "partitions", width: 1000},
		{name: "rules", title: "50 rules on a table, of which one fires", changes: 100_000, files: "rules", width: 50},
		{name: "topic", title: "100 Kafka partitions", changes: 100_000, topicSize: 100},
		{name: "transaction", title: "One transaction, through a state rule", changes: 1_000_000, files: "transaction"},
		{name: "fanout", title: "Fan-out: a joined row alters 1,000 documents", changes: 100_000, files: "customer fanout", width: 1000, existing: true},
		{name: "stored", title: "Stored rows: each event joins one at random", changes: 100_000, files: "customer stored", measure: stored},
		{name: "stored-latency", title: "Each event joins a stored row", changes: 10_000, files: "customer", measure: latency, variants: alone},
		{name: "remember", title: "Updates under `remember`", changes: 50_000, files: "remember", existing: true},
		{name: "backfill", title: "A backfill under 500 commits a second", changes: 100_000, files: "backfill", existing: true, measure: backfill},
		{name: "letters", title: "Dead letters at 10%", changes: 100_000, files: "letters", failing: 10},
		{name: "idle", title: "One table", changes: 1000, measure: idle, variants: alone},
		{name: "idle-tables", title: "500 tables", changes: 1000, files: "tables", tables: 500, measure: idle, variants: alone},
		{name: "distant", title: "20 ms to each server", changes: 30_000, cluster: distant},
		{name: "distant-latency", title: "20 ms to each server", changes: 10_000, cluster: distant, measure: latency, variants: alone},
		{name: "distant-tuned", title: "20 ms, with the broker's receive buffer at -1", changes: 100_000, cluster: distantTuned},
		{name: "replicated", title: "Three brokers, three replicas", changes: 100_000, cluster: replicated},
		{name: "replicated-latency", title: "Three brokers, three replicas", changes: 50_000, cluster: replicated, measure: latency, variants: alone},
	}),
	suite("commands", commands, projects, []workload{
		{name: "commands", title: "Every command", changes: 1000, files: "tables letters commands", existing: true},
	}),
)

// rehearsal is not reported. While Java compiles a new broker's code, it takes half of a small machine.
func rehearsal(c cluster) workload {
	return suite("", backlog, alone, []workload{{name: "rehearsal", title: "Warming the brokers", changes: 2_000_000, cluster: c}})[0]
}

func suite(name string, measure func(*stage), variants []variant, members []workload) []workload {
	for i := range members {
		w := &members[i]
		w.suite, w.perEvent, w.tables, w.topicSize = name, cmp.Or(w.perEvent, 1), cmp.Or(w.tables, 1), cmp.Or(w.topicSize, 6)
		if w.measure == nil {
			w.measure = measure
		}
		if w.variants == nil {
			w.variants = variants
		}
	}
	return members
}

func variantNames() (names []string) {
	for _, v := range slices.Concat(withCeiling, sizes, projects) {
		names = append(names, v.name)
	}
	return names
}
