package deadletter

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"walmap/capture/change"
)

// Summary is a letter as it is listed.
type Summary struct {
	ID    string             `json:"id"`
	Time  time.Time          `json:"time"`
	LSN   change.LSN         `json:"lsn,omitzero"`
	Table change.TableName   `json:"table"`
	Op    string             `json:"op"`
	Topic string             `json:"topic"`
	Rule  string             `json:"rule"`
	Cause string             `json:"cause"`
	Old   map[string]*string `json:"old,omitempty"` // PostgreSQL's text; a column that was not logged is left out
	Row   map[string]*string `json:"row,omitempty"`

	columns []change.Column
}

// Summarize holds row values only if asked to.
func (l *Letter) Summarize(values bool) Summary {
	s := Summary{
		ID: l.ID(), Time: l.Origin.Time.UTC(), LSN: l.Origin.LSN, Table: l.Table, Op: l.Op.String(),
		Topic: l.Topic, Rule: l.Rule, Cause: l.Cause,
	}
	if values {
		s.columns, s.Old, s.Row = l.Columns, l.byColumn(l.Old), l.byColumn(l.New)
	}
	return s
}

func (l *Letter) byColumn(row change.Row) map[string]*string {
	values := map[string]*string{}
	for i, value := range row {
		switch value.State {
		case change.Present:
			values[l.Columns[i].Name] = new(string(value.Text))
		case change.Null:
			values[l.Columns[i].Name] = nil
		case change.Absent:
		}
	}
	return values
}

// String gives one line, and one more for each row.
func (s Summary) String() string {
	return fmt.Sprintf("%s  %s %s  %s -> %s  %s%s%s", s.Time.Format(time.RFC3339), s.Op, s.Table, s.Rule, s.Topic,
		strings.ReplaceAll(s.Cause, "\n", " "), s.rowText("old", s.Old), s.rowText("row", s.Row))
}

func (s Summary) rowText(label string, values map[string]*string) string {
	if len(values) == 0 {
		return ""
	}
	words := []string{"\n    " + label + ":"}
	for _, column := range s.columns {
		if value, logged := values[column.Name]; value != nil {
			words = append(words, column.Name+"="+strconv.Quote(*value))
		} else if logged {
			words = append(words, column.Name+"=NULL")
		}
	}
	return strings.Join(words, " ")
}
