package pipeline_test

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	items            = "CREATE TABLE item (id int PRIMARY KEY, qty int); ALTER TABLE item REPLICA IDENTITY FULL;"
	partitionedItems = `CREATE TABLE item (id int PRIMARY KEY, qty int) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF item FOR VALUES FROM (0) TO (10);`
	attachHigh = `CREATE TABLE high (LIKE item INCLUDING ALL); INSERT INTO high VALUES (11, 1);
		ALTER TABLE item ATTACH PARTITION high FOR VALUES FROM (10) TO (20);`
	itemOps = `
		table: item
		events: [{contract: t.V, on: [insert, delete], fields: {v: event.op}}]`
	itemEvents = `
		table: item
		events: [{contract: t.V, on: [snapshot, insert, delete], fields: {v: string(12 / row.qty)}}]`
)

func TestAHaltInAHugeTransactionPublishesNothingOfItAndAllBeforeIt(t *testing.T) {
	r := newRig(t, items, itemEvents)
	r.expect("")
	r.Exec(`INSERT INTO item VALUES (0, 1);
		INSERT INTO item SELECT n, (n < 30000)::int FROM generate_series(1, 30000) n;`)

	r.halts("item", "walmap skip")
	r.published("0=12")

	r.walmap("skip --yes", 0)
	r.walmap("run --until-caught-up", 0)
	if got := len(r.fresh()); got != 29999 {
		t.Errorf("published %d events after the skip", got)
	}
}

func TestABadRowInTheFirstLoadHaltsAndNoRowIsLoadedTwice(t *testing.T) {
	r := newRig(t, items+"INSERT INTO item SELECT n, (n <> 4000)::int FROM generate_series(1, 5000) n;", itemEvents)

	r.halts("item")
	r.walmap("status", 3, "item")
	r.halts("item")
	r.walmap("skip --yes", 0)
	r.walmap("run --until-caught-up", 0)

	events := r.fresh()
	if distinct := slices.Compact(slices.Sorted(slices.Values(events))); len(events) != 4999 || len(distinct) != 4999 {
		t.Errorf("published %d events for %d rows", len(events), len(distinct))
	}
	r.walmap("status", 0)
}

func TestSkipNeverSkipsInAdvanceOrPastUndeclaredDDL(t *testing.T) {
	r := newRig(t, items, itemEvents)
	r.expect("")
	r.walmap("skip --yes", 2, "not halted")

	r.Exec("INSERT INTO item VALUES (1, 1); ALTER TABLE item ALTER qty TYPE numeric;")

	r.halts("qty", "from_type")
	r.published("1=12")
	r.walmap("skip --yes", 2, "cannot be skipped")
	r.walmap("check", 2, "qty")
}

func TestAPartitionThatCameAndWentWhileStoppedHaltsUntilSkipped(t *testing.T) {
	r := newRig(t, partitionedItems, itemOps)
	r.expect("")
	r.Exec("CREATE TABLE high PARTITION OF item FOR VALUES FROM (10) TO (20); INSERT INTO item VALUES (11); DROP TABLE high;")

	r.halts("high", "truncate")
	r.halts("high", "truncate")
	r.walmap("skip --yes", 0)

	r.expect("11=insert")
}

func TestSequencesRiseAndIdsDifferAcrossAResetThatLostTheCheckpoint(t *testing.T) {
	r := newRig(t, items+"INSERT INTO item VALUES (1, 1);", itemEvents)
	r.expect("1=12*")
	r.deleteTopic(r.ownTopic("checkpoint"))

	r.halts("walmap reset")
	r.walmap("reset", 2, "--yes")
	r.walmap("reset --yes", 0)
	r.expect("1=12*")
	r.walmap("teardown --yes", 0)
	r.expect("1=12*")

	records := r.records("out")
	for i, record := range records[1:] {
		if header(record, "ce_sequence") <= header(records[i], "ce_sequence") || header(record, "ce_id") == header(records[i], "ce_id") {
			t.Errorf("%v follows %v", record.Headers, records[i].Headers)
		}
	}
}

func TestTopicsThatWouldLoseRecordsAreRefused(t *testing.T) {
	r := newRig(t, items, itemEvents)
	_, err := r.admin().CreateTopics(t.Context(), 2, 1, map[string]*string{"cleanup.policy": new("compact")}, "out", r.ownTopic("ledger"))
	must(t, err)
	_, err = r.admin().CreateTopic(t.Context(), 1, 1, nil, r.ownTopic("checkpoint"))
	must(t, err)

	r.walmap("run --until-caught-up", 2, "out is compacted", "ledger has 2 partitions", "checkpoint has cleanup.policy=delete")
}

func TestACheckpointOfANewerFormatIsRefused(t *testing.T) {
	r := newRig(t, items, itemEvents)
	r.expect("")
	client, err := kgo.NewClient(kgo.SeedBrokers(r.kafka.Brokers()...))
	must(t, err)
	defer client.Close()
	newer := &kgo.Record{Topic: r.ownTopic("checkpoint"), Key: []byte("checkpoint"), Value: []byte(`{"format": 2, "data": {}}`)}
	must(t, client.ProduceSync(t.Context(), newer).FirstErr())

	r.walmap("run --until-caught-up", 2, "format 2")
}

func TestAttachedRowsStayAGapOnceTheyHaveBeenUpdated(t *testing.T) {
	r := newRig(t, partitionedItems, itemOps)
	r.expect("")
	r.Exec(attachHigh)
	r.halts("high joined")

	r.Exec("UPDATE item SET qty = 2")

	r.halts("high joined")
	r.walmap("skip --yes", 0, "backfill public.item")
	r.expect("")
}

func TestSkippingOneTablesGapHidesNothingOfAnother(t *testing.T) {
	r := newRig(t, partitionedItems+pages, itemOps)
	r.write("mappings/page.yaml", "table: page\ntopic: pages\nkey: row.id\nevents: [{contract: t.V, on: state, fields: {v: string(row.rank)}}]")
	r.expect("")
	r.Exec(attachHigh + "ALTER TABLE page ALTER rank TYPE int USING rank * 100;")
	r.halts("high joined")

	r.walmap("skip --yes", 0, "backfill public.item")

	r.expect("")
	if got := len(r.records("pages")); got != 2 {
		t.Errorf("the rewritten table was loaded %d times", got)
	}
}

func TestANewChildWithoutAnIdentityHaltsAfterTheBacklogAndKeepsItsUpdatesWorking(t *testing.T) {
	r := newRig(t, items, itemOps)
	r.expect("")
	r.Exec("INSERT INTO item VALUES (1); CREATE TABLE child () INHERITS (item);")

	r.halts("child", "REPLICA IDENTITY")
	r.published("1=insert")

	r.Exec("UPDATE item SET qty = 1; ALTER TABLE child REPLICA IDENTITY FULL;")
	r.expect("")
	r.Exec("INSERT INTO child VALUES (2)")
	r.expect("2=insert")
}
