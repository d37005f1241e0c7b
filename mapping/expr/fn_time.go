package expr

import (
	"time"

	"walmap/mapping/value"
)

func timeFunctions() map[string]function {
	return map[string]function{
		"parseDate":      patternParser(value.Date),
		"parseTimestamp": patternParser(value.Timestamp),
		"parseInstant":   converterOf("text", value.Text, value.Instant, value.ParseInstant),
		"duration":       converterOf("text", value.Text, value.Duration, value.ParseDuration),
		"toUnix":         converterOf("instant", value.Instant, value.Decimal, value.ToUnix),
		"fromUnix":       {parameters: "seconds", compile: (*compiler).fromUnix},
		"atZone":         {parameters: `x, "zone"`, compile: (*compiler).atZone},
		"date":           {parameters: "x", compile: (*compiler).date},
		"year":           calendarField(time.Time.Year),
		"month":          calendarField(func(t time.Time) int { return int(t.Month()) }),
		"day":            calendarField(time.Time.Day),
		"weekday":        calendarField(func(t time.Time) int { return int(t.Weekday()+6)%7 + 1 }),
		"hour":           calendarField(time.Time.Hour),
		"minute":         calendarField(time.Time.Minute),
	}
}

func converterOf(parameter string, from, to value.Kind, fn func(value.Value) (value.Value, error)) function {
	return function{parameters: parameter, compile: func(c *compiler, call *call) operand {
		return c.unary(value.Of(to), fn, c.want(c.unwrapped(call.args[0]), from))
	}}
}

func patternParser(kind value.Kind) function {
	return function{parameters: `x, "pattern"`, compile: func(c *compiler, call *call) operand {
		x := c.oneOf(call.args[0], value.Text, value.Int, value.Decimal)
		source, ok := c.constantText(call.args[1], "the pattern")
		if !ok {
			return faulty
		}
		pattern, err := value.NewPattern(source, kind)
		if err != nil {
			c.errorAt(call.args[1].offset, codeConstant, "%v", err).
				Fix("use YYYY, MM, DD, HH24, MI, SS, MS and US, and put other letters in double quotes")
			return faulty
		}
		return c.apply(value.Of(kind), func(args []value.Value, arena *value.Arena) (value.Value, error) {
			return pattern.Parse(args[0], arena)
		}, x)
	}}
}

func (c *compiler) fromUnix(call *call) operand {
	seconds := call.args[0]
	if seconds.typ.Kind != value.Int {
		seconds = c.want(seconds, value.Decimal)
	}
	return c.unary(value.Of(value.Instant), value.FromUnix, seconds)
}

// local gives a date or a timestamp. An instant has no date or hour until it is given a zone.
func (c *compiler) local(o operand) operand {
	switch {
	case isLocal(o.typ.Kind):
		return o
	case o.typ.Kind == value.Instant:
		c.errorAt(o.offset, codeType, "an instant has no date or time of day without a zone").
			Fix(`give it one with atZone(x, "UTC")`)
		return faulty
	default:
		return c.want(o, value.Timestamp)
	}
}

func (c *compiler) atZone(call *call) operand {
	x, result := call.args[0], value.Timestamp
	if x.typ.Kind != value.Instant {
		x, result = c.convert(c.local(x), value.Of(value.Timestamp)), value.Instant
	}
	name := c.want(call.args[1], value.Text)
	if !name.constant || name.typ.Nullable {
		return c.binary(value.Of(result), func(v, name value.Value) (value.Value, error) {
			zone := findZone(name.Text())
			if zone == nil {
				return value.Value{}, value.Error("there is no such time zone")
			}
			return value.AtZone(v, zone)
		}, x, name)
	}
	text := name.eval(nil).Text()
	zone := findZone(text)
	if zone == nil {
		c.errorAt(name.offset, codeConstant, "there is no time zone %q", text).
			Fix(`use an IANA name, with its capitals, such as "Europe/Berlin" or "UTC"`)
		return faulty
	}
	return c.unary(value.Of(result), func(v value.Value) (value.Value, error) { return value.AtZone(v, zone) }, x)
}

func (c *compiler) date(call *call) operand {
	x := call.args[0]
	if x.typ.Kind.IsTemporal() {
		x = c.local(x)
	} else {
		x = c.want(c.unwrapped(x), value.Text)
	}
	return c.unary(value.Of(value.Date), value.ToDate, x)
}

func calendarField(field func(time.Time) int) function {
	return function{parameters: "x", compile: func(c *compiler, call *call) operand {
		return c.unary(intType, func(v value.Value) (value.Value, error) {
			if !v.IsFinite() {
				return value.Value{}, value.ErrNotFinite
			}
			return value.OfInt(int64(field(v.Clock()))), nil
		}, c.local(call.args[0]))
	}}
}
