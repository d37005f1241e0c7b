package state_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"walmap/capture/change"
	"walmap/internal/state"
)

func TestBothSidesOfRandomTransactionsReadLikeMaps(t *testing.T) {
	for seed, limit := range []int{20_000, 300_000} {
		dice := rand.New(rand.NewPCG(uint64(seed), 0))
		r, model := open(t, t.TempDir(), epoch, limit), map[string]string{}
		var marks []state.Mark
		for round := range 120 {
			before := maps.Clone(model)
			must(t, r.Begin())
			for range dice.IntN(1 + dice.IntN(150)) {
				key := fmt.Sprintf("%03d", dice.IntN(100+round*5))
				if dice.IntN(3) == 0 {
					r.remove(key)
					delete(model, key)
					continue
				}
				owner, note := fmt.Sprint("owner", dice.IntN(4)), strings.Repeat("x", dice.IntN(1+dice.IntN(3000)))
				r.put(key, owner, note)
				model[key] = owner + " " + note
			}
			for _, prefix := range []string{"", fmt.Sprintf("%02d", dice.IntN(20)), fmt.Sprintf("%03d", dice.IntN(20))} {
				r.agrees(state.Before, prefix, before)
				r.agrees(state.After, prefix, model)
			}
			for range 40 {
				key := fmt.Sprintf("%03d", dice.IntN(100+round*5))
				same(t, r.visit(state.Before, key), before[key])
				same(t, r.visit(state.After, key), model[key])
			}
			r.End()
			if marks = append(marks, r.Seal()); dice.IntN(3) == 0 {
				marks = marks[dice.IntN(len(marks)):]
				r.Committed(marks[0], []byte("some"))
			}
		}
	}
}

func (r *rig) visit(side state.Side, key string) (text string) {
	r.t.Helper()
	must(r.t, r.table.Visit(side, []byte(key), func(_ []byte, row change.Row) error {
		text += fmt.Sprintf("%s %s", row[0].Text, row[1].Text)
		return nil
	}))
	return text
}

func (r *rig) agrees(side state.Side, prefix string, model map[string]string) {
	r.t.Helper()
	var owned []string
	want := map[string]string{}
	for key, row := range model {
		if strings.HasPrefix(key, prefix) {
			want[key] = row
		}
		if strings.HasPrefix(row, "owner1 ") {
			owned = append(owned, key)
		}
	}
	slices.Sort(owned)
	rows, err := r.rows(side, prefix)
	must(r.t, err)
	if !maps.Equal(rows, want) || !slices.Equal(r.owned(side, "owner1"), owned) {
		r.t.Fatalf("side %v, prefix %q: got keys %v, want %v", side, prefix, slices.Sorted(maps.Keys(rows)), slices.Sorted(maps.Keys(want)))
	}
}

func TestScratchIsASortedMapOfAnySize(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 0))
	scratch := state.NewScratch(t.TempDir(), 200_000)
	for _, writes := range []int{3, 20_000, 0, 100, 5} {
		model := map[string]string{}
		for range writes {
			key, value := fmt.Sprint("k", dice.IntN(8000)), []byte(strings.Repeat("v", dice.IntN(30)))
			if model[key] = string(value); dice.IntN(4) == 0 {
				value = nil
				delete(model, key)
			}
			must(t, scratch.Put([]byte(key), value))
		}
		var keys []string
		must(t, scratch.Scan([]byte("k"), func(key, value []byte) error {
			got, err := scratch.Get(key)
			if keys = append(keys, string(key)); got == nil || string(got) != string(value) || string(got) != model[string(key)] {
				t.Errorf("%s holds %q and %q, want %q", key, value, got, model[string(key)])
			}
			return err
		}))
		same(t, slices.Equal(keys, slices.Sorted(maps.Keys(model))), true)
		must(t, scratch.Clear())
	}
}
