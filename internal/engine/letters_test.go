package engine_test

import (
	"slices"
	"strings"
	"testing"

	"walmap/capture/change"
	"walmap/internal/engine"
	"walmap/internal/fault"
	"walmap/internal/mappingtest"
	"walmap/mapping"
)

// coded maps tickets with rules that fail on a status that the codes lack.
func coded(keys, codes string, rules ...string) string {
	return mapped("ticket", keys+"\ncodes: {states: {"+codes+"}}", rules...)
}

const (
	lenient = "key: row.id\non_error: dead_letter"
	decoded = `code("states", row.status)`
	known   = "N: new"
	mended  = "N: new, Z: frozen"
)

// replay sends the letters through, each with the row that is wanted for it, and keeps those that fail again.
func (r *rig) replay(now map[string]string) {
	r.t.Helper()
	letters := r.letters
	r.letters, r.events = nil, nil
	for _, letter := range letters {
		var current *change.Change
		if table, key := r.engine.Wanted(letter); table != nil && now[key[0].Text] != "" {
			same(r.t, key[0].Column, "id")
			current = r.existing(table.Name.Name, now[key[0].Text])
		}
		before := len(r.letters)
		kept, err := r.engine.Replay(letter, current)
		must(r.t, err)
		same(r.t, kept, len(r.letters) > before && r.letters[before].ID() == letter.ID())
	}
}

func TestABadRowHaltsUntilSkippedAndThenOnlyItsEventIsWithheld(t *testing.T) {
	const script = "+ticket 1|a|N; +ticket 2|secret|Z"
	r := newRig(t, desk, coded("key: row.ref", known, "coded; on: insert; "+decoded, "plain; on: insert; row.status"))
	halt := r.halts(fault.BadRow, script)
	mentions(t, halt.Error(), "public.ticket", "field v", "mappings/0.yaml", "on_error: dead_letter", "walmap skip")
	same(t, halt.Change, "0/65 #2")

	r.skip(halt.Change)
	r.expect(script, "coded a new", "plain a N", "plain secret Z")
	same(t, len(r.letters), 1)
	r.halts(fault.BadRow, script)
}

func TestAnEventThatIsTooLargeIsARowError(t *testing.T) {
	r := newRig(t, desk, mapped("ticket", "key: row.id", "out; on: insert; row.status"))
	r.maxValue = 20
	script := "+ticket 1|a|" + strings.Repeat("x", 30)
	halt := r.halts(fault.BadRow, script)
	mentions(t, halt.Error(), "max.message.bytes of topic out")

	r.skip(halt.Change)
	r.expect(script)
	r.maxValue = 0
	r.replay(nil)
	r.sent("out 1 " + strings.Repeat("x", 30))
}

func TestAReplayGivesTheEventsThatWereWithheld(t *testing.T) {
	run := func(codes string) *rig {
		r := newRig(t, desk, coded(lenient, codes,
			"steps; on: [snapshot, insert, update, delete]; event.op + (old.ref ?? \"\") + "+decoded,
			"net; on: insert, per: transaction; row.ref + "+decoded))
		load := &engine.Load{Table: r.table("ticket"), ID: "first", Time: startTime}
		must(t, r.engine.Existing(load, r.existing("ticket", "9|a|Z"), 0))
		r.commit("+ticket 1|a|Z; =ticket 1|a|Z 1|b|Z")
		r.commit("-ticket 1|b|Z")
		return r
	}
	direct, late := run(mended), run(known)
	late.sent()

	late.replay(nil)
	late.sent()
	same(t, len(late.letters), 5)

	late.program = direct.program
	late.start()
	late.replay(nil)
	same(t, late.events, direct.events)
	same(t, len(late.letters), 0)
}

func TestOnlyTheElementThatFailedIsReplayed(t *testing.T) {
	const rule = `out; on: insert, each: 'split(row.status, ",")'; code("states", it)`
	r := newRig(t, desk, coded(lenient, known, rule))
	r.expect("+ticket 1|a|N,Z,N", "out 1 new", "out 1 new")
	r.start(coded(lenient, mended, rule))
	r.replay(nil)
	r.sent("out 1 frozen")
}

func TestALetterForAllElementsLeavesLettersForThoseThatStillFail(t *testing.T) {
	r := newRig(t, desk, coded(lenient, known, `out; on: insert, each: 'split(`+decoded+`, ",")'; it`))
	r.expect("+ticket 1|a|N,Y")
	same(t, r.letters[0].Element, mapping.EveryElement)
	r.start(coded(lenient, known, `out; on: insert, each: 'split(row.status, ",")'; code("states", it)`))
	r.replay(nil)
	r.sent("out 1 new")
	same(t, r.letters[0].Element, 1)
}

func TestAStateRuleReplaysItsRowAsItIsNow(t *testing.T) {
	const rule = `state; on: state, when: '` + decoded + ` != "shut"'; row.ref`
	for _, keys := range []string{lenient, lenient + "\nremember: true"} {
		r := newRig(t, desk, coded(keys, known, rule))
		r.commit("+ticket 1|a|Z; +ticket 2|a|Z; +ticket 3|a|N")
		r.commit("=ticket 1|a|Z 1|b|N; -ticket 2|a|Z; =ticket 3|a|N 3|a|X")
		r.sent("state 3 a", "state 1 b", "state 2 -")

		r.start(coded(keys, mended+", X: shut", rule))
		r.replay(map[string]string{"1": "1|b|N", "3": "3|a|X"})
		r.sent("state 1 b", "state 2 -", "state 3 -")
	}
}

func TestAReplayNeverRetiresAKeyThatMayBeAnotherRows(t *testing.T) {
	const keys, rule = "key: row.ref\non_error: dead_letter", "state; on: state; " + decoded
	r := newRig(t, desk, coded(keys, known, rule))
	r.commit("+ticket 1|A|Z; +ticket 2|B|N")
	r.commit("=ticket 2|B|N 2|C|Z; -ticket 1|A|Z")
	r.commit("+ticket 3|A|N; +ticket 4|B|N")

	r.start(coded(keys, mended, rule))
	r.replay(map[string]string{"2": "2|C|Z"})
	r.sent("state C frozen")
}

func TestALetterIsKeptWhileItsRuleOrItsValuesAreMissing(t *testing.T) {
	r := newRig(t, desk, coded(lenient, known, "out; on: update; "+decoded))
	r.commit("=ticket 1|?|Z")
	for _, rule := range []string{"elsewhere; on: update; row.status", "out; on: update; row.ref"} {
		r.start(coded(lenient, known, rule))
		r.replay(nil)
		r.sent()
		same(t, len(r.letters), 1)
		mentions(t, r.letters[0].Cause, "walmap dlq discard")
	}
	r.start(coded(lenient, known, "out; on: update; row.status", "other; on: update; row.ref"))
	r.replay(nil)
	r.sent("out 1 Z")
}

func TestALetterHoldsNoValueThatNoRuleReads(t *testing.T) {
	for _, per := range []string{"change", "transaction"} {
		r := newRig(t, desk, coded(lenient, known, "out; on: update, per: "+per+"; "+decoded))
		r.commit("=ticket 1|secret-1|Z 1|secret-2|Z")

		same(t, len(r.letters), 1)
		must(t, r.letters[0].Write(func(_, value []byte) error {
			same(t, strings.Contains(string(value), "secret"), false)
			return nil
		}))
	}
}

func TestAnExistingRowIsReadAgainForAColumnThatItsLetterLacks(t *testing.T) {
	r := newRig(t, desk, coded(lenient, known, "out; on: snapshot; "+decoded))
	loaded := *r.leaves["ticket"]
	loaded.Columns = []change.Column{loaded.Columns[0], loaded.Columns[2]}
	for _, row := range []string{"1|Z", "2|Z"} {
		must(t, r.engine.Existing(&engine.Load{Table: r.table("ticket"), ID: "first"}, &change.Change{Op: change.Snapshot, Relation: &loaded, New: mappingtest.Row(row)}, 0))
	}

	r.start(coded(lenient+"\ncolumns: {ref: {default: guessed}}", known, "out; on: snapshot; row.ref + row.status"))
	r.replay(map[string]string{"1": "1|a|Y"})

	same(t, r.events[0].Snapshot, true)
	r.sent("out 1 aY")
	same(t, len(r.letters), 0)
}

func TestADefaultStandsInOnlyForAColumnThatDidNotExistWhenTheLetterWasMade(t *testing.T) {
	r := newRig(t, desk, coded(lenient, known, "out; on: insert; "+decoded))
	r.commit("+ticket 1|a|Z; +ticket 2|b|Z; +ticket 3|c|Z")
	r.letters[1].Logged = nil // as in format 1
	r.letters[2].Logged = slices.DeleteFunc(r.letters[2].Logged, func(c change.Column) bool { return c.Name == "ref" })

	r.start(coded(lenient+"\ncolumns: {ref: {default: none}}", known, "out; on: insert; row.ref"))
	r.replay(nil)

	r.sent("out 3 none")
	same(t, len(r.letters), 2)
	mentions(t, r.letters[0].Cause, "ref", "holds only", "walmap backfill", "walmap dlq discard")
}

func TestADocumentThatFailsOnAJoinedChangeIsNamedByItsRow(t *testing.T) {
	docs := func(codes string) string {
		return mapped("hdr", customerJoin+"codes: {names: {"+codes+"}}", `docs; on: state; code("names", buyer.name)`)
	}
	r := stockedShop(t, docs("Ada: A, Bo: B"))
	for range 2 {
		r.skip(r.halts(fault.BadRow, "=cust 1|Al|~").Change)
	}
	r.expect("=cust 1|Al|~")

	r.start(docs("Al: L"))
	r.replay(nil)
	r.sent("docs 1 L", "docs 2 L")
}

func TestExistingRowsFireTheRulesOfTheirLoadWithIDsOfTheirOwn(t *testing.T) {
	r := newRig(t, desk, mapped("tally", "key: row.name", "a; on: snapshot; row.name", "b; on: snapshot; row.name", "c; on: insert; row.name"))
	load := &engine.Load{Table: r.table("tally"), ID: "first"}
	must(t, r.engine.Existing(load, r.existing("tally", "x|1"), 0))
	load.Rules = load.Table.Rules[:1]
	must(t, r.engine.Existing(load, r.existing("tally", "x|1"), 1))

	if first, again := r.events[0], r.events[2]; first.ID == again.ID || !first.Snapshot {
		t.Errorf("equal rows gave %v and %v", first, again)
	}
	r.sent("a x x", "b x x", "a x x")
}

func TestAReplayRetiresADocumentThatAJoinedChangeTookOutOfItsCondition(t *testing.T) {
	docs := func(codes string) string {
		return mapped("hdr", customerJoin+"on_error: dead_letter\ncodes: {names: {"+codes+"}}",
			`docs; on: state, when: 'code("names", buyer.name) != "shut"'; row.ref`)
	}
	r := stockedShop(t, docs("Ada: A, Bo: B"))
	r.expect("=cust 2|Al|~")

	r.start(docs("Ada: A, Al: shut"))
	r.replay(nil)
	r.sent("docs 3 -")
}

func TestALetterKeepsWhatItsJoinsFindWithinItsTransaction(t *testing.T) {
	lines := func(match, value string) string {
		return mapped("hdr", lenient+"\njoins: {lines: {table: line, match: {hdr: "+match+"}, many: true, within: transaction}}", "out; on: insert; "+value)
	}
	const items = `row.ref + join(map(lines, #.item), "")`
	r := newRig(t, shop, lines("row.id", "string(1 / (row.id - row.id)) + "+items))
	r.expect("+hdr 1|1|a|N; +line 1|1|x|1; +line 1|2|y|1; +line 2|1|z|1; +hdr 3|1|b|N")

	r.start(lines("row.id + 1", items))
	r.replay(nil)
	r.sent()
	mentions(t, r.letters[0].Cause, "join lines", "walmap dlq discard")

	r.start(lines("row.id", items))
	r.replay(nil)
	r.sent("out 1 axy", "out 3 b")
}
