package mapping_test

import (
	"bytes"
	"errors"
	"testing"

	"walmap/capture/change"
	"walmap/mapping"
)

const shop = `
CREATE TABLE ord (id int PRIMARY KEY, customer_id int, shop int);
CREATE TABLE customer (id bigint PRIMARY KEY, name text, boss_id numeric);
CREATE TABLE line (id int PRIMARY KEY, ord_id int, sku char(4), qty int);
CREATE TABLE item (sku text, shop int, name text, PRIMARY KEY (sku, shop));
`

const orderJoins = `
table: ord
topic: out
key: row.id
let:
  here: row.shop
joins:
  customer:
    table: customer
    match: {id: row.customer_id}
    joins:
      boss: {table: customer, match: {id: it.boss_id}}
  lines:
    table: line
    match: {ord_id: row.id}
    many: true
    where: it.item.name != "hidden"
    order_by: [desc(it.qty), it.item.name]
    joins:
      item: {table: item, match: {shop: here, sku: it.sku}}
events:
  - contract: Order
`

var order = contract("Order", "customer string?", "boss string?", "lines "+arrayOf(`"int"`))

const orderFields = "\n    fields: {customer: customer.name, boss: customer.boss.name, lines: 'map(lines, .id)'}\n"

func TestJoinsFilterAndSortAtAnyDepth(t *testing.T) {
	r := newRig(t, shop, orderJoins+"    on: insert"+orderFields, order)
	r.store("customer", "1|Ada|2.0", "2|Bo|~")
	r.store("item", "N|1|nut", "B|1|bolt", "H|1|hidden", "B|2|hidden")
	r.store("line", "10|7|N   |1", "2|7|N   |1", "3|7|B   |1", "4|7|H   |9", "5|7|~|1", "6|7|N   |~", "7|7|N   |20", "8|8|B   |1")

	r.insert("7|1|1", "7 {customer:Ada,boss:Bo,lines:[6,7,3,2,10,5]}")
	r.insert("8|2|2", "8 {customer:Bo,boss:null,lines:[]}")
	r.insert("9|~|1", "9 {customer:null,boss:null,lines:[]}")
}

func TestADeleteSeesJoinedRowsAsTheyWere(t *testing.T) {
	r := newRig(t, shop, "remember: true"+orderJoins+"    on: [insert, delete]"+orderFields, order)
	r.store("customer", "1|Ada|~")
	r.store("customer", "1|Al|~")

	r.remove("7|1|1", "7 {customer:Ada,boss:null,lines:[]}")
	r.insert("7|1|1", "7 {customer:Al,boss:null,lines:[]}")
}

func TestAJoinIsLookedUpOnceAndOnlyIfRead(t *testing.T) {
	r := newRig(t, shop, orderJoins+`
    on: insert
    when: row.shop == 1
    fields: {customer: customer.name, boss: customer.name, lines: '[]'}
  - {contract: Order, name: again, on: insert, when: row.shop == 1, fields: {customer: customer.name, lines: '[]'}}
`, order)
	r.store("customer", "1|Ada|~")

	r.insert("7|1|2")
	same(t, r.lookups, 0)
	same(t, len(r.fire(r.project(r.table, change.Insert, "", "7|1|1"))), 2)
	same(t, r.lookups, 1)
}

func TestAJoinedRowFiresOnlyTheRulesThatFollowIt(t *testing.T) {
	r := newRig(t, shop, orderJoins+"    on: state"+orderFields+`
  - {contract: Counted, topic: a, on: [update, becomes], when: customer.name == "Al", fields: {n: 1}}
  - {contract: Counted, topic: b, on: update, fields: {n: len(lines)}}
`, order, counted)
	r.store("customer", "1|Ada|~")

	r.store("customer", "1|Al|~")
	r.rejoin("7|1|1", "7 {customer:Al,boss:null,lines:[]}", "7 {n:1}")
	r.store("customer", "1|Al|99")
	r.rejoin("7|1|1")

	var follows [][]string
	for _, rule := range r.program.Rules {
		var names []string
		for _, join := range rule.Follows {
			names = append(names, join.Name)
		}
		follows = append(follows, names)
	}
	same(t, follows, [][]string{{"customer", "customer.boss", "lines", "lines.item"}, {"customer"}, nil})
	same(t, r.program.Rules[1].PerTransaction, true)
}

func TestNothingWasWithinTheTransactionBeforeIt(t *testing.T) {
	r := newRig(t, shop, `
table: ord
topic: out
key: row.id
joins:
  written: {table: line, match: {ord_id: row.id}, many: true, within: transaction}
events:
  - {contract: Counted, on: [becomes, delete], when: len(written) > 0, fields: {n: 'written[0].qty'}}
`, counted)
	r.store("line", "1|7|N|1")
	r.store("line", "1|7|N|2")

	r.rejoin("7|1|1", "7 {n:2}")
	r.remove("7|1|1", "7 {n:2}")
}

func TestSeveralRowsAreARowErrorAndAFailingStoreIsNot(t *testing.T) {
	r := newRig(t, shop, `
table: ord
topic: out
key: row.id
joins:
  line: {table: line, match: {ord_id: row.id}}
events:
  - {contract: Counted, on: insert, fields: {n: line.qty}}
  - {contract: Counted, on: insert, name: plain, fields: {n: 0}}
`, counted)
	r.store("line", "1|7|N|1", "2|7|N|2")

	r.insert("7|1|1",
		"! field n: join line (mappings/0.yaml:6:3) matches several rows of public.line; give it a `where`, or `many: true`",
		"7 {n:0}")

	r.failure = errors.New("the disk failed")
	r.Begin(r.project(r.table, change.Insert, "", "7|1|1"))
	if events, err := r.Fire(r.table.Rules[0]); !errors.Is(err, r.failure) || events != nil {
		t.Errorf("got %v and %v, want only the store's error", events, err)
	}
}

func TestAJoinedRowLeadsBackToTheRowsThatMayReadIt(t *testing.T) {
	r := newRig(t, shop, orderJoins+"    on: state"+orderFields, order)
	customer, boss, item := r.program.Joins[0], r.program.Joins[1], r.program.Joins[3]
	meet := func(j *mapping.Join, parent, joined string) bool {
		sought, seeks := r.Sought(nil, j, r.slots(j.From.Name.Name, parent))
		offered, offers := r.Offered(nil, j, r.slots(j.Table.Name.Name, joined))
		return seeks && offers && bytes.Equal(sought, offered)
	}

	same(t, []bool{meet(customer, "7|1|1", "1|Ada|~"), meet(customer, "7|2|1", "1|Ada|~")}, []bool{true, false})
	same(t, []bool{meet(boss, "1|Ada|2.00", "2|Bo|~"), meet(boss, "1|Ada|~", "2|Bo|~")}, []bool{true, false})
	same(t, []bool{meet(item, "1|7|N   |1", "N|5|nut"), meet(item, "1|7|B   |1", "N|5|nut")}, []bool{true, false})
	same(t, customer.Index == boss.Index, true)

	row := r.slots("item", "N|5|nut")
	rowKey, _ := r.RowKey(nil, item.Table, row)
	indexKey, _ := r.IndexKey(nil, item.Index, row)
	same(t, indexKey, rowKey)
}

func TestALinkChangesWithWhatItsMatchUses(t *testing.T) {
	link := func(lets string) string {
		return newRig(t, shop, "table: ord\ntopic: out\nkey: row.id\nlet: "+lets+`
joins: {customer: {table: customer, match: {id: buyer}}}
events: [{contract: Counted, on: state, fields: {n: customer.id}}]`, counted).program.Joins[0].Link
	}
	first := link("{offset: 1, buyer: row.customer_id + offset}")

	same(t, link("{offset: 1, buyer: row.customer_id + offset, spare: 5}") == first, true)
	same(t, link("{offset: 2, buyer: row.customer_id + offset}") == first, false)
}
