package preview

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"walmap/capture/change"
	"walmap/internal/finding"
	"walmap/mapping"
	"walmap/registry"
	"walmap/schemas"
)

// Report is what a preview found.
type Report struct {
	Events   []Event    `json:"events"`
	Tables   []*Table   `json:"tables"`
	Failures []*Failure `json:"failures"` // in the order of their first rows

	byCause map[mapping.RowError]*Failure
}

// Event is an event with its values as plain JSON.
type Event struct {
	Topic    string            `json:"topic"`
	Key      any               `json:"key"` // text, or the JSON of an Avro key
	Contract string            `json:"contract"`
	Headers  map[string]string `json:"headers,omitempty"` // the rule's own
	Value    json.RawMessage   `json:"value"`
}

// Table counts what was read of one table.
type Table struct {
	Name   change.TableName `json:"table"`
	As     string           `json:"as"`    // the change that each row was taken for
	Rules  int              `json:"rules"` // that see such a change
	Rows   int              `json:"rows"`
	Events int              `json:"events"`
	Failed int              `json:"failed"` // rows
}

// Failure counts the rows that fail in one rule for one cause.
type Failure struct {
	finding.Place
	Table change.TableName  `json:"table"`
	Rule  string            `json:"rule"`
	Field string            `json:"field"`
	Cause string            `json:"cause"`
	Rows  int               `json:"rows"`
	First map[string]string `json:"first,omitempty"` // the key of the first such row

	lastRow int
}

func newReport() *Report {
	return &Report{Events: []Event{}, Tables: []*Table{}, Failures: []*Failure{}, byCause: map[mapping.RowError]*Failure{}}
}

func (r *Report) addTable(name change.TableName, as change.Op, rules int) *Table {
	r.Tables = append(r.Tables, &Table{Name: name, As: as.String(), Rules: rules})
	return r.Tables[len(r.Tables)-1]
}

func (r *Report) addEvent(event *mapping.Event) (err error) {
	rule := event.Rule
	shown := Event{Topic: rule.Topic, Key: string(event.Key), Contract: rule.Contract.Name, Headers: map[string]string{}}
	for _, header := range event.Headers {
		shown.Headers[header.Name] = string(header.Value)
	}
	if shown.Value, err = decode(rule.Contract, event.Value); err == nil && rule.KeyContract != nil {
		shown.Key, err = decode(rule.KeyContract, event.Key)
	}
	r.Events = append(r.Events, shown)
	return err
}

func decode(contract *schemas.Contract, framed []byte) (json.RawMessage, error) {
	_, body, err := registry.Unframe(framed)
	if err != nil {
		return nil, err
	}
	return contract.Decode(body)
}

// addFailure counts a row once for each cause, however many of its elements fail.
func (r *Report) addFailure(cause *mapping.RowError, number int, row change.Row) {
	f, table := r.byCause[*cause], cause.Rule.Table
	if f == nil {
		f = &Failure{
			Place: cause.At, Table: table.Name, Rule: cause.Rule.Name, Field: cause.Field, Cause: cause.Cause,
			First: map[string]string{},
		}
		for _, slot := range table.Key {
			f.First[table.Slots[slot].Name] = string(row[slot].Text)
		}
		r.byCause[*cause], r.Failures = f, append(r.Failures, f)
	}
	if f.lastRow != number {
		f.lastRow = number
		f.Rows++
	}
}

// String gives the events as JSON lines, and then the counts.
func (r *Report) String() string {
	var text strings.Builder
	lines := json.NewEncoder(&text)
	lines.SetEscapeHTML(false)
	for _, event := range r.Events {
		_ = lines.Encode(event) // its values were JSON already
	}
	text.WriteString("\n")
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TABLE\tAS\tRULES\tROWS READ\tEVENTS\tROWS THAT FAIL")
	for _, t := range r.Tables {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d\n", t.Name, t.As, t.Rules, t.Rows, t.Events, t.Failed)
	}
	_ = table.Flush() // into memory
	for _, f := range r.Failures {
		fmt.Fprintf(&text, "\n%s: %s of rule %s: %s\n  rows of %s: %d", f.Place, f.Field, f.Rule, f.Cause, f.Table, f.Rows)
		if len(f.First) > 0 {
			text.WriteString(", first ")
			_ = lines.Encode(f.First) // only strings
		} else {
			text.WriteString("\n")
		}
	}
	return strings.TrimSpace(text.String())
}
