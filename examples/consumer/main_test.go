package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"walmap/internal/clitest"
	"walmap/internal/pgtest"
)

const asConsumer = "RUN_AS_CONSUMER"

func TestMain(m *testing.M) {
	if os.Getenv(asConsumer) != "" {
		main()
		return
	}
	pgtest.Main(m)
}

// shopWithOrders has published orders 1 to count, of so many cents each, on three days.
func shopWithOrders(t *testing.T, count int) *clitest.Shop {
	shop := clitest.NewShop(t, pgtest.Database(t))
	shop.CatchUp()
	shop.DB.Exec(fmt.Sprintf("INSERT INTO erp.ord_hdr (ord_no, ord_dt, tot_cents) SELECT n, 20260301 + n %% 3, n FROM generate_series(1, %d) n", count))
	shop.CatchUp()
	return shop
}

// start gives the function that kills the consumer.
func start(t *testing.T, shop *clitest.Shop, group string, consumer *exec.Cmd) (kill func()) {
	consumer.Env = append(os.Environ(), asConsumer+"=1", "KAFKA_GROUP="+group, "DATABASE_URL="+shop.DB.URL,
		"KAFKA_BROKERS="+strings.Join(shop.Kafka.Brokers(), ","), "REGISTRY_URL="+shop.Registry.URL())
	consumer.Stderr = t.Output()
	clitest.Must(t, consumer.Start())
	kill = sync.OnceFunc(func() {
		clitest.Must(t, consumer.Process.Kill())
		_ = consumer.Wait() // says that it was killed
	})
	t.Cleanup(kill)
	return kill
}

func TestEachOrderCountsOnceThroughKillsAndRedelivery(t *testing.T) {
	const orders = 600
	shop := shopWithOrders(t, orders)
	shop.DB.Exec(tables)
	db := shop.DB.Connect()
	holds := func(query string) (holds bool) {
		clitest.Must(t, db.QueryRow(t.Context(), query).Scan(&holds))
		return holds
	}
	consumer := func() *exec.Cmd { return exec.Command(os.Args[0]) }

	blocker, err := shop.DB.Connect().Begin(t.Context())
	clitest.Must(t, err)
	_, err = blocker.Exec(t.Context(), "LOCK revenue")
	clitest.Must(t, err)
	kill := start(t, shop, "first", consumer())
	clitest.Await(t, "it to stand between the id and the effect", func() bool {
		return holds("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 'revenue'::regclass")
	})
	kill()
	clitest.Must(t, blocker.Rollback(t.Context()))

	for _, handled := range []int{30, 220, 410, orders} {
		kill := start(t, shop, "first", consumer())
		clitest.Await(t, "progress", func() bool { return holds(fmt.Sprint("SELECT count(*) >= ", handled, " FROM handled_events")) })
		kill()
	}
	start(t, shop, "second", consumer())
	awaitOffset(t, shop, "second", 2*orders) // each order comes in two versions

	if !holds(`SELECT (SELECT array_agg((to_char(day, 'YYYYMMDD')::int, orders, total) ORDER BY day) FROM revenue) = array_agg(sums ORDER BY sums)
		FROM (SELECT ord_dt, count(*), sum(tot_cents) / 100.0 FROM erp.ord_hdr WHERE ord_no < 1000 GROUP BY 1) sums`) {
		t.Error("the revenue differs from the orders")
	}
}

func awaitOffset(t *testing.T, shop *clitest.Shop, group string, offset int64) {
	client, err := kgo.NewClient(kgo.SeedBrokers(shop.Kafka.Brokers()...))
	clitest.Must(t, err)
	defer client.Close()
	clitest.Await(t, "the group to read the whole topic", func() bool {
		offsets, _ := kadm.NewClient(client).FetchOffsets(t.Context(), group) // fails until the group exists
		return offsets["shop.orders"][0].At >= offset
	})
}
