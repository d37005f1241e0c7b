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

// standing says whether a load has published a row that has changed its key. Its values are part of the stored format.
type standing string

const (
	owed     standing = ""
	sent     standing = "sent"
	unplaced standing = "from" // that depends on where its origin lies, and only the server knows the order of keys
)

// move is what is known of a row under its new key.
type move struct {
	standing standing
	origin   key    // if it is unplaced
	xid      uint32 // of the change; not stored
	sum      uint64 // of the row's values, or 0 if they cannot tell it from another at its key; not stored
}

// moves holds the rows whose keys have changed during the walk, in pages that are small enough to store.
type moves struct {
	width     int // of a key
	pageOf    map[key]int
	pages     map[int]map[key]move // the one after sealed is open
	sealed    int
	openBytes int
	bytes     int
	changed   map[int]bool // since they were last stored
}

func newMoves(width int, progress Progress) *moves {
	m := &moves{width: width, pageOf: map[key]int{}, pages: map[int]map[key]move{}, sealed: progress.Sealed, changed: map[int]bool{}}
	for number, page := range progress.Pages {
		m.readPage(number, page)
	}
	m.readPage(m.open(), progress.Moved)
	clear(m.changed)
	return m
}

// readPage takes entries that hold a key, and then, unless it is owed, its standing and any origin.
func (m *moves) readPage(number int, page [][]string) {
	for _, values := range page {
		var v move
		if len(values) > m.width {
			values, v = values[:m.width], move{standing: standing(values[m.width]), origin: joinKey(values[m.width+1:])}
		}
		m.put(joinKey(values), v, number)
	}
}

func (m *moves) page(number int) (page [][]string) {
	for _, k := range slices.Sorted(maps.Keys(m.pages[number])) {
		switch v := m.pages[number][k]; v.standing {
		case owed:
			page = append(page, k.values())
		case sent:
			page = append(page, append(k.values(), string(sent)))
		case unplaced:
			page = append(page, slices.Concat(k.values(), []string{string(unplaced)}, v.origin.values()))
		}
	}
	return page
}

func (m *moves) open() int { return m.sealed + 1 }

func (m *moves) get(k key) (move, bool) {
	v, ok := m.pages[m.pageOf[k]][k]
	return v, ok
}

func (m *moves) set(k key, v move) {
	number := m.pageOf[k]
	if m.remove(k); number == 0 || v.standing == unplaced { // a sealed page must not grow
		number = m.open()
	}
	if m.put(k, v, number); m.openBytes >= pageBytes {
		m.sealed, m.openBytes = m.open(), 0
	}
}

func (m *moves) put(k key, v move, number int) {
	if m.pages[number] == nil {
		m.pages[number] = map[key]move{}
	}
	m.pageOf[k], m.pages[number][k] = number, v
	m.count(len(k)+len(v.origin), number, 1)
}

func (m *moves) remove(k key) {
	number := m.pageOf[k]
	if number == 0 {
		return
	}
	m.count(len(k)+len(m.pages[number][k].origin), number, -1)
	delete(m.pageOf, k)
	if delete(m.pages[number], k); len(m.pages[number]) == 0 {
		delete(m.pages, number)
	}
}

func (m *moves) count(size, number, sign int) {
	m.changed[number] = true
	if m.bytes += sign * (size + entryOverhead); number == m.open() {
		m.openBytes += sign * (size + 1)
	}
}

func (m *moves) clear() {
	for k := range m.pageOf {
		m.remove(k)
	}
}

// all gives the keys that have a standing.
func (m *moves) all(wanted standing) (keys []key) {
	for _, page := range m.pages {
		for k, v := range page {
			if v.standing == wanted {
				keys = append(keys, k)
			}
		}
	}
	return keys
}

// oldest gives the keys to look for next.
func (m *moves) oldest() [][]string {
	for _, number := range slices.Sorted(maps.Keys(m.pages)) {
		if keys := slices.DeleteFunc(m.page(number), func(values []string) bool { return len(values) > m.width }); len(keys) > 0 {
			return keys
		}
	}
	return nil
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
