package nemesis

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// event is a Kafka record as a consumer sees it.
type event struct {
	key, id, sequence string
	value             string // plain JSON; empty for a tombstone
	partition         int32
	offset            int64
	load              string // the ce_time of a snapshot event
	version           int
}

// change is a committed row change, as the database's own journal has it.
type change struct {
	key, value string
	xid        int64
}

// history is what happened in one run. Events are by partition and then offset.
type history struct {
	journal     []change
	committed   []event // one for each change, as a read_committed consumer sees them
	uncommitted []event // the same topic, with aborted transactions
	loaded      []event // one partition with every change, and the events of each load
	loads       int     // that were asked for
	untouched   []string
	documents   []event
	query       map[string]string // what documents stands for

	writerErrors    []error // but for those that a fault of PostgreSQL explains
	confirmed, end  uint64  // the slot's position once idle, and the log's when the writers stopped
	halts, gapsMade int
}

var checkers = map[string]func(*history) error{
	"nothing lost, nothing twice": checkExactlyOnce,
	"nothing invented":            checkNothingInvented,
	"order":                       checkOrder,
	"transactions stay whole":     checkWholeTransactions,
	"no harm":                     checkNoHarm,
	"no silent gap":               checkNoSilentGap,
	"loads":                       checkLoads,
	"state":                       checkState,
}

func (h *history) changes() map[change]int {
	counts := map[change]int{}
	for _, c := range h.journal {
		counts[change{key: c.key, value: c.value}]++
	}
	return counts
}

func checkExactlyOnce(h *history) error {
	owed, byID := h.changes(), map[string]event{}
	for _, e := range h.committed {
		if _, seen := byID[e.id]; seen {
			return fmt.Errorf("two events have the id %s", e.id)
		}
		byID[e.id] = e
		owed[change{key: e.key, value: e.value}]--
	}
	for c, count := range owed {
		if count != 0 {
			return fmt.Errorf("%v is published %d times too few", c, count)
		}
	}
	for _, e := range h.uncommitted {
		if first := byID[e.id]; first.key != e.key || first.value != e.value {
			return fmt.Errorf("%v was sent again under another id", e)
		}
	}
	return nil
}

func checkNothingInvented(h *history) error {
	known := h.changes()
	for _, e := range slices.Concat(h.committed, h.uncommitted) {
		if known[change{key: e.key, value: e.value}] == 0 {
			return fmt.Errorf("%v was never committed", e)
		}
	}
	return nil
}

func checkOrder(h *history) error {
	want, got := map[string][]string{}, map[string][]string{}
	for _, c := range h.journal {
		want[c.key] = append(want[c.key], c.value)
	}
	for i, e := range h.committed {
		got[e.key] = append(got[e.key], e.value)
		if i > 0 && h.committed[i-1].partition == e.partition && h.committed[i-1].sequence >= e.sequence {
			return fmt.Errorf("ce_sequence does not rise at %v", e)
		}
	}
	for key := range want {
		if !slices.Equal(got[key], want[key]) {
			return fmt.Errorf("key %s has %v, not %v", key, got[key], want[key])
		}
	}
	return nil
}

// checkWholeTransactions relies on a commit's marker taking an offset.
func checkWholeTransactions(h *history) error {
	xids := map[change][]int64{}
	for _, c := range h.journal {
		same := change{key: c.key, value: c.value}
		xids[same] = append(xids[same], c.xid)
	}
	last := map[int64]int64{}
	for _, e := range h.loaded {
		same := change{key: e.key, value: e.value}
		if e.load != "" || len(xids[same]) == 0 {
			continue
		}
		xid := xids[same][0]
		if before, begun := last[xid]; begun && e.offset != before+1 {
			return fmt.Errorf("transaction %d breaks off between offsets %d and %d", xid, before, e.offset)
		}
		xids[same], last[xid] = xids[same][1:], e.offset
	}
	return nil
}

func checkNoHarm(h *history) error {
	if h.confirmed < h.end {
		return fmt.Errorf("the idle slot holds %d bytes of WAL that it has no need of", h.end-h.confirmed)
	}
	return errors.Join(h.writerErrors...)
}

func checkNoSilentGap(h *history) error {
	if h.halts != h.gapsMade {
		return fmt.Errorf("%d gaps were made, and walmap halted %d times", h.gapsMade, h.halts)
	}
	return nil
}

func checkLoads(h *history) error {
	newest, rows := map[string]int{}, map[string]map[string]bool{}
	for _, e := range h.loaded {
		if e.load != "" {
			if rows[e.load] == nil {
				rows[e.load] = map[string]bool{}
			}
			if rows[e.load][e.key] {
				return fmt.Errorf("the load of %s has row %s twice", e.load, e.key)
			}
			if rows[e.load][e.key] = true; e.version < newest[e.key] {
				return fmt.Errorf("the load of %s takes row %s back in time", e.load, e.key)
			}
		}
		newest[e.key] = e.version
	}
	for load, has := range rows {
		if i := slices.IndexFunc(h.untouched, func(key string) bool { return !has[key] }); i >= 0 {
			return fmt.Errorf("the load of %s misses row %s", load, h.untouched[i])
		}
	}
	if len(rows) != h.loads {
		return fmt.Errorf("%d loads ran, not %d", len(rows), h.loads)
	}
	return nil
}

func checkState(h *history) error {
	latest := map[string]string{}
	for _, e := range h.documents {
		if latest[e.key] == e.value && e.load == "" && e.value != "" {
			return fmt.Errorf("%v repeats the value before it", e)
		}
		latest[e.key] = e.value
	}
	maps.DeleteFunc(latest, func(_, value string) bool { return value == "" })
	for _, key := range slices.Concat(slices.Collect(maps.Keys(latest)), slices.Collect(maps.Keys(h.query))) {
		if latest[key] != h.query[key] {
			return fmt.Errorf("key %s is %q, and the query gives %q", key, latest[key], h.query[key])
		}
	}
	return nil
}
