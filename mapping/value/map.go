package value

import (
	"slices"
	"strings"
	"unsafe"
)

// Entry is one key of a Map, with its value.
type Entry struct {
	Key   string // borrowed, like the Map
	Value Value
}

// OfMap makes a Map that borrows entries, and sorts them. Of several with one key, the last counts.
func OfMap(entries []Entry) Value {
	slices.Reverse(entries)
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	entries = slices.CompactFunc(entries, func(a, b Entry) bool { return a.Key == b.Key })
	return Value{kind: Map, ptr: unsafe.Pointer(unsafe.SliceData(entries)), num: int64(len(entries))}
}

// Lookup finds a key in a Map.
func (v Value) Lookup(key string) (Value, bool) {
	entries := v.Entries()
	i, found := slices.BinarySearchFunc(entries, key, func(e Entry, key string) int { return strings.Compare(e.Key, key) })
	if !found {
		return Value{}, false
	}
	return entries[i].Value, true
}
