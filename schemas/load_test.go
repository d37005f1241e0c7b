package schemas_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	decoding "github.com/twmb/avro"
	"golang.org/x/text/encoding/unicode"

	"walmap/internal/goldentest"
	"walmap/schemas"
)

func files(texts ...string) fstest.MapFS {
	project := fstest.MapFS{}
	for i, text := range texts {
		project[fmt.Sprintf("schemas/%04d.avsc", i)] = &fstest.MapFile{Data: []byte(text)}
	}
	return project
}

func load(t testing.TB, texts ...string) *schemas.Set {
	t.Helper()
	set, found := schemas.Load(files(texts...))
	if len(found) > 0 {
		t.Fatal(found)
	}
	return set
}

func parse(t testing.TB, text string) *schemas.Contract {
	t.Helper()
	contract, err := schemas.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return contract
}

// Each folder is named for the code of its findings, and then after a dot for the case.
func TestFindings(t *testing.T) {
	goldentest.Run(t, "testdata/findings", func(t *testing.T, dir string) string {
		_, found := schemas.Load(os.DirFS(dir))

		code, _, _ := strings.Cut(strings.TrimPrefix(t.Name(), "TestFindings/"), ".")
		for _, f := range found {
			if f.Code != code || len(f.Fixes) == 0 {
				t.Errorf("want the code %s and a fix, got %s: %s", code, f.Code, f)
			}
		}
		return found.Error()
	})
}

func TestFilesShareTypesInAnyOrderAndEachContractStandsAlone(t *testing.T) {
	texts := []string{
		`{"type": "record", "name": "Order", "namespace": "shop", "doc": "a <b>  c", "fields": [
			{"name": "unit", "type": "common.Unit"},
			{"name": "total", "type": "common.Money"},
			{"name": "most", "type": "long", "default": 9007199254740993, "x": [1.50, {"type": "A"}]},
			{"name": "buyer", "type": ["null", "Buyer"], "default": null}]}`,
		`{"type": "record", "name": "common.Money", "fields": [
			{"name": "unit", "type": {"type": "enum", "name": "Unit", "symbols": ["EUR"]}}]}`,
		`{"type": "record", "name": "shop.Buyer", "fields": [{"name": "orders", "type": {"type": "array", "items": "Order"}}]}`,
	}
	const want = `{"type":"record","name":"Order","namespace":"shop","doc":"a <b>  c","fields":[` +
		`{"name":"unit","type":{"type":"enum","name":"Unit","namespace":"common","symbols":["EUR"]}},` +
		`{"name":"total","type":{"type":"record","name":"common.Money","fields":[{"name":"unit","type":"common.Unit"}]}},` +
		`{"name":"most","type":"long","default":9007199254740993,"x":[1.50,{"type":"A"}]},` +
		`{"name":"buyer","type":["null",{"type":"record","name":"shop.Buyer","fields":[` +
		`{"name":"orders","type":{"type":"array","items":"shop.Order"}}]}],"default":null}]}`

	for range 2 {
		set := load(t, texts...)

		if got := set.Contract("shop.Order").JSON(); got != want {
			t.Errorf("got %s", got)
		}
		for _, contract := range set.Declared() {
			if _, err := decoding.Parse(contract.JSON()); err != nil {
				t.Errorf("%s does not stand alone: %v", contract.Name, err)
			}
		}
		slices.Reverse(texts)
	}
}

func TestSelfContainedFilesMayEachNestTheSameType(t *testing.T) {
	const unit = `{"name": "unit", "type": {"type": "enum", "name": "Unit", "symbols": ["EUR"]}}`
	set := load(t,
		`{"type": "record", "name": "A", "fields": [`+unit+`, {"name": "b", "type": "B"}]}`,
		`{"type": "record", "name": "B", "fields": [`+unit+`]}`)

	if got := set.Contract("A").JSON(); strings.Count(got, "symbols") != 1 {
		t.Errorf("got %s", got)
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "{\n\"type\": \"record\",\n\"name\": \"A\", \"doc\": \"Größe\", \"fields\": []\n}"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := load(t, clean).Contract("A")

	for _, saved := range []string{"\uFEFF" + clean, strings.ReplaceAll(clean, "\n", " \r\n"), wide, " " + clean + "\n\n"} {
		got := load(t, saved).Contract("A")
		if got.JSON() != want.JSON() || got.Place.String() != "schemas/0000.avsc:3:9" {
			t.Errorf("%q gave %s at %s", saved, got.JSON(), got.Place)
		}
	}
}

func TestAFaultWithholdsOnlyTheContractsThatItTouches(t *testing.T) {
	set, found := schemas.Load(files(
		`{"type": "record", "name": "Outer", "fields": [{"name": "a", "type": "Inner"}, {"name": "b", "type": "lnog"}]}`,
		`{"type": "record", "name": "Inner", "fields": [{"name": "back", "type": ["null", "Outer"]}]}`,
		`{"type": "record", "name": "Sound", "fields": []}`,
		`{"type": "record", "name": "Cut", "fields": [`))

	if len(found) != 2 || !slices.Equal(set.Names(), []string{"Sound"}) {
		t.Errorf("got %v and:\n%s", set.Names(), found)
	}
	if !set.Broken("Inner") || !set.Broken("Cut") || set.Broken("Absent") {
		t.Error("Broken does not tell a faulty contract from a missing one")
	}
}

func TestFilesBeyondTheLimitsAreRefused(t *testing.T) {
	var chain []string
	for i := range 600 {
		chain = append(chain, fmt.Sprintf(`{"type": "record", "name": "T%d", "fields": [{"name": "a", "type": "T%d"}]}`, i, (i+1)%600))
	}
	for want, texts := range map[string][]string{
		"larger than 4 MiB":   {strings.Repeat(" ", 5<<20)},
		"more than 200 level": {strings.Repeat("[", 300) + strings.Repeat("]", 300)},
		"max depth":           {strings.Repeat("[", 1<<20)},
		"more than 500 level": chain,
	} {
		if set, found := schemas.Load(files(texts...)); len(set.Names()) > 0 || !strings.Contains(found.Error(), want) {
			t.Errorf("want %q, got:\n%.500s", want, found)
		}
	}
}

func TestParseTakesWhatOtherProducersRegister(t *testing.T) {
	contract, err := schemas.Parse(`{"type": "record", "name": "A", "fields": [
		{"name": "a", "type": {"type": "string", "logicalType": "varchar"}, "default": null},
		{"name": "b", "type": "other.B"}]}`,
		`{"type": "fixed", "name": "other.B", "size": 1}`)

	if err != nil || contract.Record.Fields()[0].HasDefault() || !strings.Contains(contract.JSON(), `"size":1`) {
		t.Errorf("got %v", err)
	}
	if _, err := schemas.Parse(`"Unknown"`); err == nil {
		t.Error("an unknown type was parsed")
	}
}

func FuzzWhatLoadsIsAvroAndEqualsItself(f *testing.F) {
	f.Add(`{"type":"record","name":"a.A","fields":[{"name":"n","type":["null","A"],"default":null},` +
		`{"name":"e","type":{"type":"enum","name":"E","symbols":["X"],"default":"X"},"aliases":["f"]},` +
		`{"name":"m","type":{"type":"map","values":{"type":"array","items":"E"}},"default":{"k":["X"]}},` +
		`{"name":"d","type":{"type":"fixed","name":"D","size":2,"logicalType":"decimal","precision":4},"default":"ab"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if contract, err := schemas.Parse(text); err == nil {
			parse(t, contract.JSON())
		}
		set, _ := schemas.Load(files(text))
		for _, contract := range set.Declared() {
			if again := parse(t, contract.JSON()); again.JSON() != contract.JSON() || again.Name != contract.Name {
				t.Errorf("%s came back as %s", contract.JSON(), again.JSON())
			}
		}
	})
}

func BenchmarkLoad1000Contracts(b *testing.B) {
	texts := []string{`{"type": "record", "name": "common.Money", "fields": [{"name": "cents", "type": "long"}]}`}
	for i := range 1000 {
		text := fmt.Sprintf(`{"type": "record", "name": "shop.C%d", "fields": [{"name": "total", "type": "common.Money"}`, i)
		for j := range 20 {
			text += fmt.Sprintf(",\n"+`{"name": "f%d", "type": ["null", "string"], "default": null, "doc": "A field."}`, j)
		}
		texts = append(texts, text+"]}")
	}
	dir := b.TempDir()
	if err := os.CopyFS(dir, files(texts...)); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, found := schemas.Load(os.DirFS(dir)); len(found) > 0 {
			b.Fatal(found)
		}
	}
}
