package schemas

import (
	"time"

	"github.com/google/uuid"
	"github.com/hamba/avro/v2"
	decoding "github.com/twmb/avro"
)

const (
	clockLayout = "15:04:05.999999999"
	localLayout = time.DateOnly + "T" + clockLayout
	day         = 24 * time.Hour
)

func plainInteger(logical avro.LogicalType, n int64) any {
	switch logical {
	case avro.Date:
		return time.Unix(n*int64(day/time.Second), 0).UTC().Format(time.DateOnly)
	case avro.TimeMillis:
		return plainClock(n, time.Millisecond)
	case avro.TimeMicros:
		return plainClock(n, time.Microsecond)
	case avro.TimestampMillis:
		return time.UnixMilli(n).UTC().Format(time.RFC3339Nano)
	case avro.TimestampMicros:
		return time.UnixMicro(n).UTC().Format(time.RFC3339Nano)
	case TimestampNanos:
		return time.Unix(0, n).UTC().Format(time.RFC3339Nano)
	case avro.LocalTimestampMillis:
		return time.UnixMilli(n).UTC().Format(localLayout)
	case avro.LocalTimestampMicros:
		return time.UnixMicro(n).UTC().Format(localLayout)
	case LocalTimestampNanos:
		return time.Unix(0, n).UTC().Format(localLayout)
	default:
		return n
	}
}

// plainClock leaves a number that is no time of day as it is, rather than wrap it.
func plainClock(n int64, unit time.Duration) any {
	if n < 0 || n >= int64(day/unit) {
		return n
	}
	return time.Time{}.Add(time.Duration(n) * unit).Format(clockLayout)
}

func plainBytes(schema avro.Schema, b []byte) any {
	switch Logical(schema) {
	case avro.Decimal:
		_, scale := Digits(schema)
		return decoding.RatFromBytes(b, scale).FloatString(scale)
	case avro.UUID:
		return uuid.UUID(b).String()
	case avro.Duration:
		return decoding.DurationFromBytes(b).String()
	default:
		return append([]byte{}, b...) // nil would be null
	}
}
