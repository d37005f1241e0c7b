package health

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"walmap/internal/pipeline"
)

var phases = []pipeline.Phase{pipeline.Starting, pipeline.Standby, pipeline.Loading, pipeline.Streaming, pipeline.Interrupted}

func (s *Server) metrics() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	prometheus.WrapRegistererWith(prometheus.Labels{"pipeline": s.config.Pipeline}, registry).MustRegister(
		prometheus.CollectorFunc(s.collect),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collectors.NewGoCollector(),
	)
	return registry
}

// collect works from one Health for each scrape, so that the row path keeps no metrics.
func (s *Server) collect(out chan<- prometheus.Metric) {
	h := s.config.Health()
	family := func(kind prometheus.ValueType, name, help string, labels ...string) func(float64, ...string) {
		description := prometheus.NewDesc("walmap_"+name, help, labels, nil)
		return func(value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(description, kind, value, labels...)
		}
	}
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue

	family(gauge, "build_info", "Always 1.", "version")(1, s.config.Version)
	family(gauge, "ready", "1 while /readyz answers 200.")(oneIf(s.unready(h) == ""))
	family(gauge, "registry_up", "1 while the schema registry answers.")(oneIf(*s.registry.Load() == nil))
	family(gauge, "lag_seconds", "The age of the oldest unpublished commit. It keeps growing while disconnected.")(h.Lag.Seconds())
	family(gauge, "slot_retained_bytes", "WAL that the slot holds, as last measured.")(float64(h.RetainedBytes))
	family(counter, "dead_letters_total", "Events withheld as dead letters.")(float64(h.DeadLetters))
	family(counter, "commits_total", "Kafka transactions committed.")(float64(h.Commits))
	family(counter, "restarts_total", "Start-ups after an outage or a change to a table.")(float64(h.Restarts))
	phase := family(gauge, "phase", "1 for what the instance is doing.", "phase")
	for _, each := range phases {
		phase(oneIf(each == h.Phase), string(each))
	}
	events := family(counter, "events_total", "Events committed to Kafka.", "table", "rule", "topic")
	for route, count := range h.Events {
		events(float64(count), route.Table, route.Rule, route.Topic)
	}
	if h.Work.Label == "" {
		h.Work = pipeline.Work{}
	}
	family(gauge, "load_rows", "Rows read by the load under way.")(float64(h.Work.Done))
	family(gauge, "load_estimated_rows", "PostgreSQL's estimate of the rows of the table that is being loaded.")(float64(h.Work.Estimate))
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
