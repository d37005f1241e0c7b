package pgtest_test

import (
	"testing"

	"walmap/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestEachTestHasAnEmptyDatabaseAndLeavesNoSlot(t *testing.T) {
	for _, name := range []string{"first", "second"} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.Database(t)

			db.Exec("CREATE TABLE item (); SELECT pg_create_logical_replication_slot('same', 'pgoutput')")

			var slots int
			if err := db.Connect().QueryRow(t.Context(), "SELECT count(*) FROM pg_replication_slots").Scan(&slots); slots != 1 {
				t.Errorf("%d slots, %v", slots, err)
			}
		})
	}
}
