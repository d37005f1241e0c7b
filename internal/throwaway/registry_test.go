package throwaway

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
)

func record(fields string) sr.Schema {
	return sr.Schema{Schema: `{"type":"record","name":"Paid","fields":[` + fields + `]}`}
}

func errorCode(err error) int {
	if answer, ok := errors.AsType[*sr.ResponseError](err); ok && answer.StatusCode == answer.ErrorCode/100 {
		return answer.ErrorCode
	}
	return 0
}

func registryClient(t *testing.T) *sr.Client {
	t.Helper()
	registry, err := StartRegistry()
	must(t, err)
	t.Cleanup(registry.Close)
	client, err := sr.NewClient(sr.URLs(registry.URL()))
	must(t, err)
	return client
}

func TestTheRegistryJudgesByEachSubjectsLevel(t *testing.T) {
	client := registryClient(t)
	const id, withDefault, without = `{"name":"id","type":"int"}`, `,{"name":"n","type":"int","default":0}`, `,{"name":"n","type":"int"}`
	for name, c := range map[string]struct {
		level    sr.CompatibilityLevel
		versions []string
		want     int
	}{
		"anything goes":               {sr.CompatNone, []string{id, id + without}, 0},
		"a required field is added":   {sr.CompatBackward, []string{id, id + without}, incompatible},
		"a required field goes":       {sr.CompatBackward, []string{id + without, id}, 0},
		"old readers miss it":         {sr.CompatFull, []string{id + without, id}, incompatible},
		"it is required in two steps": {sr.CompatFull, []string{id, id + withDefault, id + without}, 0},
		"the first version counts":    {sr.CompatFullTransitive, []string{id, id + withDefault, id + without}, incompatible},
		"it is no schema":             {sr.CompatNone, []string{"nonsense"}, invalidSchema},
	} {
		must(t, client.SetCompatibility(t.Context(), sr.SetCompatibility{Level: c.level}, name)[0].Err)
		var err error
		for _, fields := range c.versions {
			must(t, err)
			_, err = client.RegisterSchema(t.Context(), name, record(fields), -1, -1)
		}
		if errorCode(err) != c.want || (err == nil) != (c.want == 0) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheRegistryGivesASchemaOneIDAndOneVersion(t *testing.T) {
	client, schema := registryClient(t), record(`{"name":"id","type":"int"}`)
	for _, subject := range []string{"a", "a", "b"} {
		if id, err := client.RegisterSchema(t.Context(), subject, schema, -1, -1); id != 1 {
			t.Fatalf("%s: got id %d, %v", subject, id, err)
		}
	}

	versions, err := client.Schemas(t.Context(), "a")
	must(t, err)
	found, err := client.LookupSchema(t.Context(), "b", schema)
	must(t, err)
	stored, err := client.SchemaByID(t.Context(), 1)
	must(t, err)
	if len(versions) != 1 || found.Version != 1 || stored.Schema != versions[0].Schema.Schema {
		t.Errorf("got %+v, %+v and %+v", versions, found, stored)
	}
	if _, err := client.LookupSchema(t.Context(), "a", record("")); errorCode(err) != noSuchSchema {
		t.Errorf("an unknown schema: %v", err)
	}
	if _, err := client.Schemas(t.Context(), "c"); errorCode(err) != noSuchSubject {
		t.Errorf("an unknown subject: %v", err)
	}
}
