package spec

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"walmap/internal/finding"
)

func fixture(t testing.TB, kind string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + kind + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func allSet(name string) (string, bool) {
	return map[string]string{"DATABASE_URL": "host=db", "SECRET": "a: ${B} #c"}[name], true
}

func noneSet(string) (string, bool) { return "", false }

var byValue = cmp.Options{cmpopts.IgnoreUnexported(Text{}, Settings{}), cmpopts.IgnoreTypes(finding.Place{})}

func TestEverySettingIsRead(t *testing.T) {
	got, found := ReadSettings(fixture(t, "settings"), allSet)

	want := &Settings{
		Name:     "shop",
		Postgres: PostgresSettings{URL: "host=db"},
		Kafka: KafkaSettings{
			Brokers: []string{"a:9092", "b:9092", "c"},
			TLS:     &TLS{Text{Value: "ca.pem"}, Text{Value: "me.pem"}, Text{Value: "me.key"}, "kafka"},
			SASL: &SASL{
				Mechanism: OAuthBearer, TokenURL: "https://login.example.com/token",
				ClientID: "walmap", ClientSecret: "a: ${B} #c", Scopes: []string{"read", "write"},
			},
		},
		Registry: RegistrySettings{URL: "https://registry", Username: "walmap", Password: "007", TLS: &TLS{}, Compatibility: "BACKWARD"},
		Topics: map[string]Topic{
			"shop.orders": {Partitions: 10, Replicas: 2, Subjects: SubjectsRecord, Config: map[string]string{"retention.ms": "-1"}},
		},
		Secrets:  map[string]string{"pii": "${kept}-a: ${B} #c"},
		Codes:    []Codes{{Text{Value: "flags"}, map[string]string{"N": "no", "010": "007"}}},
		StateDir: "/var/lib/walmap",
		MaxLag:   2 * time.Minute,
	}
	if diff := cmp.Diff(want, got, byValue); diff != "" || len(found)+len(got.unmet) > 0 {
		t.Errorf("%s\n%s", found, diff)
	}
}

func TestAnUnsetVariableCountsOnlyWhereItIsNeeded(t *testing.T) {
	settings, found := ReadSettings(fixture(t, "settings"), noneSet)

	if _, declared := settings.Secrets["pii"]; len(found) > 0 || !declared {
		t.Errorf("want no findings and the secret declared, got %s", found)
	}
	for part, want := range map[Part]string{Postgres: "DATABASE_URL", Kafka: "SECRET", Registry: "", Secrets: "SECRET"} {
		if got := settings.Require(part); len(got) != min(len(want), 1) || !strings.Contains(got.Error(), want) {
			t.Errorf("part %d: want %q, got %s", part, want, got)
		}
	}
}

func TestOneFileServesClustersWithAndWithoutSecurity(t *testing.T) {
	const text = `version: 1
name: shop
kafka:
  brokers: kafka
  tls: ${TLS:-false}
  sasl:
    mechanism: ${MECHANISM:-}
    username: ${USER}
    password: ${PASSWORD}
`
	open, _ := ReadSettings(text, noneSet)
	guarded, _ := ReadSettings(text, func(name string) (string, bool) {
		return map[string]string{"TLS": "True", "MECHANISM": "SCRAM-SHA-512", "USER": "me", "PASSWORD": "null"}[name], true
	})

	want := []KafkaSettings{
		{Brokers: []string{"kafka"}},
		{Brokers: []string{"kafka"}, TLS: &TLS{}, SASL: &SASL{Mechanism: ScramSHA512, Username: "me", Password: "null"}},
	}
	if diff := cmp.Diff(want, []KafkaSettings{open.Kafka, guarded.Kafka}, byValue); diff != "" || len(open.Require(Kafka)) > 0 {
		t.Errorf("%s\n%s", open.Require(Kafka), diff)
	}
}

func TestNoFindingShowsAPasswordHoweverItIsMistyped(t *testing.T) {
	for _, layout := range []string{"registry:\n  password: %\n", "registry: {password: %}\n", "registry:\n  password:%\n", "secrets: {a: %}\n", "secrets: %\n"} {
		for mark := range strings.SplitSeq("! !! * & , : # ' \" { } [ ] ${ % @ ` | > ? - \\", " ") {
			for _, password := range []string{mark + "hunter", "x" + mark + "hunter", "hunter" + mark + " hunter", "x " + mark + "hunter"} {
				text := strings.Replace(layout, "%", password, 1)
				settings, found := ReadSettings(text, noneSet)
				if shown := append(found, settings.Require(Registry|Secrets)...).Error(); strings.Contains(shown, "hunter") && !strings.Contains(shown, "variable hunter") {
					t.Errorf("%q gives\n%s", text, shown)
				}
			}
		}
	}
}
