//go:build interop

package schemas_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"walmap/internal/interop"
	"walmap/schemas"
)

// generator makes schemas. Two with the same shape seed differ only where their noise strikes.
type generator struct {
	shape, noise *rand.Rand
	names        int
}

func (g *generator) pick(n int) int {
	choice := g.shape.IntN(1<<20) % n
	if g.noise.IntN(40) == 0 {
		return g.noise.IntN(n)
	}
	return choice
}

func (g *generator) oneOf(choices ...string) string { return choices[g.pick(len(choices))] }

func (g *generator) name() string {
	g.names++
	return strings.ReplaceAll(g.oneOf(`"name":"T#"`, `"name":"T#"`, `"name":"U#","aliases":["T#"]`, `"name":"n.T#"`), "#", fmt.Sprint(g.names))
}

func (g *generator) record(depth int) string {
	name := g.name()
	if depth == 0 {
		name = `"name":"top.Top"`
	}
	var fields []string
	for i := range 1 + g.pick(3) {
		kind, fallback := g.anyType(depth+1), ""
		if strings.HasPrefix(kind, `["null"`) {
			fallback = g.oneOf("", `,"default":null`)
		}
		naming := strings.ReplaceAll(g.oneOf(`"name":"f#"`, `"name":"f#"`, `"name":"g#","aliases":["f#"]`, `"name":"h#","aliases":["f0"]`), "#", fmt.Sprint(i))
		fields = append(fields, `{`+naming+`,"type":`+kind+fallback+`}`)
	}
	return `{"type":"record",` + name + `,"fields":[` + strings.Join(fields, ",") + `]}`
}

func (g *generator) anyType(depth int) string {
	if g.pick(2) == 0 {
		return g.plainType(depth)
	}
	return "[" + g.oneOf(`"null",`, `"null",`, `"boolean",`, `"null","boolean",`, "") + g.plainType(depth) + "]"
}

func (g *generator) plainType(depth int) string {
	switch kind := g.pick(9); {
	case kind == 0:
		return `{"type":"enum",` + g.name() + `,"symbols":` + g.oneOf(`["A"]`, `["A","B"]`, `["C","A"]`) + g.oneOf("", `,"default":"A"`) + `}`
	case kind == 1:
		return `{"type":"fixed",` + g.name() + `,"size":` + g.oneOf("4", "8") + `}`
	case kind == 2 && depth < 3:
		return `{"type":` + g.oneOf(`"array","items":`, `"map","values":`) + g.anyType(depth+1) + `}`
	case kind == 3 && depth < 3:
		return g.record(depth)
	case kind == 4:
		return g.oneOf(`"top.Top"`, decimal(9, 2), decimal(9, 3), logical("int", "date"), logical("long", "timestamp-millis"))
	default:
		return g.oneOf(`"int"`, `"long"`, `"float"`, `"double"`, `"string"`, `"bytes"`)
	}
}

func TestTheCheckerIsNeverMoreLenientThanApacheAvro(t *testing.T) {
	const pairs = 20_000
	var lines []string
	for i := range uint64(2 * pairs) {
		g := &generator{shape: rand.New(rand.NewPCG(1, i/2)), noise: rand.New(rand.NewPCG(2, i))}
		lines = append(lines, parse(t, g.record(0)).JSON())
	}
	java := exec.Command("java", "-cp", interop.Classpath(t, interop.ApacheAvro), "testdata/Judge.java")
	java.Stdin = strings.NewReader(strings.Join(lines, "\n"))

	verdicts := strings.Fields(interop.Output(t, java))

	if len(verdicts) != pairs {
		t.Fatalf("got %d verdicts", len(verdicts))
	}
	counts := map[string]int{}
	for i, verdict := range verdicts {
		writer, reader := parse(t, lines[2*i]), parse(t, lines[2*i+1])
		breaks := schemas.Compare(writer, reader, "BACKWARD")
		if mirrored := schemas.Compare(reader, writer, "FORWARD"); (len(breaks) == 0) != (len(mirrored) == 0) {
			t.Fatalf("the two directions disagree:\nwriter %s\nreader %s", writer.JSON(), reader.JSON())
		}
		switch {
		case verdict != "COMPATIBLE" && len(breaks) == 0:
			t.Fatalf("only Java finds a break:\nwriter %s\nreader %s", writer.JSON(), reader.JSON())
		case verdict != "COMPATIBLE" || len(breaks) == 0:
			counts[verdict]++
		case slices.ContainsFunc(breaks, func(b schemas.Break) bool { return b.Rule.ChangesMeaning() }):
			counts["stricter on meaning"]++
		default: // Java's checker matches a union's branches by short name, which its decoder does not
			counts["stricter on names"]++
			if !strings.Contains(lines[2*i]+lines[2*i+1], `"n.T`) {
				t.Errorf("only walmap finds %v:\nwriter %s\nreader %s", breaks[0].Rule, writer.JSON(), reader.JSON())
			}
		}
	}
	t.Log(counts)
	if counts["COMPATIBLE"] < pairs/10 || counts["INCOMPATIBLE"] < pairs/10 {
		t.Errorf("the pairs are too one-sided to show anything: %v", counts)
	}
}
