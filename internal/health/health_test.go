package health_test

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"walmap/internal/clitest"
	"walmap/internal/fault"
	"walmap/internal/health"
	"walmap/internal/pgtest"
	"walmap/internal/pipeline"
	"walmap/internal/throwaway"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestReadiness(t *testing.T) {
	outage := &fault.Outside{System: fault.Kafka, Address: "private:9092", Err: errors.New("gone")}
	for want, state := range map[string]pipeline.Health{
		"ready: streaming":             {Phase: pipeline.Streaming, Lag: time.Minute},
		"ready: standby":               {Phase: pipeline.Standby},
		"not ready: starting":          {Phase: pipeline.Starting},
		"not ready: waiting for Kafka": {Phase: pipeline.Interrupted, Problem: outage},
		"not ready: streaming, with a lag of 1m1s, above max_lag (1m0s)": {Phase: pipeline.Streaming, Lag: 61 * time.Second},
	} {
		server, err := health.Serve(t.Context(), health.Config{
			Address: "127.0.0.1:0", MaxLag: time.Minute,
			Health:       func() pipeline.Health { return state },
			PingRegistry: func(context.Context) error { return nil },
		})
		clitest.Must(t, err)

		status, body := clitest.Get("http://" + server.Address() + "/readyz")
		alive, _ := clitest.Get("http://" + server.Address() + "/healthz")

		if body != want+"\n" || (status == http.StatusServiceUnavailable) != strings.HasPrefix(want, "not") || alive != http.StatusOK {
			t.Errorf("want %q; got %d %q, and %d from /healthz", want, status, body, alive)
		}
		server.Close()
	}
}

func TestTheServiceAnswersThroughOutages(t *testing.T) {
	shop := clitest.NewShop(t, pgtest.Server(t, throwaway.PostgresOptions{}))
	clitest.Must(t, shop.DB.Server.Stop(throwaway.Fast))
	service := shop.Serve("run")
	service.Await("/readyz", http.StatusServiceUnavailable, fault.Postgres)

	clitest.Must(t, shop.DB.Server.Start(t.Context()))
	service.Await("/readyz", http.StatusOK, "streaming")
	service.Await("/metrics", http.StatusOK,
		`walmap_events_total{pipeline="shop",rule="shop.orders.v1.Order",table="erp.ord_hdr",topic="shop.orders.state"} 1`)

	shop.Registry.Close()
	service.Await("/readyz", http.StatusServiceUnavailable, fault.Registry)
}

func TestTheWALHeldIsMeasuredWhileKafkaIsDown(t *testing.T) {
	shop := clitest.NewShop(t, pgtest.Server(t, throwaway.PostgresOptions{}))
	shop.CatchUp()
	shop.Kafka.Close()
	shop.DB.Exec("CREATE TABLE filler AS SELECT generate_series(1, 1000)")

	service := shop.Serve("run")

	held := regexp.MustCompile(`(?m)^walmap_slot_retained_bytes\S* [1-9]`)
	clitest.Await(t, "the slot to be measured", func() bool {
		_, metrics := service.Get("/metrics")
		return held.MatchString(metrics)
	})
}

func TestAnAddressInUseIsNamedWithTheWayOut(t *testing.T) {
	shop := clitest.NewShop(t, pgtest.Database(t))
	service := shop.Serve("run")

	shop.Expect(1, "run", service.Address, "address already in use", "http: false")
}
