package encode

import (
	"fmt"

	"github.com/hamba/avro/v2"

	"walmap/mapping/value"
	"walmap/schemas"
)

const listFields = "list the record's fields under it, each with its own expression"

// Misfit is why no value of a type can fill a field.
type Misfit struct {
	Message string
	Fixes   []string // alternatives, best first
}

func cannotFill(t value.Type, schema avro.Schema, fixes ...string) *Misfit {
	return &Misfit{fmt.Sprintf("%s cannot fill a field of type %s", t, schemas.Describe(schema)), fixes}
}

func forEachElement(t, element value.Type, misfit *Misfit) []string {
	switch {
	case t.Kind == value.List && element.Kind == value.Row:
		return []string{"use $each, and list the record's fields under it"}
	case t.Kind == value.List:
		return []string{"with map(list, ...) and for each element #: " + misfit.Fixes[0]}
	default:
		return misfit.Fixes
	}
}

// conversions gives the ways from a type to a field that it cannot fill.
func conversions(t value.Type, schema avro.Schema) []string {
	const changeContract = "change the field's type in the contract"
	if fix := conversionTo(naturalKind(schema), t.Kind, schema.Type()); fix != "" {
		return []string{fix, changeContract}
	}
	return []string{changeContract}
}

func conversionTo(want, got value.Kind, field avro.Type) string {
	spellsNumber := got == value.Text || got.IsNumber()
	switch {
	case field == avro.Record:
		return listFields
	case got == value.Row:
		return "name one of its columns"
	case field == avro.Enum:
		return `translate it to a symbol with code("table", x)`
	case want == value.Text:
		return "convert it with string(x)"
	case want == value.Bool:
		return `compare it, as in x == "Y"`
	case want == value.Int && (spellsNumber || got == value.Bool):
		return "convert it with int(x)"
	case want.IsNumber() && spellsNumber:
		return fmt.Sprintf("convert it with %s(x)", want)
	case want == value.List && got == value.Text:
		return `split it with split(x, ","), or read it with fromJSON(x)`
	case want == value.List:
		return "make it a list: [x]"
	case want == value.Map && got == value.Text:
		return "read it with fromJSON(x)"
	default:
		return conversionToTime(want, got)
	}
}

func conversionToTime(want, got value.Kind) string {
	switch spelt := got == value.Text || got == value.Int || got == value.Decimal; {
	case want == value.Instant && (got == value.Timestamp || got == value.Date):
		return `it has no time zone: say where its clock stood, as in atZone(x, "Europe/Berlin")`
	case want == value.Instant && got == value.Text:
		return "read it with parseInstant(x)"
	case want == value.Instant && spelt:
		return "if it counts seconds since 1970, use fromUnix(x)"
	case want == value.Timestamp && got == value.Instant:
		return `say whose clock is meant, as in atZone(x, "Europe/Berlin")`
	case want == value.Timestamp && spelt:
		return `read it with parseTimestamp(x, "YYYY-MM-DD HH24:MI:SS")`
	case want == value.Int && got == value.Instant:
		return `give the field "logicalType": "timestamp-micros", or count seconds with floor(toUnix(x))`
	case want == value.Date && spelt:
		return `read it with parseDate(x, "YYYYMMDD")`
	case want == value.Date && got == value.Timestamp:
		return "take its day with date(x)"
	case want == value.Date && got == value.Instant:
		return `take its day in a zone, as in date(atZone(x, "Europe/Berlin"))`
	default:
		return ""
	}
}
