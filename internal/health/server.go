// Package health serves a running pipeline's /healthz, /readyz and /metrics.
package health

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"walmap/internal/finding"
	"walmap/internal/pipeline"
)

const (
	probeEvery     = 5 * time.Second
	probePatience  = 5 * time.Second
	clientPatience = 10 * time.Second
	idlePatience   = 5 * time.Minute
)

// Config is what a Server reports on.
type Config struct {
	Address  string
	Pipeline string // its name
	Version  string
	MaxLag   time.Duration
	Health   func() pipeline.Health
	// PingRegistry is asked every few seconds, since a pipeline that streams would not notice the registry's outage.
	PingRegistry func(context.Context) error
}

// Server answers HTTP until it is closed.
type Server struct {
	config   Config
	listener net.Listener
	http     *http.Server
	registry atomic.Pointer[error] // the last probe's outcome
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Serve starts to answer at once.
func Serve(ctx context.Context, config Config) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve health and metrics: %w%s", err, finding.Remedies([]string{
			"give this instance an address of its own with `http` in walmap.yaml, such as http: ${WALMAP_HTTP:-127.0.0.1:9464}",
			"turn them off with `http: false`",
		}))
	}
	s := &Server{config: config, listener: listener}
	s.registry.Store(new(error))
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, "ok") })
	routes.HandleFunc("GET /readyz", s.answerReady)
	routes.Handle("GET /metrics", promhttp.HandlerFor(s.metrics(), promhttp.HandlerOpts{}))
	s.http = &http.Server{Handler: routes, ReadTimeout: clientPatience, WriteTimeout: clientPatience, IdleTimeout: idlePatience}
	ctx, s.stop = context.WithCancel(ctx)
	s.running.Go(func() { _ = s.http.Serve(listener) }) // ends with Close
	s.running.Go(func() { s.watchRegistry(ctx) })
	return s, nil
}

// Address gives the host and port that it listens on.
func (s *Server) Address() string {
	return s.listener.Addr().String()
}

// Close stops answering.
func (s *Server) Close() {
	s.stop()
	_ = s.http.Close() // the listener is going either way
	s.running.Wait()
}

func (s *Server) watchRegistry(ctx context.Context) {
	for {
		bounded, cancel := context.WithTimeout(ctx, probePatience)
		s.registry.Store(new(s.config.PingRegistry(bounded)))
		cancel()
		select {
		case <-time.After(probeEvery):
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) answerReady(w http.ResponseWriter, _ *http.Request) {
	h := s.config.Health()
	if reason := s.unready(h); reason != "" {
		answer(w, http.StatusServiceUnavailable, "not ready: "+reason)
		return
	}
	answer(w, http.StatusOK, "ready: "+string(h.Phase))
}

func answer(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text+"\n") // a client that has left needs no answer
}
