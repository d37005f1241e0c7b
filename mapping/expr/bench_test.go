package expr

import (
	"maps"
	"slices"
	"testing"
)

var operatorExamples = map[string]string{
	"text":        `row.name`,
	"integer":     `row.cents`,
	"instant":     `row.at`,
	"condition":   `row.status == "P" && old.status != "P"`,
	"hundredths":  `row.cents / 100`,
	"thirds":      `row.cents / 3`,
	"product":     `round(row.price * row.id * 1.19, 2)`,
	"concatenate": `row.status + "-" + string(row.id)`,
	"in":          `row.status in ["N", "P", "S"]`,
	"member":      `row.doc.who.name`,
}

func benchmark(b *testing.B, examples map[string]string) {
	f := manualFixture(b)
	for _, name := range slices.Sorted(maps.Keys(examples)) {
		e := mustCompile(b, examples[name], f.scope())
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				f.env.Reset()
				if _, err := e.Eval(&f.env); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkOperator(b *testing.B) { benchmark(b, operatorExamples) }

func BenchmarkFunction(b *testing.B) { benchmark(b, functionExamples(b)) }

func TestARowCostsNoAllocation(t *testing.T) {
	f := manualFixture(t)
	examples := functionExamples(t)
	maps.Copy(examples, operatorExamples)
	for _, name := range []string{"thirds", "hmac", "fromJSON"} { // a long decimal, and two that lean on a sync.Pool
		delete(examples, name)
	}
	for _, source := range examples {
		e := mustCompile(t, source, f.scope())
		if n := testing.AllocsPerRun(100, func() { f.env.Reset(); _, _ = e.Eval(&f.env) }); n > 0 {
			t.Errorf("%s allocates %v times", source, n)
		}
	}
}
