package mapping

import (
	"fmt"
	"slices"

	"walmap/capture/change"
	"walmap/mapping/expr"
	"walmap/mapping/value"
)

// column is a column as rules see it: the table's own, with what `columns` declares about it.
type column struct {
	expr.Column
	source *change.Column // as the catalog has it, perhaps under an earlier name; nil while it does not exist

	was         []string
	fallback    change.Value // Absent unless it has a default
	conversions []conversion

	needed bool // something reads it. Otherwise it is only carried along, and no change to it halts
}

// conversion is one entry of `from_type`.
type conversion struct {
	from    change.Type
	it      expr.Variable
	convert *formula // nil leaves the value as it is
}

// locate finds the column in a layout, by its name or else by an earlier one.
func (c *column) locate(find func(name string) int) int {
	at := find(c.Name)
	for i := 0; at < 0 && i < len(c.was); i++ {
		at = find(c.was[i])
	}
	return at
}

func (c *column) conversionFrom(t change.Type) *conversion {
	i := slices.IndexFunc(c.conversions, func(conv conversion) bool { return describes(conv.from, t) })
	if i < 0 {
		return nil
	}
	return &c.conversions[i]
}

// failureMark starts the text of a value whose conversion failed, and the cause follows. No text from PostgreSQL holds
// it. So only the rules that read the value fail, and they still do after it has been stored.
const failureMark = 0

// decoder gives the Decoder of the column's slot.
func (c *column) decoder() value.Decoder {
	decode := value.DecoderFor(c.Type)
	if len(c.conversions) == 0 {
		return decode
	}
	return func(text []byte, arena *value.Arena) (value.Value, error) {
		if len(text) > 0 && text[0] == failureMark {
			return value.Value{}, value.Error(text[1:])
		}
		return decode(text, arena)
	}
}

// recode gives the slot's text for a value that was logged as another type.
func (c *column) recode(cell change.Value, decode value.Decoder, conv *conversion, env *expr.Env) change.Value {
	var v value.Value
	var err error
	if cell.State == change.Present {
		v, err = decode(cell.Text, &env.Arena)
	}
	if err == nil && conv.convert != nil {
		env.Set(conv.it, v)
		v, err = conv.convert.Eval(env)
	}
	if err == nil && v.IsNil() {
		return change.Value{State: change.Null}
	}
	text := env.Arena.Buffer()
	if err == nil {
		text, err = value.AppendPostgres(text, v, c.Type)
	}
	if err != nil {
		text = fmt.Appendf(append(text[:0], failureMark), "converting %s from %s: %v", c.Name, conv.from.Name, err)
	}
	return change.Value{Text: env.Arena.Keep(text), State: change.Present}
}
