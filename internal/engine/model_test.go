package engine_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"walmap/capture/change"
	"walmap/internal/engine"
	"walmap/internal/state"
	"walmap/mapping"
)

func TestRandomTransactionsGiveWhatANaiveModelDoes(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, w := newRig(t, shop, modelMappings...), newWorkload(seed)
			compacted, ids := map[string]string{}, map[string]bool{}
			for range 1000 {
				if w.transaction(); len(w.statements) == 0 {
					continue
				}
				r.events = nil
				r.commit(strings.Join(w.statements, ";"))
				if err := checkTransaction(w, r.events, compacted, ids); err != nil {
					t.Fatalf("%v\nbefore: %v\nstatements: %q\nevents: %v", err, w.before, w.statements, r.events)
				}
			}
		})
	}
}

func checkTransaction(w *workload, events []event, compacted map[string]string, ids map[string]bool) error {
	others, written := map[string][]string{}, map[string]bool{}
	for _, e := range events {
		key := e.Topic + " " + e.Key
		switch _, held := compacted[key]; {
		case ids[e.ID]:
			return fmt.Errorf("%s has the id of an earlier event", key)
		case e.Topic == "placed" || e.Topic == "paid":
			others[e.Topic] = append(others[e.Topic], e.Key+" "+e.Value)
		case written[key]:
			return fmt.Errorf("%s is written again after its value", key)
		case e.Value == "-" && !held:
			return fmt.Errorf("%s gets a tombstone, and has no value", key)
		case e.Value == "-":
			delete(compacted, key)
		case e.Value == compacted[key] && e.Topic == "docs" && len(w.placed) == 0 && !w.keyChanged():
			return fmt.Errorf("%s is published again as it was", key)
		default:
			compacted[key], written[key] = e.Value, true
		}
		ids[e.ID] = true
	}
	if want := w.db.stateTopics(); !maps.Equal(compacted, want) {
		return fmt.Errorf("the state topics hold\n%v, want\n%v", compacted, want)
	}
	if want := w.expectedPlaced(); !slices.Equal(others["placed"], want) {
		return fmt.Errorf("placed has %q, want %q", others["placed"], want)
	}
	if got, want := slices.Sorted(slices.Values(others["paid"])), w.expectedPaid(); !slices.Equal(got, want) {
		return fmt.Errorf("paid has %q, want %q", got, want)
	}
	return nil
}

func (w *workload) keyChanged() bool {
	for identity, hdr := range w.db["hdr"] {
		if old := w.before["hdr"][identity]; old != nil && old[0] != hdr[0] {
			return true
		}
	}
	return false
}

func TestSpillsSplitsCrashesAndRebuildsChangeNothing(t *testing.T) {
	for seed, limit := range []int{3000, 8000, 40_000} {
		t.Run(fmt.Sprint(limit, " bytes"), func(t *testing.T) {
			calm, w := newRig(t, shop, modelMappings...), newWorkload(uint64(seed))
			troubled := &troubledRun{Rand: w.Rand, t: t, dir: t.TempDir(), program: calm.program, limit: limit}
			for len(troubled.log) < 120 {
				if w.transaction(); len(w.statements) > 0 {
					troubled.log = append(troubled.log, w.statements)
					calm.commit(strings.Join(w.statements, ";"))
				}
			}
			for troubled.committed.next < len(troubled.log) {
				troubled.runUntilCrash()
			}
			same(t, troubled.events, calm.events)
			if troubled.resumed == 0 {
				t.Error("no split transaction was resumed")
			}
		})
	}
}

var errCrash = errors.New("crash")

// checkpoint is the end of a Kafka transaction.
type checkpoint struct {
	next            int // in the log
	done            engine.Step
	events, records int
	mark            state.Mark
}

// troubledRun publishes a log through a Kafka whose commits lag, and that loses the uncommitted ones in a crash.
type troubledRun struct {
	*rand.Rand
	topics
	t       *testing.T
	dir     string
	program *mapping.Program
	limit   int
	log     [][]string
	resumed int

	store     *state.Store
	committed checkpoint
	pending   []checkpoint
}

func (r *troubledRun) runUntilCrash() {
	r.store = state.New(r.dir, epoch, r.limit)
	e := engine.New(engine.Config{Program: r.program, Epoch: epoch, Output: &r.topics, Store: r.store, ScratchDir: r.dir, MemoryLimit: r.limit})
	r.restore()
	var err error
	done := r.committed.done
	if done != (engine.Step{}) {
		r.resumed++
	}
	for next := r.committed.next; next < len(r.log) && err == nil; next, done = next+1, (engine.Step{}) {
		r.reached = func(step engine.Step) error { return r.offer(next, step) }
		if err = shop.transact(e, change.LSN(101+next), done, r.log[next]); err == nil {
			err = r.offer(next+1, engine.Step{})
		}
	}
	if !errors.Is(err, errCrash) {
		must(r.t, err)
		r.committed = checkpoint{next: len(r.log), events: len(r.events)}
	}
	must(r.t, errors.Join(e.Close(), r.store.Close()))
	r.events, r.changelog, r.pending = r.events[:r.committed.events], r.changelog[:r.committed.records], nil
}

// offer may end a Kafka transaction here, commit earlier ones, and crash.
func (r *troubledRun) offer(next int, done engine.Step) error {
	if r.IntN(2) == 0 {
		r.pending = append(r.pending, checkpoint{next, done, len(r.events), len(r.changelog), r.store.Seal()})
	}
	if len(r.pending) > 0 && r.IntN(8) == 0 {
		last := r.IntN(len(r.pending))
		r.committed, r.pending = r.pending[last], r.pending[last+1:]
		if r.IntN(4) > 0 { // the answer may be lost
			r.store.Committed(r.committed.mark, []byte(strconv.Itoa(r.committed.records)))
		}
	}
	if r.IntN(40) == 0 {
		return errCrash
	}
	return nil
}

// restore brings the folder, or a new one, up to date from a changelog that is compacted.
func (r *troubledRun) restore() {
	if r.IntN(5) == 0 {
		must(r.t, os.RemoveAll(r.dir))
	}
	version, err := r.store.Version()
	must(r.t, err)
	from, _ := strconv.Atoi(string(version))
	last := map[string]int{}
	for offset, record := range r.changelog {
		last[string(record.key)] = offset
	}
	for offset, record := range r.changelog[from:] {
		if last[string(record.key)] == from+offset {
			_, err := r.store.Restore(record.key, record.value)
			must(r.t, err)
		}
	}
	must(r.t, r.store.Restored([]byte(strconv.Itoa(len(r.changelog)))))
}
