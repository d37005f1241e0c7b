package ledger

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"walmap/capture"
	"walmap/capture/change"
	"walmap/internal/publish"
)

// NewLoad gives a load of all of a table's rows for all of its rules.
func NewLoad(table change.TableName) *Load {
	return &Load{ID: newID(), Table: table, Requested: time.Now().UTC()}
}

// Key gives the load's key in the ledger.
func (l *Load) Key() string {
	return LoadPrefix + l.ID
}

// EventsID tells the load's events from those of every other, and from its own before a restart.
func (l *Load) EventsID() string {
	if l.Progress.Restarts == 0 {
		return l.ID
	}
	return fmt.Sprint(l.ID, ".", l.Progress.Restarts)
}

// Notes gives the entries that store the load's progress.
func (l *Load) Notes() publish.Notes {
	notes := publish.Notes{l.Key(): l}
	for number, page := range l.Progress.Pages {
		if notes[l.pageKey(number)] = nil; page != nil {
			notes[l.pageKey(number)] = page
		}
	}
	return notes
}

// Erasure gives the notes that delete the load.
func (l *Load) Erasure() publish.Notes {
	notes := publish.Notes{l.Key(): nil}
	for number := range l.Progress.Sealed {
		notes[l.pageKey(number+1)] = nil
	}
	return notes
}

func (l *Load) pageKey(number int) string {
	return fmt.Sprint(MovedPrefix, l.ID, "/", number)
}

func (l *Load) readPages(entries publish.Ledger, problems *[]error) {
	if l.Progress.Sealed == 0 {
		return
	}
	l.Progress.Pages = map[int][][]string{}
	for name, page := range read[[][]string](entries, MovedPrefix+l.ID+"/", problems) {
		number, err := strconv.Atoi(name)
		l.Progress.Pages[number], *problems = page, append(*problems, err)
	}
}

// NewReplay gives a request for a replay.
func NewReplay() *Replay {
	return &Replay{ID: newID(), Requested: time.Now().UTC()}
}

// Key gives the request's key in the ledger.
func (r *Replay) Key() string {
	return ReplayPrefix + r.ID
}

// newID is short, so that the id of a loaded row's event hashes in one block.
func newID() string {
	return strings.ToLower(rand.Text()[:12])
}

// FactsNotes gives the entries that turn the previous facts, which may be nil, into these.
func FactsNotes(previous, now *capture.Facts) publish.Notes {
	changed := slices.Collect(maps.Keys(now.Tables))
	if previous != nil {
		changed = slices.AppendSeq(changed, maps.Keys(previous.Tables))
	}
	return TableNotes(now, changed)
}

// TableNotes gives the entries for the server and for some of the tables, deleting those that the facts lack.
func TableNotes(facts *capture.Facts, tables []change.TableName) publish.Notes {
	notes := publish.Notes{ServerKey: facts.Server}
	for _, name := range tables {
		notes[TablePrefix+name.String()] = nil
		if table := facts.Tables[name]; table != nil {
			notes[TablePrefix+name.String()] = table
		}
	}
	return notes
}

// CopyKey gives the key of a table's Copy.
func CopyKey(table change.TableName) string {
	return CopyPrefix + table.String()
}

// Clear gives the notes that delete what belongs to an epoch. Dead letters outlast it, and so do their replays.
func Clear(entries publish.Ledger) publish.Notes {
	notes := publish.Notes{}
	for key := range entries {
		if !strings.HasPrefix(key, ReplayPrefix) {
			notes[key] = nil
		}
	}
	return notes
}
