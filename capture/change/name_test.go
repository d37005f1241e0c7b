package change_test

import (
	"testing"

	"walmap/capture/change"
)

func TestTableNamesAreReadAsSQLReadsThem(t *testing.T) {
	for text, want := range map[string]change.TableName{
		"Orders":                  {Schema: "public", Name: "orders"},
		"ERP.Größe$1":             {Schema: "erp", Name: "größe$1"},
		`"Back-Office"."a.""b"""`: {Schema: "Back-Office", Name: `a."b"`},
	} {
		if got, err := change.ParseTableName(text); err != nil || got != want {
			t.Errorf("%s: got %#v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "a.b.c", "a b", `""`, `"a`, "1a", "a;"} {
		if got, err := change.ParseTableName(text); err == nil {
			t.Errorf("%q was read as %#v", text, got)
		}
	}
}

func FuzzTableNameSurvivesPrinting(f *testing.F) {
	f.Add(`erp."Order ""Lines"""`)
	f.Fuzz(func(t *testing.T, text string) {
		name, err := change.ParseTableName(text)
		if err != nil {
			return
		}
		if again, err := change.ParseTableName(name.String()); err != nil || again != name {
			t.Errorf("%#v came back as %#v, %v", name, again, err)
		}
	})
}
