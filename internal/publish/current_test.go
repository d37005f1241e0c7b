package publish

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestCurrentOffsetsAreThoseThatCompactionKeeps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var records []*kgo.Record
		last, keys := map[string]*kgo.Record{}, 1+random.IntN(500)
		for i := range random.Int64N(1000) {
			record := &kgo.Record{Offset: 3 * i, Key: []byte(strconv.Itoa(random.IntN(keys)))}
			if random.IntN(3) > 0 {
				record.Value = []byte{}
			}
			records, last[string(record.Key)] = append(records, record), record
		}
		want := offsetSet{}
		for _, record := range last {
			if record.Value != nil {
				want.add(record.Offset)
			}
		}
		limit := 8 << random.IntN(8)

		got, err := currentOffsets(func(visit func(*kgo.Record) error) (err error) {
			for i := 0; i < len(records) && err == nil; i++ {
				err = visit(records[i])
			}
			return err
		}, limit)

		if err != nil || !maps.Equal(got, want) {
			t.Fatalf("%d records of %d keys, %d at once: got %v, %v; want %v", len(records), keys, limit, got, err, want)
		}
	}
}
