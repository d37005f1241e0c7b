package status_test

import (
	"encoding/json"
	"strings"
	"testing"

	"walmap/internal/clitest"
	"walmap/internal/pgtest"
	"walmap/internal/status"
	"walmap/internal/throwaway"
)

// badOrder has a status that the mapping lacks, which fails only the state rule.
const badOrder = "INSERT INTO erp.ord_hdr (ord_no, ord_dt, stat_cd, tot_cents) VALUES (7, 20260302, 'Z', 987654)"

func TestMain(m *testing.M) { pgtest.Main(m) }

func report(t *testing.T, shop *clitest.Shop, code int) (r status.Report) {
	t.Helper()
	clitest.Must(t, json.Unmarshal([]byte(shop.Expect(code, "status --format json")), &r))
	return r
}

func TestStatusFollowsAPipelineThroughAHaltAndASkip(t *testing.T) {
	shop := clitest.NewShop(t, pgtest.Database(t))
	shop.Expect(0, "status", "State not started", "Slot missing")

	shop.CatchUp()
	shop.Expect(0, "backfill erp.ord_hdr")
	shop.Expect(0, "status", "erp.ord_hdr shop.orders.v1.Order shop.orders.state 1", "shop.orders.v1.OrderShipped shop.orders 0", "erp.ord_hdr queued")

	shop.DB.Exec(badOrder)
	if r := report(t, shop, 0); r.Position == 0 || r.Lag.Bytes == 0 || r.Lag.MaxSeconds == 0 || r.Slot.RetainedBytes == 0 {
		t.Errorf("an unpublished commit does not show: %+v", r)
	}

	shop.Expect(3, "run --until-caught-up")
	shop.Expect(3, "status", "State halted", "bad-row", "shop.orders.v1.Order", "walmap skip")

	shop.Expect(0, "skip --yes")
	shop.Expect(0, "status", "SKIPPED", "bad-row")
}

func TestStatusTellsWhatTheOtherServerKnows(t *testing.T) {
	shop := clitest.NewShop(t, pgtest.Server(t, throwaway.PostgresOptions{}))
	shop.CatchUp()
	shop.Edit("mappings/products.yaml", "events:", "events: [")

	clitest.Must(t, shop.DB.Server.Stop(throwaway.Fast))
	shop.Expect(1, "status", "State unknown", "Position 0/", "shop.orders.state 1", "PostgreSQL at "+shop.DB.Server.Address())

	clitest.Must(t, shop.DB.Server.Start(t.Context()))
	broker := shop.Kafka.Brokers()[0]
	shop.Kafka.Close()
	shop.Expect(1, "status", "State stopped", "Slot inactive", "Kafka at "+broker)
}

func TestWatchingSeesTheServiceAndLeavesItAlone(t *testing.T) {
	shop := clitest.NewShop(t, pgtest.Database(t))
	log, watched := shop.Start("run"), shop.Start("status --watch --format json")
	sees := func(text string) {
		clitest.Await(t, text, func() bool { return strings.Contains(watched(), text) })
	}

	sees(`"rule":"shop.orders.v1.Order","events":1`)
	shop.DB.Exec("UPDATE erp.itm_mst SET prc_cents = 1")
	sees(`"rule":"shop.catalog.v1.PriceChanged","events":2`)
	sees(`"state":"running"`)

	if strings.Contains(log(), "outage") {
		t.Errorf("the service was disturbed:\n%s", log())
	}
}

func TestADeadLetterIsListedUntilAReplaySucceeds(t *testing.T) {
	shop := clitest.NewShop(t, pgtest.Database(t))
	shop.Edit("mappings/orders.yaml", "\nevents:", "\non_error: dead_letter\nevents:")
	shop.Expect(0, "dlq list", "0 pending")
	shop.Expect(0, "dlq replay", "Nothing to record")
	shop.CatchUp()
	shop.DB.Exec(badOrder)
	shown := shop.CatchUp()

	shown += shop.Expect(0, "dlq list", "insert erp.ord_hdr shop.orders.v1.Order -> shop.orders.state", "1 pending")
	shown += shop.Expect(0, "dlq list --format json", `"rule":"shop.orders.v1.Order"`)
	shown += shop.Expect(0, "status", "Dead letters 1")
	if strings.Contains(shown, `"987654"`) || strings.Contains(shown, "9876.54") {
		t.Errorf("a row's value is shown unasked:\n%s", shown)
	}
	shop.Expect(0, "dlq list --values", `tot_cents="987654"`, "cust_no=NULL")
	shop.Expect(0, "dlq list --values --format json", `"tot_cents":"987654"`, `"cust_no":null`)

	shop.Expect(0, "dlq replay", "Recorded")
	shop.Expect(0, "status", "Replay pending")
	shop.CatchUp()
	shop.Expect(0, "dlq list", "1 pending")

	shop.Edit("mappings/orders.yaml", "{N: NEW,", "{N: NEW, Z: NEW,")
	shop.Expect(0, "dlq replay")
	shop.CatchUp()
	shop.Expect(0, "dlq list", "0 pending")
	shop.Expect(0, "tail --from-start --until-caught-up shop.orders.state", "9876.54")
	if r := report(t, shop, 0); len(r.Replays) > 0 {
		t.Errorf("replays are left: %v", r.Replays)
	}
}
