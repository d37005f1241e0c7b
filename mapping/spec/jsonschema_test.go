package spec

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"walmap/internal/finding"
)

func schemaText(t *testing.T, kind string) []byte {
	t.Helper()
	text, err := JSONSchemas.ReadFile("jsonschema/" + kind + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestJSONSchemasNameTheKeysAndWordsThatAreRead(t *testing.T) {
	for path, want := range map[string][]string{
		"settings properties":                                           settingsKeys,
		"settings $defs.postgres.properties":                            postgresKeys,
		"settings $defs.kafka.properties":                               kafkaKeys,
		"settings $defs.tlsFiles.properties":                            tlsKeys,
		"settings $defs.sasl.properties":                                saslKeys,
		"settings $defs.sasl.properties.mechanism.anyOf.0.enum":         mechanisms,
		"settings $defs.registry.properties":                            registryKeys,
		"settings $defs.registry.properties.compatibility.anyOf.0.enum": compatibilityLevels,
		"settings $defs.topic.properties":                               topicKeys,
		"mapping properties":                                            mappingKeys,
		"mapping $defs.rule.properties":                                 ruleKeys,
		"mapping $defs.change.enum":                                     onWords[:len(onWords)-1],
		"mapping $defs.avroKey.properties":                              avroKeyKeys,
		"mapping $defs.record.properties":                               directives[:len(directives)-1],
		"mapping $defs.join.properties":                                 joinKeys,
		"mapping $defs.column.properties":                               columnKeys,
		"test properties":                                               testFileKeys,
		"test $defs.test.properties":                                    testKeys,
		"test $defs.event.properties":                                   expectationKeys,
	} {
		kind, within, _ := strings.Cut(path, " ")
		part := gjson.GetBytes(schemaText(t, kind), within)
		got := slices.Collect(maps.Keys(part.Map()))
		for _, word := range part.Array() {
			if part.IsArray() {
				got = append(got, word.Str)
			}
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%s has %v, but the reader takes %v", path, got, want)
		}
	}
}

func TestJSONSchemasAndReadersAgree(t *testing.T) {
	for kind, c := range map[string]struct {
		read   func(text string) finding.List
		faults [][2]string
	}{
		"settings": {
			func(text string) finding.List { _, found := ReadSettings(text, allSet); return found },
			[][2]string{
				{"version: 1", "version: 2"}, {"name: shop", "name: my-shop"}, {"replicas: 2", "replicas: 0"},
				{"subjects: record", "subjects: name"}, {"tls: true", "tls: [on]"}, {"max_lag", "lag"},
			},
		},
		"mapping": {
			func(text string) finding.List { _, found := ReadMapping("m.yaml", text); return found },
			[][2]string{
				{"table: erp.ord_ln", ""}, {"on: state", "on: [state, insert]"}, {"origin:", "ce_type:"}, {"$if", "$when"},
				{"per: transaction", "per: row"}, {"dead_letter", "skip"}, {"on_truncate: delete", "on_truncate: skip"},
				{"{$value: EUR}", "{$value: EUR, a: b}"}, {"shop.state", "shop/state"}, {"{ord_no: row.ord_no}", "{}"},
			},
		},
		"test": {
			func(text string) finding.List { _, found := ReadTestFile("t.yaml", text); return found },
			[][2]string{{"when: SELECT 1", ""}, {"headers", "header"}},
		},
	} {
		schema, sound := compileSchema(t, kind), fixture(t, kind)
		for i, fault := range append([][2]string{{}}, c.faults...) {
			text := strings.Replace(sound, fault[0], fault[1], 1)
			var document any
			if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, "010: ", "ten: ")), &document); err != nil {
				t.Fatal(err)
			}
			bySchema, byReader := schema.Validate(document), c.read(text).Err()
			if (bySchema != nil) != (i > 0) || (byReader != nil) != (i > 0) {
				t.Errorf("%s with %q:\nthe schema says %v\nthe reader says %v", kind, fault, bySchema, byReader)
			}
		}
	}
}

func compileSchema(t *testing.T, kind string) *jsonschema.Schema {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schemaText(t, kind)))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(kind, document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile(kind)
}
