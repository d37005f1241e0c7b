package value

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const errPatternMismatch Error = "the text does not match the date pattern"

// Pattern reads dates and timestamps the way PostgreSQL's to_date and to_timestamp do, but refuses what they guess at.
type Pattern struct {
	kind  Kind
	parts []part
	width int // of all its fields together
}

// part is a field of digits, or else one literal character.
type part struct {
	field   field
	packed  bool // a field that touches another, so that only its width says where it ends
	literal rune
}

type field uint8

const (
	noField field = iota
	yearField
	monthField
	dayField
	hourField
	minuteField
	secondField
	milliField
	microField
)

var (
	fieldNames  = []string{"", "YYYY", "MM", "DD", "HH24", "MI", "SS", "MS", "US"}
	fieldWidths = []int{0, 4, 2, 2, 2, 2, 2, 3, 6}
)

// NewPattern reads a pattern for Dates or for Timestamps. Its error is for whoever wrote the pattern.
func NewPattern(pattern string, kind Kind) (*Pattern, error) {
	p := &Pattern{kind: kind}
	for quoted := false; pattern != ""; {
		r, size := utf8.DecodeRuneInString(pattern)
		switch f := fieldAt(pattern); {
		case r == '"':
			quoted = !quoted
		case !quoted && f != noField:
			if p.has(f) {
				return nil, fmt.Errorf("the pattern has %s twice", fieldNames[f])
			}
			p.addField(f)
			size = len(fieldNames[f])
		case !quoted && unicode.IsLetter(r) && r != 'T':
			return nil, fmt.Errorf("the pattern has no known field at %q", pattern)
		default:
			p.parts = append(p.parts, part{literal: r})
		}
		pattern = pattern[size:]
	}
	if !p.has(yearField) || p.has(dayField) && !p.has(monthField) {
		return nil, errors.New("the pattern needs YYYY, and MM if it has DD")
	}
	return p, nil
}

func fieldAt(pattern string) field {
	for f := yearField; f <= microField; f++ {
		if name := fieldNames[f]; len(pattern) >= len(name) && strings.EqualFold(pattern[:len(name)], name) {
			return f
		}
	}
	return noField
}

func (p *Pattern) has(f field) bool {
	return slices.ContainsFunc(p.parts, func(part part) bool { return part.field == f })
}

func (p *Pattern) addField(f field) {
	last := len(p.parts) - 1
	packed := last >= 0 && p.parts[last].field != noField
	if packed {
		p.parts[last].packed = true
	}
	p.parts = append(p.parts, part{field: f, packed: packed})
	p.width += fieldWidths[f]
}

// Parse reads a Text, an Int or a Decimal.
func (p *Pattern) Parse(v Value, arena *Arena) (Value, error) {
	if v.kind == Text {
		return p.parse(strings.TrimSpace(v.Text()))
	}
	if v.kind != Int && v.kind != Decimal {
		return Value{}, mismatch(v.kind, Text)
	}
	digits := arena.Keep(appendDecimal(append(arena.Buffer(), '0'), v))
	if len(digits) != p.width || p.parts[0].field == yearField { // else the number has lost the 0 of 01022003
		digits = digits[1:]
	}
	return p.parse(borrow(digits))
}

func (p *Pattern) parse(text string) (Value, error) {
	s := scanner{rest: text}
	c := calendar{month: 1, day: 1}
	for i, part := range p.parts {
		if part.field != noField {
			part.read(&s, &c)
			continue
		}
		if s.rest == "" && !slices.ContainsFunc(p.parts[i:], isDateField) {
			break // the text may stop short of the time, or of its finer fields
		}
		r, size := utf8.DecodeRuneInString(s.rest)
		s.rest = s.rest[size:]
		s.failed = s.failed || size == 0 || r != part.literal && (!isSeparator(r) || !isSeparator(part.literal))
	}
	switch {
	case s.failed || s.rest != "":
		return Value{}, errPatternMismatch
	case c.year == 0:
		return Value{}, ErrNoSuchDate
	default:
		return c.value(p.kind)
	}
}

func isDateField(p part) bool { return yearField <= p.field && p.field <= dayField }

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func (p part) read(s *scanner, c *calendar) {
	fewest, most := 1, fieldWidths[p.field]
	if p.packed || p.field == yearField {
		fewest = most
	}
	switch p.field {
	case yearField:
		c.year = s.number(fewest, most)
	case monthField:
		c.month = s.number(fewest, most)
	case dayField:
		c.day = s.number(fewest, most)
	case hourField:
		c.hour = s.number(fewest, most)
	case minuteField:
		c.minute = s.number(fewest, most)
	case secondField:
		c.second = s.number(fewest, most)
	default:
		c.micros += s.fraction(fewest, most)
	}
}
