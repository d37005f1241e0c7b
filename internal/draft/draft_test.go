package draft_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"walmap/capture"
	"walmap/internal/draft"
	"walmap/internal/goldentest"
	"walmap/internal/pgtest"
	"walmap/internal/project"
	"walmap/mapping"
	"walmap/schemas"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const contract = "shop.v1.Paid"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A draft must pass check, break no consumer of what was there, and leave nothing for a second draft to do.
func TestDrafts(t *testing.T) {
	db := pgtest.Database(t)
	db.Exec(`
		CREATE TABLE payment (id bigint PRIMARY KEY, qty int NOT NULL, amount numeric(10,2) NOT NULL, rate numeric,
		    due date, paid date, label text NOT NULL, body jsonb, tags text[]);
		COMMENT ON COLUMN payment.due IS 'The last day to pay.';`)
	source, err := capture.Connect(t.Context(), capture.Config{URL: db.URL, Name: "test"})
	must(t, err)
	defer source.Close()
	load := func(dir string) *project.Project {
		p := project.Load(dir)
		p.Settings.Postgres.URL = db.URL
		return p
	}

	goldentest.Run(t, "testdata", func(t *testing.T, dir string) string {
		before := load(dir)
		report, err := draft.Write(t.Context(), before, contract)
		after := load(dir)
		if err != nil {
			if len(after.Contracts.Names()) != len(before.Contracts.Names()) {
				t.Error("a refused draft was written")
			}
			return err.Error()
		}

		catalog, err := source.Catalog(t.Context(), mapping.TableNames(after.Mappings))
		must(t, err)
		_, found := mapping.Check(mapping.Input{Settings: after.Settings, Mappings: after.Mappings, Contracts: after.Contracts, Catalog: catalog})
		must(t, append(found, after.Findings...).Err())
		if earlier := before.Contracts.Contract(contract); earlier != nil {
			if breaks := schemas.Compare(earlier, after.Contracts.Contract(contract), "FULL"); len(breaks) > 0 {
				t.Errorf("the draft breaks consumers: %v", breaks)
			}
		}
		again, err := draft.Write(t.Context(), after, contract)
		must(t, err)

		shown := report.String()
		for _, file := range report.Files {
			text, err := os.ReadFile(filepath.Join(dir, file))
			must(t, err)
			shown += "\n\n== " + file + "\n" + strings.TrimSpace(string(text))
		}
		return shown + "\n\n" + again.String()
	})
}
