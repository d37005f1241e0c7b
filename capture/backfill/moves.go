package backfill

import (
	"maps"
	"slices"
)

const (
	pageBytes = 32 << 10
	// mostMovedBytes bounds their memory, at about half a million keys.
	mostMovedBytes = 48 << 20
)

// moves holds the new keys of rows that the walk may pass by, in pages that are small enough to store.
type moves struct {
	pageOf    map[key]int
	pages     map[int]map[key]bool // the one after sealed is open
	sealed    int
	openBytes int
	bytes     int
	changed   map[int]bool // since they were last stored
}

func newMoves(progress Progress) *moves {
	m := &moves{pageOf: map[key]int{}, pages: map[int]map[key]bool{}, sealed: progress.Sealed, changed: map[int]bool{}}
	for number, page := range progress.Pages {
		for _, values := range page {
			m.put(joinKey(values), number)
		}
	}
	for _, values := range progress.Moved {
		m.put(joinKey(values), m.open())
	}
	clear(m.changed)
	return m
}

func (m *moves) open() int { return m.sealed + 1 }

func (m *moves) has(k key) bool { return m.pageOf[k] != 0 }

func (m *moves) add(k key) {
	if m.has(k) {
		return
	}
	if m.put(k, m.open()); m.openBytes >= pageBytes {
		m.sealed, m.openBytes = m.open(), 0
	}
}

func (m *moves) put(k key, number int) {
	if m.pages[number] == nil {
		m.pages[number] = map[key]bool{}
	}
	m.pageOf[k], m.pages[number][k] = number, true
	m.count(k, number, 1)
}

func (m *moves) remove(k key) {
	number := m.pageOf[k]
	if number == 0 {
		return
	}
	delete(m.pageOf, k)
	if delete(m.pages[number], k); len(m.pages[number]) == 0 {
		delete(m.pages, number)
	}
	m.count(k, number, -1)
}

func (m *moves) count(k key, number, sign int) {
	m.changed[number] = true
	if m.bytes += sign * (len(k) + entryOverhead); number == m.open() {
		m.openBytes += sign * (len(k) + 1)
	}
}

func (m *moves) clear() {
	for k := range m.pageOf {
		m.remove(k)
	}
}

func (m *moves) page(number int) (keys [][]string) {
	for _, k := range slices.Sorted(maps.Keys(m.pages[number])) {
		keys = append(keys, k.values())
	}
	return keys
}

// oldest gives the keys to look for next.
func (m *moves) oldest() [][]string {
	if len(m.pages) == 0 {
		return nil
	}
	return m.page(slices.Min(slices.Collect(maps.Keys(m.pages))))
}

// save gives a progress the open page, and the sealed ones that have changed.
func (m *moves) save(p *Progress) {
	p.Moved, p.Sealed, p.Pages = m.page(m.open()), m.sealed, nil
	if delete(m.changed, m.open()); len(m.changed) > 0 {
		p.Pages = map[int][][]string{}
	}
	for number := range m.changed {
		p.Pages[number] = m.page(number)
	}
	clear(m.changed)
}
