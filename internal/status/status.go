// Package status tells how a pipeline stands, from what PostgreSQL and Kafka hold. It takes no lock and fences no one.
package status

import (
	"context"
	"errors"
	"sync"
	"time"

	"walmap/capture"
	"walmap/capture/change"
	"walmap/internal/ledger"
	"walmap/internal/preflight"
	"walmap/internal/project"
	"walmap/internal/publish"
	"walmap/mapping"
)

// patience is how long a silent server may hold up what the other one has to tell.
const patience = 5 * time.Second

// State is a pipeline's state in a word.
type State string

// The states.
const (
	Running    State = "running"
	Stopped    State = "stopped"
	NotStarted State = "not started"
	Halted     State = "halted"
	Unknown    State = "unknown" // a server that would tell did not answer
)

// Report is a pipeline at one moment. What a server that failed would have told is left out.
type Report struct {
	Pipeline    string         `json:"pipeline"`
	Time        time.Time      `json:"time"`
	State       State          `json:"state"`
	Halt        *ledger.Halt   `json:"halt,omitempty"`
	Position    change.LSN     `json:"position,omitzero"`
	LastCommit  time.Time      `json:"last_commit,omitzero"` // the last one published
	Lag         *Lag           `json:"lag,omitempty"`
	Slot        *Slot          `json:"slot,omitempty"`
	Rules       []Rule         `json:"rules"`
	DeadLetters uint64         `json:"dead_letters"` // written since the first start, replayed or not
	Loads       []Load         `json:"loads"`
	Replays     []time.Time    `json:"replays"` // when each pending one was asked for
	Skips       []*ledger.Halt `json:"skips"`
	Errors      []string       `json:"errors"`
}

// Lag is how far the position is behind the server.
type Lag struct {
	Bytes int64 `json:"bytes"` // of WAL, that of other tables included
	// MaxSeconds bounds the age of the oldest unpublished commit, which only the running instance knows.
	MaxSeconds float64 `json:"max_seconds"`
}

// Slot is the replication slot.
type Slot struct {
	State         string `json:"state"` // active, inactive, invalidated or missing
	RetainedBytes int64  `json:"retained_bytes"`
}

// Observer reads one pipeline's state, and keeps its connections from one Observe to the next.
type Observer struct {
	servers preflight.Servers
	rules   []*mapping.Rule
}

// NewObserver connects to nothing yet. The project's mappings need not be sound.
func NewObserver(p *project.Project) *Observer {
	o := &Observer{servers: preflight.Servers{Project: p}}
	if program, _ := mapping.Check(preflight.Input(p)); program != nil {
		o.rules = program.Rules
	}
	return o
}

// Close ends the connections.
func (o *Observer) Close() {
	o.servers.Close()
}

// Observe always gives a report. The error, which is in the report too, says what is missing from it.
func (o *Observer) Observe(ctx context.Context) (*Report, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	r := &Report{
		Pipeline: o.servers.Project.Settings.Name, Time: time.Now().UTC(),
		Rules: []Rule{}, Loads: []Load{}, Replays: []time.Time{}, Skips: []*ledger.Halt{}, Errors: []string{},
	}
	var beside sync.WaitGroup
	var slot capture.Slot
	var running bool
	var postgres error
	beside.Go(func() { slot, running, postgres = o.askPostgres(ctx) })
	kafka := o.askKafka(ctx, r)
	beside.Wait()
	if postgres == nil {
		r.addSlot(slot)
	}
	switch {
	case r.Halt != nil:
		r.State = Halted
	case running:
		r.State = Running
	case postgres != nil || kafka != nil && !slot.Exists:
		r.State = Unknown
	case slot.Exists || r.Position != 0:
		r.State = Stopped
	default:
		r.State = NotStarted
	}
	for _, err := range []error{postgres, kafka} {
		if err != nil {
			r.Errors = append(r.Errors, err.Error())
		}
	}
	return r, errors.Join(postgres, kafka)
}

func (o *Observer) askPostgres(ctx context.Context) (slot capture.Slot, running bool, err error) {
	s := &o.servers
	if s.Source == nil {
		if s.Source, err = preflight.ConnectSource(ctx, s.Project); err != nil {
			return slot, false, err
		}
	}
	if slot, err = s.Source.Slot(ctx); err == nil {
		running, err = s.Source.Locked(ctx)
	}
	return slot, running, err
}

func (o *Observer) askKafka(ctx context.Context, r *Report) (err error) {
	s := &o.servers
	if s.Cluster == nil {
		if s.Cluster, err = publish.Connect(ctx, s.Project); err != nil {
			return err
		}
	}
	if err := s.Refresh(ctx); err != nil {
		return err
	}
	return r.addStored(s.Stored, s.Book, o.rules)
}

func (r *Report) addSlot(slot capture.Slot) {
	r.Slot = &Slot{State: "inactive", RetainedBytes: slot.Retained}
	switch {
	case !slot.Exists:
		r.Slot.State = "missing"
	case slot.Lost:
		r.Slot.State = "invalidated"
	case slot.Active:
		r.Slot.State = "active"
	}
	if !slot.Exists || r.Position == 0 {
		return
	}
	r.Lag = &Lag{}
	if slot.Head > r.Position {
		r.Lag = &Lag{Bytes: int64(slot.Head - r.Position), MaxSeconds: max(0, r.Time.Sub(r.LastCommit)).Round(time.Millisecond).Seconds()}
	}
}
