package encode_test

import (
	"fmt"
	"math/big"
	"slices"
	"testing"

	decoding "github.com/twmb/avro"
	"pgregory.net/rapid"

	"walmap/mapping/value"
)

func TestADecimalComesBackEqualExactlyIfItFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		precision := rapid.IntRange(1, 45).Draw(t, "precision")
		scale := rapid.IntRange(0, precision).Draw(t, "scale")
		schema := decimal(precision, scale)
		if rapid.Bool().Draw(t, "fixed") {
			schema = fmt.Sprintf(`{"type": "fixed", "name": "F", "size": %d, "logicalType": "decimal", "precision": %d, "scale": %d}`,
				precision/2+1, precision, scale)
		}
		text := rapid.StringMatching(`-?[0-9]{1,25}(\.[0-9]{1,8}0{0,20})?`).Draw(t, "number")
		want, _ := new(big.Rat).SetString(text)
		power := func(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
		unscaled := new(big.Rat).Mul(want, new(big.Rat).SetInt(power(scale)))
		fits := unscaled.IsInt() && unscaled.Num().CmpAbs(power(precision)) < 0
		encoder, _ := compile(t, aDecimal, schema)

		encoded, err := encoder(nil, read(t, text, aDecimal), nil)

		if (err == nil) != fits {
			t.Fatalf("fits is %v, but the error is %v", fits, err)
		}
		if got := new(big.Rat); fits {
			if rest, err := decoding.MustParse(schema).Decode(encoded, got); err != nil || len(rest) > 0 || got.Cmp(want) != 0 {
				t.Fatalf("got %s, %v", got.FloatString(scale), err)
			}
		}
	})
}

func TestListsOfAnyLengthComeBackEqual(t *testing.T) {
	schema := arrayOf(arrayOf(`"long"`))
	encoder, _ := compile(t, value.ListType(value.ListType(anInt)), schema)
	rapid.Check(t, func(t *rapid.T) {
		var want, got [][]int64
		var lists []value.Value
		for _, length := range rapid.SliceOfN(rapid.IntRange(0, 200), 0, 4).Draw(t, "lengths") {
			numbers := rapid.SliceOfN(rapid.Int64(), length, length).Draw(t, "numbers")
			var list []value.Value
			for _, n := range numbers {
				list = append(list, value.OfInt(n))
			}
			want, lists = append(want, numbers), append(lists, value.OfList(list))
		}

		encoded, err := encoder(nil, value.OfList(lists), nil)
		if err != nil {
			t.Fatal(err)
		}

		rest, err := decoding.MustParse(schema).Decode(encoded, &got)
		if err != nil || len(rest) > 0 || !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}
