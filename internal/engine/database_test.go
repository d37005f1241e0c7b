package engine_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// tables is a naive database of the shop: for each table, its rows as text by an identity that lasts for their life.
type tables map[string]map[int][]string

func (db tables) clone() tables {
	copied := tables{}
	for name, rows := range db {
		copied[name] = maps.Clone(rows)
	}
	return copied
}

// where gives the rows with a value in a column, in the order of their text.
func (db tables) where(table string, column int, value string) (rows [][]string) {
	for _, row := range db[table] {
		if row[column] == value && value != "~" {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, slices.Compare)
	return rows
}

func (db tables) name(table, key string) string {
	if rows := db.where(table, 0, key); len(rows) > 0 {
		return rows[0][1]
	}
	return "?"
}

func (db tables) document(hdr []string) string {
	var lines []string
	for _, line := range db.where("line", 0, hdr[0]) {
		lines = append(lines, db.name("item", line[2])+line[3])
	}
	return db.name("cust", hdr[1]) + "/" + strings.Join(lines, "+")
}

func (db tables) paid(hdr []string) (sum int) {
	for _, payment := range db.where("pay", 2, hdr[0]) {
		amount, _ := strconv.Atoi(payment[3])
		sum += amount
	}
	return sum
}

var modelMappings = []string{
	mapped("hdr", orderJoins+"  pays: {table: pay, match: {hdr: row.id}, many: true}",
		`docs; on: state, when: 'row.stat != "X"'; `+document,
		`refs; on: state, key: row.ref; string(row.id) + (buyer.name ?? "?")`,
		`paid; on: becomes, when: 'sum(map(pays, .amount)) > 3'; string(sum(map(pays, .amount)))`,
		`placed; on: [insert, delete]; event.op + `+document),
	mapped("pay", "key: row.id\nremember: true\non_truncate: delete", `pays; on: state; string(row.zone) + ":" + string(row.amount)`),
}

// stateTopics gives what the state rules stand for, by "topic key".
func (db tables) stateTopics() map[string]string {
	values := map[string]string{}
	for _, hdr := range db["hdr"] {
		if hdr[3] != "X" {
			values["docs "+hdr[0]] = db.document(hdr)
		}
		values["refs "+hdr[2]] = hdr[0] + db.name("cust", hdr[1])
	}
	for _, payment := range db["pay"] {
		values["pays "+payment[0]] = payment[1] + ":" + payment[3]
	}
	return values
}

// workload makes random transactions, over few enough keys that changes keep meeting.
type workload struct {
	*rand.Rand
	db, before tables
	lastRow    int
	statements []string
	deleted    map[string]int // the rows that this transaction deleted, by key: an insert there brings one back
	placed     []placement
}

type placement struct {
	op  string
	row []string
}

// domains gives each column's values. The columns listed in unique are never the same in two rows.
var (
	domains = map[string][]string{
		"hdr":  {"1 2 3 4 5 6", "1 2 3 ~", "a b c d e f g", "N N N X"},
		"cust": {"1 2 3", "Al Bo Cy", "m n"},
		"line": {"1 2 3 4 5 6", "1 2", "B N W ~", "1 2"},
		"item": {"B N W", "i j k"},
		"pay":  {"1 2 3 4 5 6 7 8", "0 1", "1 2 3", "1 2 3"},
	}
	unique = map[string][][]int{"hdr": {{0}, {2}}, "cust": {{0}}, "line": {{0, 1}}, "item": {{0}}, "pay": {{0}}}
)

func newWorkload(seed uint64) *workload {
	w := &workload{Rand: rand.New(rand.NewPCG(seed, 0)), db: tables{}}
	for name := range domains {
		w.db[name] = map[int][]string{}
	}
	return w
}

func pick[T any](w *workload, from []T) T { return from[w.IntN(len(from))] }

func (w *workload) transaction() {
	w.before, w.statements, w.deleted, w.placed = w.db.clone(), nil, map[string]int{}, nil
	for range 1 + w.IntN(1+w.IntN(25)) {
		table := pick(w, []string{"hdr", "hdr", "cust", "line", "line", "item", "pay", "pay"})
		identities := slices.Sorted(maps.Keys(w.db[table]))
		switch dice := w.IntN(40); {
		case dice == 0 && table != "hdr":
			w.truncate(table)
		case dice < 18 || len(identities) == 0:
			w.insert(table)
		case dice < 34:
			w.update(table, pick(w, identities))
		default:
			w.delete(table, pick(w, identities))
		}
	}
}

func (w *workload) log(format string, args ...any) {
	w.statements = append(w.statements, fmt.Sprintf(format, args...))
}

func leaf(table string, row []string) string {
	if table == "pay" {
		return map[string]string{"0": "even", "1": "odd"}[row[1]]
	}
	return table
}

// logged gives an old row as the table's identity logs it.
func logged(table string, row []string) string {
	row = slices.Clone(row)
	for i := len(unique[table][0]); i < len(row) && table != "hdr" && table != "pay"; i++ {
		row[i] = "?"
	}
	return strings.Join(row, "|")
}

func (w *workload) fits(table string, identity int, row []string) bool {
	for other, held := range w.db[table] {
		for _, columns := range unique[table] {
			if other != identity && !slices.ContainsFunc(columns, func(i int) bool { return held[i] != row[i] }) {
				return false
			}
		}
	}
	return true
}

func (w *workload) insert(table string) {
	var row []string
	for _, values := range domains[table] {
		row = append(row, pick(w, strings.Fields(values)))
	}
	if !w.fits(table, 0, row) {
		return
	}
	w.lastRow++
	identity := w.lastRow
	if table == "hdr" {
		identity = cmp.Or(w.deleted[row[0]], identity)
		delete(w.deleted, row[0])
		w.placed = append(w.placed, placement{"insert", row})
	}
	w.db[table][identity] = row
	w.log("+%s %s", leaf(table, row), strings.Join(row, "|"))
}

func (w *workload) update(table string, identity int) {
	old := w.db[table][identity]
	row, column := slices.Clone(old), w.IntN(len(old))
	if row[column] = pick(w, strings.Fields(domains[table][column])); !w.fits(table, identity, row) {
		return
	}
	w.db[table][identity] = row
	sent := slices.Clone(row)
	if table == "cust" && row[1] == old[1] {
		sent[1] = "?" // as if it were TOASTed
	}
	switch {
	case leaf(table, old) != leaf(table, row):
		w.log("-%s %s", leaf(table, old), logged(table, old))
		w.log("+%s %s", leaf(table, row), strings.Join(row, "|"))
	case strings.Contains(logged(table, old), "?") && logged(table, old) == logged(table, row):
		w.log("=%s %s", table, strings.Join(sent, "|"))
	default:
		w.log("=%s %s %s", leaf(table, row), logged(table, old), strings.Join(sent, "|"))
	}
}

func (w *workload) delete(table string, identity int) {
	old := w.db[table][identity]
	delete(w.db[table], identity)
	if table == "hdr" {
		w.deleted[old[0]], w.placed = identity, append(w.placed, placement{"delete", old})
	}
	w.log("-%s %s", leaf(table, old), logged(table, old))
}

func (w *workload) truncate(table string) {
	name := leaf(table, []string{"", pick(w, []string{"0", "1"})})
	maps.DeleteFunc(w.db[table], func(_ int, row []string) bool { return leaf(table, row) == name })
	w.log("truncate %s", name)
}

// expectedPlaced gives the transaction's events on that topic, in order.
func (w *workload) expectedPlaced() (events []string) {
	for _, c := range w.placed {
		joined := w.db
		if c.op == "delete" {
			joined = w.before
		}
		events = append(events, c.row[0]+" "+c.op+joined.document(c.row))
	}
	return events
}

// expectedPaid gives those of the becomes rule, sorted.
func (w *workload) expectedPaid() (events []string) {
	for identity, hdr := range w.db["hdr"] {
		if old := w.before["hdr"][identity]; w.db.paid(hdr) > 3 && (old == nil || w.before.paid(old) <= 3) {
			events = append(events, fmt.Sprint(hdr[0], " ", w.db.paid(hdr)))
		}
	}
	slices.Sort(events)
	return events
}
