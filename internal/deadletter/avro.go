package deadletter

import (
	"sync"
	"time"

	"github.com/twmb/avro"

	"walmap/capture/change"
	"walmap/mapping"
	"walmap/schemas/records"
)

// A letter is in Avro's single-object encoding, so its schema's fingerprint is its format version.
var schema = sync.OnceValue(func() *avro.Schema { return avro.MustParse(records.DeadLetterV1) })

type storedLetter struct {
	Table   string         `avro:"table"`
	Topic   string         `avro:"topic"`
	Rule    string         `avro:"rule"`
	Cause   string         `avro:"cause"`
	Op      change.Op      `avro:"op"`
	Time    time.Time      `avro:"time"`
	Epoch   [16]byte       `avro:"epoch"`
	LSN     uint64         `avro:"lsn"`
	Ordinal uint64         `avro:"ordinal"`
	Load    string         `avro:"load"`
	Row     []byte         `avro:"row"`
	Element int            `avro:"element"`
	Columns []storedColumn `avro:"columns"`
}

type storedColumn struct {
	Name string      `avro:"name"`
	Type storedType  `avro:"type"`
	Old  storedValue `avro:"old"`
	New  storedValue `avro:"new"`
}

type storedType struct {
	Name       string      `avro:"name"`
	OID        uint32      `avro:"oid"`
	Modifier   int32       `avro:"modifier"`
	MoneyScale int         `avro:"money_scale"`
	Delimiter  byte        `avro:"delimiter"`
	Element    *storedType `avro:"element"`
}

type storedValue struct {
	Text  []byte       `avro:"text"`
	State change.State `avro:"state"`
}

func encode(l *Letter) ([]byte, error) {
	stored := storedLetter{
		Table: l.Table.String(), Topic: l.Topic, Rule: l.Rule, Cause: l.Cause, Op: l.Op, Epoch: l.Epoch, Element: l.Element,
		Time: l.Origin.Time, LSN: uint64(l.Origin.LSN), Ordinal: l.Origin.Ordinal, Load: l.Origin.Load, Row: l.Origin.Row,
	}
	for i, c := range l.Columns {
		column := storedColumn{Name: c.Name, Type: *storeType(&c.Type)}
		if l.Old != nil {
			column.Old = storedValue(l.Old[i])
		}
		if l.New != nil {
			column.New = storedValue(l.New[i])
		}
		stored.Columns = append(stored.Columns, column)
	}
	return schema().AppendSingleObject(nil, &stored)
}

func decode(data []byte) (*Letter, error) {
	var s storedLetter
	if _, err := schema().DecodeSingleObject(data, &s); err != nil {
		return nil, err
	}
	l := &Letter{
		Topic: s.Topic, Rule: s.Rule, Cause: s.Cause, Op: s.Op, Epoch: s.Epoch, Element: s.Element,
		Origin: mapping.Origin{Time: s.Time, LSN: change.LSN(s.LSN), Ordinal: s.Ordinal, Load: s.Load, Row: s.Row},
	}
	for _, c := range s.Columns {
		l.Columns = append(l.Columns, change.Column{Name: c.Name, Type: *c.Type.read()})
		if s.Op == change.Update || s.Op == change.Delete {
			l.Old = append(l.Old, change.Value(c.Old))
		}
		if s.Op != change.Delete {
			l.New = append(l.New, change.Value(c.New))
		}
	}
	return l, l.Table.UnmarshalText([]byte(s.Table))
}

func storeType(t *change.Type) *storedType {
	if t == nil {
		return nil
	}
	return &storedType{t.Name, t.OID, t.Modifier, t.MoneyScale, t.Delimiter, storeType(t.Element)}
}

func (t *storedType) read() *change.Type {
	if t == nil {
		return nil
	}
	return &change.Type{
		Name: t.Name, OID: t.OID, Modifier: t.Modifier, MoneyScale: t.MoneyScale, Delimiter: t.Delimiter, Element: t.Element.read(),
	}
}
