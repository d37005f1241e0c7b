package state

import (
	"bytes"

	"github.com/tidwall/btree"
)

const (
	chunkBytes   = 64 << 10
	versionBytes = 96 // what a version costs in the tree, beside its key and value
)

// version is one write.
type version struct {
	key   []byte
	value []byte // nil if deleted
	mark  Mark
	older *version // the last write under an earlier mark, unless that is on disk
}

// asOf gives the last write up to a mark, or nil.
func (v *version) asOf(mark Mark) *version {
	for v != nil && v.mark > mark {
		v = v.older
	}
	return v
}

// overlay holds, in key order, the writes that are not on disk yet.
type overlay struct {
	tree  *btree.BTreeG[version]
	hint  btree.PathHint
	chunk []byte // where keys and values are copied to
	size  int
}

func newOverlay() overlay {
	tree := btree.NewBTreeGOptions(func(a, b version) bool { return bytes.Compare(a.key, b.key) < 0 }, btree.Options{NoLocks: true})
	return overlay{tree: tree}
}

func (o *overlay) put(key, value []byte, mark Mark) {
	written := version{key: o.copy(key), mark: mark}
	if value != nil {
		written.value = o.copy(value)
	}
	o.size += written.size()
	replaced, ok := o.tree.SetHint(written, &o.hint)
	if !ok || replaced.mark == mark && replaced.older == nil {
		return
	}
	written.older = replaced.older
	if replaced.mark != mark {
		written.older = new(replaced)
	}
	o.tree.SetHint(written, &o.hint)
}

func (v *version) size() int {
	return len(v.key) + len(v.value) + versionBytes
}

func (o *overlay) copy(data []byte) []byte {
	if o.chunk == nil || len(data) > cap(o.chunk)-len(o.chunk) {
		o.chunk = make([]byte, 0, max(chunkBytes, len(data)))
	}
	start := len(o.chunk)
	o.chunk = append(o.chunk, data...)
	return o.chunk[start:len(o.chunk):len(o.chunk)]
}

// each visits the last write to each key, in key order.
func (o *overlay) each(visit func(*version) error) (err error) {
	var current version
	o.tree.Scan(func(v version) bool {
		current = v
		err = visit(&current)
		return err == nil
	})
	return err
}

// forget drops the writes up to a mark.
func (o *overlay) forget(mark Mark) {
	rest := newOverlay()
	o.tree.Scan(func(v version) bool {
		if v.mark > mark {
			rest.putLater(&v, mark)
		}
		return true
	})
	*o = rest
}

// putLater copies the writes after a mark, so that they pin no chunk that is mostly forgotten.
func (o *overlay) putLater(v *version, mark Mark) {
	if v.older != nil && v.older.mark > mark {
		o.putLater(v.older, mark)
	}
	o.put(v.key, v.value, v.mark)
}

// clear empties it, and keeps its memory if that is little: most transactions are small.
func (o *overlay) clear() {
	if o.size > chunkBytes {
		*o = newOverlay()
		return
	}
	for o.tree.Len() > 1 {
		o.tree.PopMax()
	}
	if first, ok := o.tree.Min(); ok && first.key != nil { // a tree that is left empty drops its root
		o.tree.Set(version{})
		o.tree.PopMax()
	}
	o.chunk, o.size = o.chunk[:0], 0
}
