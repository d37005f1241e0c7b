package sandbox

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"walmap/internal/fault"
	"walmap/internal/pipeline"
	"walmap/internal/project"
	"walmap/internal/publish"
	"walmap/internal/tail"
	"walmap/internal/throwaway"
	"walmap/mapping/spec"
)

// Run is the real pipeline, from a Database to a broker and a registry of its own.
type Run struct {
	pipeline *pipeline.Pipeline
	running  context.Context // ends with the pipeline's error
	cluster  *publish.Cluster
	decoder  *tail.Decoder
	topics   []string
	read     map[partition]int64
	closers  []func()
}

type partition struct {
	topic  string
	number int32
}

// Run starts a project's pipeline in the background, whatever servers its settings name.
func (d *Database) Run(ctx context.Context, original *project.Project) (*Run, error) {
	r := &Run{topics: original.Topics(), read: map[partition]int64{}}
	p, err := r.startServers(d, original)
	if err == nil {
		err = r.connect(ctx, p)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	r.pipeline = pipeline.New(pipeline.Config{Project: p, Log: slog.New(slog.DiscardHandler), Impatient: true})
	running, stop := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		stop(r.pipeline.Run(running))
	}()
	r.running, r.closers = running, append(r.closers, func() { stop(nil); <-ended })
	return r, nil
}

func (r *Run) startServers(d *Database, original *project.Project) (*project.Project, error) {
	kafka, err := throwaway.StartKafka()
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, kafka.Close)
	registry, err := throwaway.StartRegistry()
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, registry.Close)

	own := original.Settings
	settings := &spec.Settings{
		Name: own.Name, Secrets: own.Secrets, Codes: own.Codes, MaxLag: own.MaxLag, Topics: maps.Clone(own.Topics),
		Postgres: spec.PostgresSettings{URL: d.URL()},
		Kafka:    spec.KafkaSettings{Brokers: kafka.Brokers()},
		Registry: spec.RegistrySettings{URL: registry.URL(), Register: true, Compatibility: own.Registry.Compatibility},
		StateDir: filepath.Join(d.server.pg.Scratch(), d.name),
	}
	r.closers = append(r.closers, func() { _ = os.RemoveAll(settings.StateDir) }) // or else it goes with the server
	for name, topic := range settings.Topics {
		topic.Replicas = 1
		settings.Topics[name] = topic
	}
	p := *original
	p.Settings = settings
	return &p, nil
}

func (r *Run) connect(ctx context.Context, p *project.Project) error {
	registry, err := p.Registry()
	if err != nil {
		return err
	}
	r.decoder = tail.NewDecoder(registry)
	if r.cluster, err = publish.Connect(ctx, p); err != nil {
		return err
	}
	r.closers = append(r.closers, r.cluster.Close)
	return nil
}

// Close stops the pipeline and its servers, and leaves the database as it is.
func (r *Run) Close() {
	for _, end := range slices.Backward(r.closers) {
		end()
	}
}

// Mendings gives those of a halt's ways out that are edits, and not commands for a pipeline that runs somewhere.
func Mendings(halt *fault.Halt) []string {
	return slices.DeleteFunc(slices.Clone(halt.Fixes), func(fix string) bool {
		return strings.Contains(fix, "`walmap ") || strings.Contains(fix, spec.DeadLetter)
	})
}
