package parts_test

import (
	"bytes"
	"slices"
	"testing"

	"walmap/internal/parts"
)

type record struct{ key, value []byte }

func split(t *testing.T, value []byte, had int) (records []record) {
	t.Helper()
	err := new(parts.Splitter).Write(func(key, value []byte) error {
		records = append(records, record{bytes.Clone(key), bytes.Clone(value)})
		return nil
	}, []byte("key"), value, had)
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func join(t *testing.T, records []record) (values [][]byte) {
	t.Helper()
	var joiner parts.Joiner
	for _, r := range records {
		whole, complete, err := joiner.Add(r.key, r.value)
		if err != nil || string(parts.Key(r.key)) != "key" {
			t.Fatalf("%q: %v", r.key, err)
		}
		if complete {
			values = append(values, bytes.Clone(whole))
		}
	}
	return values
}

func TestValuesOfAnySizeComeBack(t *testing.T) {
	const part = 480 << 10
	for _, size := range []int{0, 1, part - 1, part, part + 1, 3 * part} {
		value := bytes.Repeat([]byte("abcdefg"), size/7+1)[:size]
		records := split(t, value, 5)
		if got := join(t, records); len(records) != 5 || len(got) != 1 || got[0] == nil || !bytes.Equal(got[0], value) {
			t.Errorf("%d bytes came back as %d values from %d records", size, len(got), len(records))
		}
	}
	if got := join(t, split(t, nil, 3)); len(got) != 1 || got[0] != nil {
		t.Errorf("a deletion came back as %v", got)
	}
}

func TestPartsOfDifferentVersionsAreNeverJoined(t *testing.T) {
	last := bytes.Repeat([]byte("c"), 1<<20)
	a, b, c := split(t, bytes.Repeat([]byte("a"), 1<<20), 0), split(t, bytes.Repeat([]byte("b"), 1<<20), 0), split(t, last, 0)
	if got := join(t, slices.Concat(a[:1], b[1:], a[2:], c)); len(got) != 1 || !bytes.Equal(got[0], last) {
		t.Errorf("got %d values, want only the last", len(got))
	}
}
