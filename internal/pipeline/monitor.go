package pipeline

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"walmap/capture/change"
	"walmap/internal/publish"
	"walmap/mapping"
)

// Phase is what a pipeline is doing.
type Phase string

// The phases.
const (
	Starting    Phase = "starting"
	Standby     Phase = "standby"
	Loading     Phase = "loading" // the first load, before the stream
	Streaming   Phase = "streaming"
	Interrupted Phase = "interrupted" // waiting out an outage
)

// lagResolution bounds how many commit times are kept for a backlog.
const lagResolution = 100 * time.Millisecond

// Health is a pipeline's state at one moment. Its counts are since the process began.
type Health struct {
	Phase         Phase
	Problem       error         // why it is Interrupted
	Lag           time.Duration // the age of the oldest unpublished commit; while disconnected, at least that long
	RetainedBytes int64         // of WAL, held by the slot
	Events        map[Route]uint64
	DeadLetters   uint64
	Commits       uint64 // Kafka transactions
	Restarts      uint64
	Work          Work
}

// Route is a rule and its topic.
type Route struct {
	Table, Rule, Topic string
}

// Work is a long read that is under way. Its Label is empty if there is none.
type Work struct {
	Label          string
	Done, Estimate int64 // the estimate may be 0 or too low
}

// monitor gathers Health from the pipeline's goroutines.
type monitor struct {
	rows      atomic.Int64
	retained  atomic.Int64
	backlog   atomic.Bool  // the server has more to send
	awaySince atomic.Int64 // in Unix nanoseconds, when the mapping last turned from waiting for the stream; 0 while it waits

	mutex       sync.Mutex
	health      Health
	routes      map[string]Route
	unpublished []change.Transaction // samples, oldest first
	lastRead    change.Transaction
	blindSince  time.Time // from when on commits may have happened unseen; zero while streaming or standing by
}

func newMonitor() *monitor {
	return &monitor{health: Health{Phase: Starting, Events: map[Route]uint64{}}, routes: map[string]Route{}, blindSince: time.Now()}
}

// Health may be called from any goroutine.
func (p *Pipeline) Health() Health {
	m := p.monitor
	m.mutex.Lock()
	defer m.mutex.Unlock()
	h := m.health
	h.Events, h.RetainedBytes, h.Work.Done = maps.Clone(h.Events), m.retained.Load(), m.rows.Load()
	oldest := m.blindSince
	if len(m.unpublished) > 0 {
		oldest = m.unpublished[0].Time
	} else if oldest.IsZero() && m.backlog.Load() {
		oldest = m.lastRead.Time
	} else if away := m.awaySince.Load(); oldest.IsZero() && away != 0 {
		oldest = time.Unix(0, away)
	}
	if !oldest.IsZero() {
		h.Lag = max(0, time.Since(oldest))
	}
	return h
}

func (m *monitor) update(change func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	change()
}

func (m *monitor) plan(program *mapping.Program) {
	m.update(func() {
		for _, rule := range program.Rules {
			route := Route{rule.Table.Name.String(), rule.Name, rule.Topic}
			m.routes[rule.ID()] = route
			m.health.Events[route] += 0
		}
	})
}

func (m *monitor) enter(phase Phase) {
	m.update(func() {
		m.health.Phase, m.health.Problem = phase, nil
		if phase == Streaming || phase == Standby {
			m.blindSince, m.unpublished = time.Time{}, nil
			m.backlog.Store(false)
		} else if m.blindSince.IsZero() {
			m.blindSince = time.Now()
		}
	})
}

func (m *monitor) interrupt(problem error) {
	m.enter(Interrupted)
	m.update(func() {
		m.health.Problem = problem
		m.health.Restarts++
	})
}

// beginWork announces a long read, and gives the function that ends it.
func (m *monitor) beginWork(label string, done, estimate int64) func() {
	m.rows.Store(done)
	m.update(func() { m.health.Work = Work{Label: label, Estimate: estimate} })
	return func() { m.update(func() { m.health.Work = Work{} }) }
}

// turnAway notes that commits may go unseen from now on, as they do while the mapping waits for a broker that hangs.
func (m *monitor) turnAway() {
	m.awaySince.CompareAndSwap(0, time.Now().UnixNano())
}

func (m *monitor) turnBack() {
	m.awaySince.Store(0)
}

// read notes a transaction that has changes to publish.
func (m *monitor) read(tx change.Transaction) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.lastRead = tx
	if n := len(m.unpublished); n == 0 || tx.Time.Sub(m.unpublished[n-1].Time) >= lagResolution {
		m.unpublished = append(m.unpublished, tx)
	}
}

func (m *monitor) commit(c publish.Committed) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for id, count := range c.Events {
		m.health.Events[m.routes[id]] += count
	}
	m.health.DeadLetters += c.DeadLetters
	m.health.Commits++
	published := func(tx change.Transaction) bool { return tx.CommitLSN < c.Position.LSN }
	if m.unpublished = slices.DeleteFunc(m.unpublished, published); len(m.unpublished) == 0 && m.lastRead.CommitLSN != 0 && !published(m.lastRead) {
		m.unpublished = append(m.unpublished, m.lastRead)
	}
}
