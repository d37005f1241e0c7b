package expr

import (
	"regexp"
	"strings"

	"github.com/expr-lang/expr/file"
)

// habits are what people write out of habit from SQL and other languages, by the text at which the parser stops.
var habits = []struct {
	text *regexp.Regexp
	fix  string
}{
	{regexp.MustCompile(`^=`), "compare with =="},
	{regexp.MustCompile(`^>`), "write != for <>"},
	{regexp.MustCompile(`^&`), "write && for and, or bitand(a, b)"},
	{regexp.MustCompile(`^::`), "convert with string(x), int(x), decimal(x), float(x) or date(x)"},
	{regexp.MustCompile(`^[#.]`), "# and .name stand for an element only inside map, filter and their kin; elsewhere write row.name"},
	{regexp.MustCompile(`^,`), "a list is written [a, b]"},
	{regexp.MustCompile(`^(?i)is\b`), "write x == nil or x != nil"},
	{regexp.MustCompile(`^(?i)(and|or|not|in)\b`), "write and, or, not and in in lower case"},
	{regexp.MustCompile(`^(?i)i?like\b`), "use contains, startsWith, endsWith or matches"},
	{regexp.MustCompile(`^(?i)between\b`), "write low <= x <= high"},
	{regexp.MustCompile(`^(?i)when\b`), "write condition ? a : b"},
	{regexp.MustCompile(`^[“”‘’]`), `use straight quotes: " or '`},
}

var tokenName = regexp.MustCompile(`token (?:\w+\((".*")\)|EOF)`)

func (c *compiler) syntaxError(err *file.Error) {
	offset := min(err.From, len(c.source))
	if strings.Contains(err.Message, "nesting depth") {
		c.refuseSize(0, "nested too deeply")
		return
	}
	var message, fix string
	switch {
	case strings.HasSuffix(err.Message, "EOF"):
		message, fix = "the expression ends too soon", "complete it, and close every bracket"
	case strings.HasPrefix(err.Message, "invalid integer literal"):
		message, fix = "the integer does not fit 64 bits", "write it as a decimal, with .0 after it"
	case strings.Contains(err.Message, "coalesce"):
		message, fix = "?? cannot be followed by another operator", "add parentheses: (a ?? b) + c"
	case strings.Contains(err.Message, "not terminated"):
		message, fix = "the text has no closing quote", "close it with the quote that opens it"
	default:
		message, fix = tokenName.ReplaceAllString(err.Message, "$1"), habitFix(string(c.source[offset:]))
	}
	c.errorAt(offset, codeSyntax, "%s", message).Fix("%s", fix)
}

func habitFix(rest string) string {
	for _, habit := range habits {
		if habit.text.MatchString(rest) {
			return habit.fix
		}
	}
	return `write an expression such as row.name, row["Odd Name"] or "text"`
}
