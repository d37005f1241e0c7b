package encode

import (
	"encoding/binary"
	"math"
	"strings"
	"time"

	"github.com/hamba/avro/v2"

	"walmap/mapping/value"
	"walmap/schemas"
)

const (
	errEndOfDay value.Error = "24:00:00 is not a time of day in Avro"
	errDuration value.Error = "an Avro duration holds only whole months, days and milliseconds, each from 0 to 2^32-1"
	errInterval value.Error = "the text is not an ISO 8601 duration such as P1DT2H"
)

func temporal(t value.Type, schema avro.Schema) (Encoder, rank) {
	kind, logical := naturalKind(schema), string(schemas.Logical(schema))
	count := value.Value.Micros
	if strings.HasSuffix(logical, "-millis") {
		count = value.Value.Millis
	} else if strings.HasSuffix(logical, "-nanos") {
		count = nanos
	}
	switch {
	case kind == value.Duration && t.Kind == value.Text:
		return encodeInterval, lastResort
	case kind == value.Timestamp && t.Kind == value.Date:
		return encodeMidnight(count), lastResort
	case kind != t.Kind:
		return nil, 0
	case kind == value.Date:
		return encodeDate, natural
	case kind == value.Duration:
		return encodeDuration, natural
	case kind == value.Time:
		return encodeTime(count), rankOf(schema.Type() == avro.Long)
	default:
		return encodeCount(count), natural
	}
}

type counter func(value.Value) (int64, error)

func nanos(v value.Value) (int64, error) {
	const perMicro = int64(time.Microsecond)
	micros, err := v.Micros()
	if micros > math.MaxInt64/perMicro || micros < math.MinInt64/perMicro {
		return 0, value.ErrOutOfRange
	}
	return micros * perMicro, err
}

func encodeDate(dst []byte, v value.Value, _ *value.Arena) ([]byte, error) {
	days, err := v.Days()
	return AppendLong(dst, int64(days)), err
}

func encodeCount(count counter) Encoder {
	return func(dst []byte, v value.Value, _ *value.Arena) ([]byte, error) {
		n, err := count(v)
		return AppendLong(dst, n), err
	}
}

func encodeMidnight(count counter) Encoder {
	return encodeCount(func(date value.Value) (int64, error) {
		midnight, err := value.ToTimestamp(date)
		if err != nil {
			return 0, err
		}
		return count(midnight)
	})
}

// encodeTime refuses the end of the day, which consumers' libraries would fail on or wrap.
func encodeTime(count counter) Encoder {
	return encodeCount(func(v value.Value) (int64, error) {
		if micros, _ := v.Micros(); micros >= (24 * time.Hour).Microseconds() {
			return 0, errEndOfDay
		}
		return count(v)
	})
}

func encodeDuration(dst []byte, v value.Value, _ *value.Arena) ([]byte, error) {
	const microsPerMilli = 1000
	micros, _ := v.Micros()
	if micros%microsPerMilli != 0 {
		return dst, errDuration
	}
	return appendDuration(dst, [3]int64{0, 0, micros / microsPerMilli})
}

// appendDuration takes months, days and milliseconds.
func appendDuration(dst []byte, parts [3]int64) ([]byte, error) {
	for _, part := range parts {
		if part < 0 || part > math.MaxUint32 {
			return dst, errDuration
		}
		dst = binary.LittleEndian.AppendUint32(dst, uint32(part))
	}
	return dst, nil
}

// intervalUnits are those of ISO 8601, in order, each as a number of months, days or milliseconds.
var intervalUnits = [...]struct {
	letter string
	part   int
	size   int64
}{{"Y", 0, 12}, {"M", 0, 1}, {"W", 1, 7}, {"D", 1, 1}, {"H", 2, 3_600_000}, {"M", 2, 60_000}, {"S", 2, 1000}}

// encodeInterval reads an interval's text, such as P1Y2M3DT4H5M6.5S.
func encodeInterval(dst []byte, v value.Value, _ *value.Arena) ([]byte, error) {
	text, ok := strings.CutPrefix(v.Text(), "P")
	date, clock, _ := strings.Cut(text, "T")
	if !ok || date == "" && clock == "" {
		return dst, errInterval
	}
	var parts [3]int64
	unread := [...]string{date, clock}
	for _, unit := range intervalUnits {
		digits, rest, found := strings.Cut(unread[unit.part/2], unit.letter)
		if !found {
			continue
		}
		n, err := value.ToDecimal(value.OfString(digits))
		if err != nil {
			return dst, errInterval
		}
		if n, err = value.Multiply(n, value.OfInt(unit.size)); err == nil {
			n, err = value.ToInt(n)
		}
		if err != nil || n.Int() > math.MaxUint32 || n.Int() < -math.MaxUint32 {
			return dst, errDuration
		}
		parts[unit.part] += n.Int()
		unread[unit.part/2] = rest
	}
	if unread != [2]string{} {
		return dst, errInterval
	}
	return appendDuration(dst, parts)
}
