package capture

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"walmap/capture/change"
	"walmap/internal/fault"
	"walmap/internal/pgtest"
	"walmap/internal/throwaway"
)

func TestTheStreamTellsNullFromAbsentUnderEachIdentity(t *testing.T) {
	r := started(t, item+"ALTER TABLE item ALTER note SET STORAGE EXTERNAL;", "item")
	long := strings.Repeat("x", 9000)

	r.Exec(`
		INSERT INTO item VALUES (1, NULL), (2, repeat('x', 9000));
		BEGIN; INSERT INTO item VALUES (9); ROLLBACK;
		UPDATE item SET id = id WHERE id = 2;
		UPDATE item SET id = 3 WHERE id = 2;
		DELETE FROM item WHERE id = 1;
		ALTER TABLE item REPLICA IDENTITY FULL;
		UPDATE item SET id = 4;
		TRUNCATE item;`)

	r.expect("insert item (1 null)", "insert item (2 "+long+")", "update item (2 ?)", "update item (2 ?) (3 ?)",
		"delete item (1 ?)", "update item (3 "+long+") (4 "+long+")", "truncate item")
	r.expect()
}

func TestRowsLargerThanEveryBufferKeepTheirPlace(t *testing.T) {
	r := started(t, item, "item")

	r.Exec("INSERT INTO item SELECT n, repeat('x', (ARRAY[1, 300000, 600000, 9000000, 1])[n]) FROM generate_series(1, 5) n")

	var sizes []int
	for _, line := range r.catchUp().lines {
		sizes = append(sizes, strings.Count(line, "x"))
	}
	r.equal(sizes, []int{1, 300_000, 600_000, 9_000_000, 1})
}

func TestOnlyATransactionalMuteCounts(t *testing.T) {
	r := started(t, item, "item")

	r.Exec(`
		SELECT pg_logical_emit_message(false, 'walmap.mute', ''), pg_logical_emit_message(true, 'other', '');
		BEGIN; SELECT pg_logical_emit_message(true, 'walmap.mute', ''); INSERT INTO item VALUES (1); COMMIT;`)

	want := []string{"mute", "insert item (1 null)"}
	if r.source.version < 14 {
		want = want[1:]
	}
	r.expect(want...)
}

func TestARelationKeepsItsAddressUntilItsLayoutChanges(t *testing.T) {
	r := started(t, item, "item")

	r.Exec(`INSERT INTO item VALUES (1); CREATE INDEX ON item (note); INSERT INTO item VALUES (2);
		ALTER TABLE item ADD extra int; INSERT INTO item VALUES (3);`)

	seen := r.catchUp().relations
	r.equal([]bool{seen[0] == seen[1], seen[1] == seen[2]}, []bool{true, false})
}

func TestTypesResolveAlikeInCatalogAndStreamAndSurviveBeingDropped(t *testing.T) {
	r := started(t, `
		CREATE TYPE mood AS ENUM ('low', 'high');
		CREATE DOMAIN price AS numeric(8, 2);
		CREATE DOMAIN net AS price;
		CREATE TABLE item (id int PRIMARY KEY, net net, prices price[], mood mood, moods mood[], cash money, boxes box[]);`, "item")
	names := func(columns []change.Column) (names []string) {
		for _, c := range columns {
			names = append(names, c.Type.Name)
		}
		return names
	}
	table := r.facts.Tables[public("item")].Table

	r.Exec("INSERT INTO item VALUES (1)")
	for i, c := range r.catchUp().relations[0].Columns {
		r.equal(c.Type, table.Columns[i].Type)
	}
	r.Exec("INSERT INTO item VALUES (2); DROP DOMAIN price CASCADE; DROP TYPE mood CASCADE;")
	dropped := r.catchUp().relations[0].Columns

	numeric := change.Type{OID: 1700, Name: "numeric", Modifier: 8<<16 + 2 + 4}
	r.equal(table.Column("net").Type, numeric)
	r.equal(table.Column("prices").Type.Element, &numeric)
	r.equal(table.Column("moods").Type.Element.Labels, []string{"low", "high"})
	r.equal(table.Column("cash").Type.MoneyScale, 2)
	r.equal(table.Column("boxes").Type.Delimiter, byte(';'))
	r.equal(names(dropped), []string{"integer", "numeric", "price[]", "mood", "mood[]", "money", "box[]"})
}

func TestSnapshotAndStreamMeetAndGiveTheSameTextWhateverTheSettings(t *testing.T) {
	db := pgtest.Database(t)
	const insert = `INSERT INTO item VALUES (%, E'a\t\\N\n', '2021-06-05 01:02:03+02', '90 minutes', 0.1::float8 + 0.7, '\x00ff');`
	r := newRig(t, db, strings.ReplaceAll(`
		ALTER DATABASE % SET DateStyle = 'SQL, DMY'; ALTER DATABASE % SET TimeZone = 'Asia/Kathmandu';
		ALTER DATABASE % SET bytea_output = 'escape'; ALTER DATABASE % SET extra_float_digits = -5;
		ALTER DATABASE % SET idle_in_transaction_session_timeout = 1;`, "%", db.Name)+`
		CREATE TABLE item (id int PRIMARY KEY, note text, at timestamptz, span interval, ratio float8, data bytea);`+
		strings.Replace(insert, "%", "1", 1), "item")
	snapshot := r.firstStart()
	r.Exec(strings.Replace(insert, "%", "2", 1))

	var loaded transcript
	r.must(snapshot.Read(r.ctx, r.facts.Catalog()[public("item")], []string{"note", "at", "span", "ratio", "data", "gone"}, loaded.Change))

	const values = " a\t\\N\n 2021-06-04 23:02:03+00 PT1H30M 0.7999999999999999 \\x00ff)"
	r.equal(loaded.lines, []string{"snapshot item (1" + values})
	r.expect("insert item (2" + values)
}

func TestCloseConfirmsAndFreesTheSlotAndTheLock(t *testing.T) {
	r := started(t, item, "item")
	leader, standby := r.replicate(), r.replicate()
	locks := func(replication *Replication) bool {
		locked, err := replication.TryLock(r.ctx)
		r.must(err)
		return locked
	}
	r.equal(locks(leader), true)
	stream, err := leader.Stream(r.ctx, r.position, r.facts)
	r.must(err)
	r.Exec("INSERT INTO item VALUES (1)")
	_, err = r.follow(stream)
	r.must(err)
	r.equal(locks(standby), false)

	stream.Close()

	slot, err := r.source.idleSlot(r.ctx)
	r.must(err)
	r.equal(slot.Confirmed, r.position)
	r.must(poll(r.ctx, func() (bool, error) { return locks(standby), nil }))
}

func TestConfirmationsGoOutWhileNobodyTakesBlocks(t *testing.T) {
	r := started(t, item, "item")
	r.Exec("INSERT INTO item SELECT n, repeat(md5(n::text), 50) FROM generate_series(1, 20000) n")
	stream := r.stream()

	stream.Confirm(r.position + 8)

	r.must(poll(r.ctx, func() (bool, error) {
		slot, err := r.source.Slot(r.ctx)
		return slot.Confirmed == r.position+8, err
	}))
	r.equal(stream.Err(), nil)
}

// deafening relays connections to the rig's server until it is told to drop all that they carry, and leave them open.
func (r *rig) deafening() (address string, deaf *atomic.Bool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	r.t.Cleanup(func() { _ = listener.Close() })
	deaf = new(atomic.Bool)
	relay := func(to, from net.Conn) {
		for buffer := make([]byte, 4096); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			if !deaf.Load() {
				_, _ = to.Write(buffer[:n])
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", r.Server.Address()); err == nil {
				context.AfterFunc(r.t.Context(), func() { _, _ = client.Close(), server.Close() })
				go relay(client, server)
				go relay(server, client)
			}
		}
	}()
	return listener.Addr().String(), deaf
}

func TestALinkThatGoesSilentEndsTheStream(t *testing.T) {
	r := started(t, item, "item")
	address, deaf := r.deafening()
	r.connect(strings.Replace(r.URL, r.Server.Address(), address, 1))
	r.source.senderTimeout = 400 * time.Millisecond
	stream := r.stream()

	deaf.Store(true)

	<-stream.ctx.Done()
	r.mentions(stream.Err(), address, "silent")
}

func TestTheServerCanShutDownUnderAStream(t *testing.T) {
	r := newRig(t, pgtest.Server(t, throwaway.PostgresOptions{}), item, "item")
	r.firstStart().Close()
	stream := r.stream()
	stopped := make(chan error, 1)
	go func() { stopped <- r.Server.Stop(throwaway.Fast) }()

	var seen transcript
	for block := range stream.Blocks() {
		r.must(stream.Decode(block, &seen))
		stream.Confirm(seen.reached)
	}

	r.must(<-stopped)
	if outage, ok := errors.AsType[*fault.Outside](stream.Err()); !ok || outage.Refused {
		t.Errorf("got %v", stream.Err())
	}
}
