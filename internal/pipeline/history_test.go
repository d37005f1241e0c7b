package pipeline_test

import (
	"fmt"
	"os/exec"
	"testing"

	"walmap/internal/pgtest"
	"walmap/internal/throwaway"
)

// whileDown runs a shell script in the stopped server's data folder.
func (r *rig) whileDown(script string) {
	var folder string
	must(r.t, r.Connect().QueryRow(r.t.Context(), "SHOW data_directory").Scan(&folder))
	must(r.t, r.Server.Stop(throwaway.Fast))
	command := exec.CommandContext(r.t.Context(), "sh", "-ec", script)
	command.Dir = folder
	must(r.t, command.Run())
	must(r.t, r.Server.Start(r.t.Context()))
}

func TestAHaltSoonAfterAFailoverIsNotTakenForAForkedHistory(t *testing.T) {
	r := newRigOn(t, pgtest.Server(t, throwaway.PostgresOptions{}), items, itemEvents)
	r.expect("")
	r.whileDown("cp -p PG_VERSION standby.signal")
	r.Exec("SELECT pg_promote(); INSERT INTO item VALUES (1, 1); INSERT INTO item VALUES (2, 0); INSERT INTO item VALUES (3, 1);")

	r.halts("bad-row")
	r.halts("bad-row")
	r.walmap("skip --yes", 0)

	r.expect("1=12 3=12")
}

const burnLog = "INSERT INTO noise VALUES (1); SELECT pg_switch_wal();"

// restored gives a rig whose server has lost the insert of item 1, which is published.
func restored(t *testing.T) *rig {
	r := newRigOn(t, pgtest.Server(t, throwaway.PostgresOptions{}), items+"CREATE TABLE noise (n int);", itemEvents)
	r.expect("")
	r.whileDown("cp -a . ../backup")
	r.Exec(burnLog + "INSERT INTO item VALUES (1, 1);")
	r.expect("1=12")
	r.whileDown("rm -r ./*; cp -a ../backup/. .")
	return r
}

func TestARestoredBackupStaysAGapOnceItsLogHasPassedTheCheckpoint(t *testing.T) {
	r := restored(t)
	r.Exec("INSERT INTO item VALUES (2, 1)")
	r.halts("history-changed")

	r.Exec(burnLog + burnLog)

	r.halts("history-changed")
	r.walmap("reset --yes", 0)
	r.expect("2=12*")
}

func TestARestoredBackupShowsThoughItsLogHasPassedTheCheckpointUnseen(t *testing.T) {
	r := restored(t)
	r.Exec(burnLog + burnLog)

	r.halts("history-changed")
	r.walmap("skip --yes", 0, "backfill public.item")
	r.Exec("INSERT INTO item VALUES (3, 1)")

	r.expect("3=12")
}

func TestARestoredBackupStaysAGapThoughItsLogCannotBeDecoded(t *testing.T) {
	r := restored(t)
	r.halts("history-changed")

	r.Exec(`DROP PUBLICATION "walmap_` + r.Name + `.inserts"; INSERT INTO item VALUES (2, 1);` + burnLog + burnLog)

	r.halts("history-changed")
}

const (
	noTemporaryFiles = "ALTER SYSTEM SET temp_file_limit = 0; ALTER SYSTEM SET work_mem = 1024; SELECT pg_reload_conf();"
	manyItems        = "INSERT INTO item SELECT generate_series(%d, 30000 + %[1]d), 1;"
)

func TestARestoredBackupShowsThoughTheServerWillNotDecodeInAQuery(t *testing.T) {
	r := restored(t)
	r.Exec(noTemporaryFiles + fmt.Sprintf(manyItems, 10) + burnLog + burnLog)

	r.halts("history-changed", "not the one that was read")
	r.halts("history-changed", "not the one that was read")
}

func TestACrashIsNotTakenForARestoreWhereTheServerWillNotDecodeInAQuery(t *testing.T) {
	r := newRigOn(t, pgtest.Server(t, throwaway.PostgresOptions{}), items+noTemporaryFiles, itemEvents)
	r.expect("")
	r.whileDown("cp -a pg_replslot ../slots")
	r.Exec(fmt.Sprintf(manyItems, 10) + "CREATE TABLE other ();")
	r.walmap("run --until-caught-up", 0)
	r.fresh()

	r.whileDown("cp -a ../slots/. pg_replslot")
	r.expect("")

	r.whileDown("cp -a ../slots/. pg_replslot")
	r.Exec("INSERT INTO item VALUES (2, 1)")
	r.expect("2=12")
}

func TestASlotThatFellBackInACrashIsNotTakenForARestore(t *testing.T) {
	r := newRigOn(t, pgtest.Server(t, throwaway.PostgresOptions{}), items, itemEvents)
	r.expect("")
	r.whileDown("cp -a pg_replslot ../slots")
	r.Exec("INSERT INTO item VALUES (1, 1); CREATE TABLE other ();")
	r.expect("1=12")

	r.whileDown("cp -a ../slots/. pg_replslot")

	r.Exec("INSERT INTO item VALUES (2, 1)")
	r.expect("2=12")
}
