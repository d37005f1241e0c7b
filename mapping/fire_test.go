package mapping_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"walmap/capture/change"
	"walmap/mapping"
)

const (
	plainTickets = "CREATE TABLE ticket (id int PRIMARY KEY, status text, seats int, tags text[]);"
	tickets      = plainTickets + "ALTER TABLE ticket REPLICA IDENTITY FULL;"
	ticketRule   = "table: ticket\ntopic: out\nkey: row.id\nevents:\n  - contract: Counted\n"
)

func TestEachKindOfChangeShowsItsOwnRows(t *testing.T) {
	r := newRig(t, tickets, ticketRule+`
    on: [snapshot, insert, update, delete]
    fields: {op: event.op, was: old.status, now: row.status, moved: changed(row.status)}
`, contract("Counted", "op string", "was string?", "now string?", "moved boolean"))

	r.expect(change.Snapshot, "", "1|new|2|~", "1 {op:snapshot,was:null,now:new,moved:true}")
	r.insert("1|new|2|~", "1 {op:insert,was:null,now:new,moved:true}")
	r.update("1|new|2|~", "2|~|2|~", "2 {op:update,was:new,now:null,moved:true}")
	r.update("1|toasted|2|~", "1|?|3|~", "1 {op:update,was:toasted,now:toasted,moved:false}")
	r.remove("1|new|2|~", "1 {op:delete,was:null,now:new,moved:false}")
}

func TestBecomesFiresWhenItsConditionStartsToHold(t *testing.T) {
	r := newRig(t, tickets, ticketRule+"    on: becomes\n    when: 12 / row.seats > 3\n    fields: {n: row.seats}", counted)

	r.expect(change.Snapshot, "", "1|~|1|~")
	r.insert("1|~|1|~", "1 {n:1}")
	r.insert("1|~|6|~")
	r.update("1|~|6|~", "1|~|2|~", "1 {n:2}")
	r.update("1|~|~|~", "1|~|2|~", "1 {n:2}")
	r.update("1|~|0|~", "1|~|2|~", "1 {n:2}")
	r.update("1|~|1|~", "1|~|2|~")
	r.update("1|~|1|~", "1|~|0|~", "! when: division by zero")
	r.update("1|?|?|?", "1|~|2|~", "! when: the value of seats in public.ticket was not logged")
	r.remove("1|~|1|~")

	replayed := r.project(r.table, change.Update, "1|~|1|~", "1|~|2|~")
	replayed.Replayed = true
	same(t, r.fire(replayed), []string{"1 {n:2}"})
}

func TestBecomesWithEachFiresForNewKeys(t *testing.T) {
	r := newRig(t, tickets, ticketRule+"    on: becomes\n    each: row.tags\n    key: it\n    when: it != 'x'\n    fields: {n: row.id}", counted)

	r.update("1|~|~|{a,b}", "1|~|~|{c,x,b,a}", "c {n:1}")
	r.update("1|~|~|~", "1|~|~|{a}", "a {n:1}")
}

func TestStateFollowsARowInAndOutOfItsTopic(t *testing.T) {
	r := newRig(t, tickets, ticketRule+`
    on: state
    when: row.status != "closed"
    headers: {status: row.status}
    fields: {n: 12 / row.seats}
`, counted)

	r.expect(change.Snapshot, "", "1|new|2|~", "1 {n:6} status=new")
	r.insert("1|closed|2|~")
	r.update("1|new|2|~", "1|paid|2|{a}")
	r.update("1|new|2|~", "1|~|3|~", "1 {n:4}")
	r.update("1|new|2|~", "1|closed|2|~", "1 - status=new")
	r.update("1|closed|2|~", "1|new|2|~", "1 {n:6} status=new")
	r.update("1|new|2|~", "2|new|2|~", "1 - status=new", "2 {n:6} status=new")
	r.remove("1|new|2|~", "1 - status=new")
	r.remove("1|closed|2|~")

	r.update("1|new|2|~", "2|new|0|~", "1 - status=new", "! field n: division by zero")
	r.update("1|new|0|~", "1|new|2|~", "1 {n:6} status=new")
	r.remove("1|new|0|~", "1 - status=new")
	r.remove("1|?|?|?", "! when: the value of status in public.ticket was not logged")
}

func TestStateOnTheDefaultIdentityPublishesEveryUpdate(t *testing.T) {
	r := newRig(t, plainTickets, ticketRule+"    on: state\n    fields: {n: row.seats}", counted)

	r.update("", "1|?|2|?", "1 {n:2}")
	r.update("1|?|?|?", "2|?|2|?", "1 -", "2 {n:2}")
	r.remove("2|?|?|?", "2 -")
}

// Applied to what the old row put in a compacted topic, an update's events must give what the new row alone would.
func TestStateEventsLeadFromTheOldRowToTheNew(t *testing.T) {
	r := newRig(t, tickets, ticketRule+`
    on: state
    each: row.tags
    when: row.status == "open" && it != "c1"
    key: it[0:1]
    fields: {n: 'int(it[1:]) + row.seats'}
`, counted)
	apply := func(topic map[string]string, lines []string) (idle int) {
		for _, line := range lines {
			key, value, _ := strings.Cut(line, " ")
			if previous, held := topic[key]; previous == value || value == "-" && !held {
				idle++
			}
			if topic[key] = value; value == "-" {
				delete(topic, key)
			}
		}
		return idle
	}
	rows := rapid.Custom(func(t *rapid.T) string {
		tags := rapid.SliceOfN(rapid.StringMatching("[abc][12]"), 0, 4).Draw(t, "tags")
		status := rapid.SampledFrom([]string{"open", "open", "~"}).Draw(t, "status")
		return fmt.Sprintf("1|%s|%d|{%s}", status, rapid.IntRange(0, 1).Draw(t, "seats"), strings.Join(tags, ","))
	})
	rapid.Check(t, func(t *rapid.T) {
		old, row := rows.Draw(t, "old"), rows.Draw(t, "row")
		topic, want := map[string]string{}, map[string]string{}
		apply(want, r.fire(r.project(r.table, change.Insert, "", row)))
		apply(topic, r.fire(r.project(r.table, change.Insert, "", old)))
		if idle := apply(topic, r.fire(r.project(r.table, change.Update, old, row))); idle > 0 || !maps.Equal(topic, want) {
			t.Fatalf("the topic holds %v after %d needless events, want %v", topic, idle, want)
		}
	})
}

func TestARowErrorWithholdsOnlyItsOwnElement(t *testing.T) {
	r := newRig(t, tickets, ticketRule+"    on: insert\n    each: row.tags\n    as: tag\n    fields: {n: int(tag)}", counted)

	r.insert("1|~|~|~")
	events := r.events(0, r.project(r.table, change.Insert, "", "1|~|~|{7,secret,9}"))

	same(t, []string{r.describe(events[0]), r.describe(events[2])}, []string{"1 {n:7}", "1 {n:9}"})
	same(t, events[1].Element, 1)
	message := events[1].Err.Error() + strings.Join(events[1].Err.Fixes(), "")
	for _, clue := range []string{"public.ticket", "Counted", "field n", "mappings/0.yaml:9:17", "dead_letter"} {
		if !strings.Contains(message, clue) || strings.Contains(message, "secret") {
			t.Errorf("%q should name %s, and not the value", message, clue)
		}
	}
	same(t, r.events(0, r.project(r.table, change.Insert, "", "1|~|~|{{1},{2}}"))[0].Element, mapping.EveryElement)
}

func TestKeysHeadersAndIDs(t *testing.T) {
	r := newRig(t, tickets, ticketRule+`
    on: insert
    key: row.status
    id: row.seats
    headers: {first: 'row.tags[0]', again: event.id}
    fields: {n: row.id}
`, counted)

	r.insert("1|a|7|{x}", "a {n:1} first=x again=7")
	r.insert("1|a|7|~", "a {n:1} again=7")
	r.insert("1|~|7|~", "! key: the value is nil")
	r.insert("1|a|~|~", "! id: the id is nil or empty")

	empty := r.events(0, r.project(r.table, change.Insert, "", `1||7|{""}`))[0]
	if empty.Key == nil || empty.Headers[0].Value == nil {
		t.Error("empty text became Kafka's null")
	}
}

func TestValuesAndAvroKeysAreFramed(t *testing.T) {
	r := newRig(t, tickets, ticketRule+"    on: insert\n    key: {contract: Key, fields: {id: row.id}}\n    fields: {n: row.seats}",
		counted, contract("Key", "id int"))
	r.program.SetSchemaIDs([]int{258, 3})

	event := r.events(0, r.project(r.table, change.Insert, "", "1|~|-2|~"))[0]

	same(t, event.Value, []byte{0, 0, 0, 1, 2, 2, 3})
	same(t, event.Key, []byte{0, 0, 0, 0, 3, 2})
}

func TestFieldsNest(t *testing.T) {
	tag := contract("Tag", "text string", "letters "+arrayOf(contract("Letter", "of string")))
	r := newRig(t, tickets, ticketRule+`
    on: insert
    fields:
      split:
        $if: row.seats > 0
        share: 12 / row.seats
      tags:
        $each: row.tags
        $as: tag
        text: tag
        letters:
          $each: split(tag, "-")
          of: tag + "/" + it
      maybe: {$each: row.tags, of: it}
      by: {$type: Cash, n: row.id}
      sizes: {z: row.id, a: {$value: 010}}
      labels: {$value: [no, 1.10]}
`, contract("Counted", "split "+contract("Split", "share int")+"?", "tags "+arrayOf(tag), `maybe `+arrayOf(`"Letter"`)+"?",
		"by ["+contract("Card", "n int")+","+contract("Cash", "n long")+"]", `sizes {"type": "map", "values": "int"}`,
		"labels "+arrayOf(`"string"`), "unmapped string?"))

	const rest = "by:{n:1},sizes:{a:10,z:1},labels:[no,1.10],unmapped:null}"
	r.insert("1|~|0|~", "1 {split:null,tags:[],maybe:null,"+rest)
	r.insert("1|~|4|{a-b}", "1 {split:{share:3},tags:[{text:a-b,letters:[{of:a-b/a},{of:a-b/b}]}],maybe:[{of:a-b}],"+rest)
	r.insert("1|~|4|{NULL}", "! field tags.text: the value is nil, and the field is not nullable")
}

func TestIDsDifferUnlessTheEventIsTheSame(t *testing.T) {
	const state = "  - {contract: Counted, on: state, topic: now, each: row.tags, key: it, fields: {n: row.id}}\n"
	const other = "  - {contract: Counted, on: update, topic: log, fields: {n: row.id}}\n"
	ids := func(rules string, rule int, origin mapping.Origin) (all []string) {
		r := newRig(t, tickets, "table: ticket\nkey: row.id\nevents:\n"+rules, counted)
		stored, err := json.Marshal(origin)
		must(t, err)
		r.origin = mapping.Origin{}
		must(t, json.Unmarshal(stored, &r.origin))
		for _, event := range r.events(rule, r.project(r.table, change.Update, "1|~|~|{a}", "1|~|~|{b,c}")) {
			all = append(all, string(event.ID))
		}
		return all
	}
	first := mapping.Origin{LSN: 1, Ordinal: 2}
	same(t, ids(other+state, 1, first), ids(state+other, 0, first))
	same(t, ids(other, 0, first), []string{"6b624af8-7f7b-8289-b013-af5aa60393b1"}) // every later version must give it too

	seen := map[string]bool{}
	for _, origin := range []mapping.Origin{
		first, {LSN: 2, Ordinal: 1}, {LSN: 1, Ordinal: 2, Row: []byte("a")}, {Load: "a", Row: []byte("b")}, {Load: "ab"},
	} {
		for _, id := range append(ids(state, 0, origin), ids(other, 0, origin)...) {
			if parsed, err := uuid.Parse(id); err != nil || parsed.Version() != 8 || parsed.Variant() != uuid.RFC4122 || seen[id] {
				t.Errorf("%s is not a new version 8 UUID", id)
			}
			seen[id] = true
		}
	}
	same(t, len(seen), 20)
}

func TestSameKeyIsFalseUnlessBothKeysAreKnown(t *testing.T) {
	r := newRig(t, plainTickets, ticketRule+"    on: insert\n    key: row.seats\n    fields: {n: 1}", counted)
	for old, want := range map[string]bool{"2|~|5|~": true, "1|~|6|~": false, "1|?|?|?": false} {
		r.Begin(r.project(r.table, change.Update, old, "1|~|5|~"))
		same(t, r.SameKey(r.table.Rules[0]), want)
	}
}

func TestAConstantMayHaveACondition(t *testing.T) {
	r := newRig(t, tickets, ticketRule+"    on: insert\n    fields: {n: {$if: row.seats > 1, $value: 010}}", counted)

	r.insert("1|~|2|~", "1 {n:10}")
	r.insert("1|~|~|~", "1 {n:null}")
}

func TestAKeyAndAHeaderMayBeConstants(t *testing.T) {
	r := newRig(t, tickets, ticketRule+`
    on: insert
    key: {$value: 007}
    headers: {version: {$value: 1.10}, path: {$value: 'é\n'}, plain: 1.5}
`, counted)

	r.insert("1|~|2|~", `007 {n:null} version=1.10 path=é\n plain=1.5`)
}
