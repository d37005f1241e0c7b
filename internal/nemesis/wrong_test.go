package nemesis

import (
	"errors"
	"slices"
	"testing"
)

func soundHistory() *history {
	events := []event{
		{key: "a", value: "1", id: "x", sequence: "1", offset: 2, version: 1},
		{key: "a", value: "2", id: "y", sequence: "2", offset: 3, version: 2},
		{key: "b", value: "3", id: "z", sequence: "3", offset: 5, version: 3},
	}
	return &history{
		journal:   []change{{"a", "1", 7}, {"a", "2", 7}, {"b", "3", 8}},
		committed: slices.Clone(events), uncommitted: slices.Concat(events[:1], events),
		loaded: slices.Concat(events, []event{{key: "a", load: "first", version: 2}, {key: "c", load: "first"}}),
		loads:  1, untouched: []string{"c"},
		documents: []event{{key: "a", value: "1"}, {key: "b", value: "3"}, {key: "a"}}, query: map[string]string{"b": "3"},
		confirmed: 9, end: 9,
	}
}

func TestEachCheckerRejectsAStreamThatBreaksItsGuarantee(t *testing.T) {
	wrongs := map[string]map[string]func(*history){
		"nothing lost, nothing twice": {
			"lost":          func(h *history) { h.committed, h.uncommitted = h.committed[:2], nil },
			"doubled":       func(h *history) { h.committed = append(h.committed, event{key: "b", value: "3", id: "w"}) },
			"shared id":     func(h *history) { h.committed[1].id, h.uncommitted = "x", nil },
			"id that moved": func(h *history) { h.uncommitted[0].id = "w" },
		},
		"nothing invented": {"rolled back": func(h *history) { h.uncommitted[0].value = "9" }},
		"order": {
			"swapped":        func(h *history) { h.committed[0].value, h.committed[1].value = "2", "1" },
			"sequence stops": func(h *history) { h.committed[2].sequence = "2" },
		},
		"transactions stay whole": {"split": func(h *history) { h.loaded[1].offset++ }},
		"no harm": {
			"failed write": func(h *history) { h.writerErrors = []error{errors.New("no replica identity")} },
			"held WAL":     func(h *history) { h.confirmed-- },
		},
		"no silent gap": {"silent": func(h *history) { h.gapsMade++ }, "false alarm": func(h *history) { h.halts++ }},
		"loads": {
			"twice":     func(h *history) { h.loaded = append(h.loaded, h.loaded[4]) },
			"missed":    func(h *history) { h.loaded = h.loaded[:4] },
			"older":     func(h *history) { h.loaded[3].version = 1 },
			"forgotten": func(h *history) { h.loads++ },
		},
		"state": {
			"no tombstone": func(h *history) { h.documents = h.documents[:2] },
			"stale":        func(h *history) { h.query["b"] = "4" },
			"repeated":     func(h *history) { h.documents = append(h.documents, h.documents[1]) },
		},
	}
	for guarantee, check := range checkers {
		if err := check(soundHistory()); err != nil || len(wrongs[guarantee]) == 0 {
			t.Errorf("%s: rejects a sound stream (%v), or has no wrong one", guarantee, err)
		}
		for name, spoil := range wrongs[guarantee] {
			h := soundHistory()
			if spoil(h); check(h) == nil {
				t.Errorf("%s: accepts a stream that is wrong: %s", guarantee, name)
			}
		}
	}
}
