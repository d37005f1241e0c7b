package publish

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// keysAtOnce take 24 MiB.
const keysAtOnce = 1 << 20

// offsetSet has a bit for each offset.
type offsetSet map[int64]uint64

func (s offsetSet) add(offset int64)      { s[offset/64] |= 1 << (offset % 64) }
func (s offsetSet) has(offset int64) bool { return s[offset/64]&(1<<(offset%64)) != 0 }

// currentOffsets finds the records of one partition that compaction would keep, without the tombstones. If there are
// more keys than the limit, it reads the partition once for each share of them.
func currentOffsets(read func(func(*kgo.Record) error) error, limit int) (offsetSet, error) {
	current := offsetSet{}
	s := &keyShare{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, width: math.MaxUint64, limit: limit}
	for {
		if err := read(s.note); err != nil {
			return nil, err
		}
		s.compact()
		for _, seen := range s.seen {
			current.add(seen.offset)
		}
		if s.first+s.width == math.MaxUint64 {
			return current, nil
		}
		s.first, s.seen = s.first+s.width+1, s.seen[:0]
	}
}

// keyShare follows the keys whose digests begin with a number from first to first+width.
type keyShare struct {
	seeds        [2]maphash.Seed
	first, width uint64
	limit        int
	seen         []sighting
}

type sighting struct {
	digest [2]uint64
	offset int64 // its complement for a tombstone
}

func (s *keyShare) holds(digest [2]uint64) bool {
	return digest[0]-s.first <= s.width
}

func (s *keyShare) note(record *kgo.Record) error {
	seen := sighting{[2]uint64{maphash.Bytes(s.seeds[0], record.Key), maphash.Bytes(s.seeds[1], record.Key)}, record.Offset}
	if record.Value == nil {
		seen.offset = ^record.Offset
	}
	if !s.holds(seen.digest) {
		return nil
	}
	if s.seen == nil {
		s.seen = make([]sighting, 0, s.limit) // growing it would take twice as much
	}
	if s.seen = append(s.seen, seen); len(s.seen) == s.limit {
		s.makeRoom()
	}
	return nil
}

// makeRoom leaves the upper half of the share to a later reading, unless many sightings are out of date.
func (s *keyShare) makeRoom() {
	for s.compact(); len(s.seen) > s.limit/4*3; {
		s.width /= 2
		s.seen = slices.DeleteFunc(s.seen, func(seen sighting) bool { return !s.holds(seen.digest) })
	}
}

// compact keeps each key's last sighting, unless that is a tombstone.
func (s *keyShare) compact() {
	slices.SortFunc(s.seen, func(a, b sighting) int {
		return cmp.Or(slices.Compare(a.digest[:], b.digest[:]), cmp.Compare(max(b.offset, ^b.offset), max(a.offset, ^a.offset)))
	})
	s.seen = slices.CompactFunc(s.seen, func(a, b sighting) bool { return a.digest == b.digest })
	s.seen = slices.DeleteFunc(s.seen, func(seen sighting) bool { return seen.offset < 0 })
}
