package pipeline_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"walmap/internal/pgtest"
	"walmap/internal/pipeline"
	"walmap/internal/project"
	"walmap/internal/throwaway"
)

// serve starts a service, waits until it has caught up, and gives the function that waits for its end.
func (r *rig) serve() (ended func() error) {
	service := pipeline.New(pipeline.Config{Project: project.Load(r.dir), Log: slog.New(slog.DiscardHandler)})
	running, end := context.WithCancelCause(context.Background())
	go func() { end(service.Run(r.t.Context())) }()
	ended = func() error {
		<-running.Done()
		return context.Cause(running)
	}
	r.t.Cleanup(func() { _ = ended() })
	must(r.t, service.CatchUp(running))
	return ended
}

func TestAServiceEndsOnceTheServerTakesItForASynchronousStandby(t *testing.T) {
	r := newRigOn(t, pgtest.Server(t, throwaway.PostgresOptions{}), items, itemEvents)
	ended := r.serve()

	r.Exec("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf();")

	if err := ended(); !strings.Contains(err.Error(), "synchronous_standby_names") {
		t.Errorf("the service ended with %v", err)
	}
}

func TestUntilCaughtUpEndsBesideARunningService(t *testing.T) {
	r := newRig(t, items, itemEvents)
	r.serve()
	r.Exec("INSERT INTO item VALUES (1, 1)")

	r.walmap("run --until-caught-up", 0, "standing by")

	r.published("1=12")
}
