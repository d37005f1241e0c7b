package publish

import "time"

const (
	backlogCommitEvery = 100 * time.Millisecond
	idleCommitEvery    = 2 * time.Second
)

// SplitAfter is how long one database transaction is published before it is split. Only tests change it.
var SplitAfter = 30 * time.Second

// edge is where in the stream of changes a run of records ends.
type edge uint8

const (
	betweenTransactions edge = iota
	betweenChanges           // a slow transaction may be split here
	withinChange
)

// Urgency is how soon a batch should be committed.
type Urgency uint8

// The urgencies.
const (
	Backlog Urgency = iota // more is on its way, so the commit may grow
	Prompt                 // as soon as no batch waits, if there are records
	Urgent                 // even if only the position moved
)

// gate decides when the open Kafka transaction commits, and with it what may be confirmed to PostgreSQL.
// It has no socket, clock or goroutine.
type gate struct {
	// committed <= settled. Only committed is ever confirmed.
	committed Mark // what Kafka's checkpoint holds
	settled   Mark // what a commit now would cover

	edge       edge      // where the uncommitted records end
	records    bool      // there are uncommitted records
	moved      bool      // there is something to commit, be it only a position
	urgency    Urgency   // of the last batch, unless an earlier one was Urgent
	openedAt   time.Time // when the first uncommitted record came
	lastCommit time.Time
}

// mustCommitBefore tells whether to commit before a run of records that ends at that edge. Part of a database
// transaction never shares a Kafka transaction with whole ones, so that a halt can abort it alone.
func (g *gate) mustCommitBefore(next edge) bool {
	return next != betweenTransactions && g.edge == betweenTransactions && g.moved
}

// add notes a run of records. The mark counts only if the run does not end within a change.
func (g *gate) add(records bool, end edge, mark Mark, urgency Urgency, now time.Time) {
	if records && !g.records {
		g.records, g.openedAt = true, now
	}
	if end != withinChange {
		g.moved = g.moved || mark.Position != g.settled.Position || mark.Creating != g.settled.Creating
		g.settled = mark
	}
	g.moved = g.moved || records
	g.edge = end
	if g.urgency != Urgent {
		g.urgency = urgency
	}
}

// due gives the time at which to commit unless more comes first; false for not before more has come.
func (g *gate) due(batchWaiting bool) (time.Time, bool) {
	switch {
	case !g.moved || g.edge == withinChange:
		return time.Time{}, false
	case g.edge == betweenChanges:
		return g.openedAt.Add(SplitAfter), g.records
	case g.urgency == Urgent:
		return time.Time{}, true
	case !g.records:
		return g.lastCommit.Add(idleCommitEvery), true
	case g.urgency == Backlog || batchWaiting:
		return g.openedAt.Add(backlogCommitEvery), true
	}
	return time.Time{}, true
}

// commit notes that Kafka has committed all that was added.
func (g *gate) commit(now time.Time) {
	g.committed, g.lastCommit = g.settled, now
	g.records, g.moved, g.urgency = false, false, Backlog
}

// abort forgets all that was added since the last commit.
func (g *gate) abort() {
	*g = gate{committed: g.committed, settled: g.committed, lastCommit: g.lastCommit}
}
