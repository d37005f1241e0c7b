package capture

import (
	"walmap/capture/change"
)

// copyRows turns COPY's output into changes. The server sends each row in a message, and so a Write, of its own.
type copyRows struct {
	relations map[string]*change.Relation
	fields    change.Row // the columns, and then the leaf's OID if there may be several
	change    change.Change
	visit     func(*change.Change) error
	visitErr  error
}

func newCopyRows(selection Selection, relations map[string]*change.Relation, visit func(*change.Change) error) *copyRows {
	count := len(selection.Names())
	c := &copyRows{relations: relations, fields: make(change.Row, count, count+1), visit: visit}
	c.change = change.Change{Op: change.Snapshot, New: c.fields[:count:count]}
	if hasOtherLeaves(selection.Table) {
		c.fields = c.fields[:count+1]
		return c
	}
	for _, r := range relations {
		if r.OID == selection.Table.OID {
			c.change.Relation = r
		}
	}
	return c
}

func (c *copyRows) Write(line []byte) (int, error) {
	if err := parseCopyRow(line, c.fields); err != nil {
		return 0, err
	}
	if count := len(c.change.New); count < len(c.fields) {
		c.change.Relation = c.relations[string(c.fields[count].Text)]
	}
	if c.change.Relation == nil { // a table that was attached after the snapshot
		return 0, ErrRewritten
	}
	c.visitErr = c.visit(&c.change)
	return len(line), c.visitErr
}

// keyCopy keeps a key past the life of its row, in memory that it uses again.
type keyCopy struct {
	text []byte
	ends []int
}

func (k *keyCopy) set(key change.Row) {
	k.text, k.ends = k.text[:0], k.ends[:0]
	for _, value := range key {
		k.text = append(k.text, value.Text...)
		k.ends = append(k.ends, len(k.text))
	}
}

func (k *keyCopy) values() (values []string) {
	start := 0
	for _, end := range k.ends {
		values, start = append(values, string(k.text[start:end])), end
	}
	return values
}
