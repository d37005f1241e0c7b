package finding

import (
	"strings"
	"unicode"
)

// excerptWidth is how many characters of a long line are shown on each side of the caret.
const excerptWidth = 100

// String gives the place and cause, the line with a caret, and the fixes.
func (f *Finding) String() string {
	var b strings.Builder
	if f.File != "" {
		b.WriteString(f.Place.String() + ": ")
	}
	if f.Warning {
		b.WriteString("warning: ")
	}
	b.WriteString(f.Message)
	if f.Source != "" {
		line, caret := excerpt([]rune(strings.TrimRight(f.Source, " \r")), max(f.Column-1, 0))
		b.WriteString("\n" + line + "\n" + strings.Repeat(" ", caret) + "^")
	}
	return Printable(b.String() + Remedies(f.Fixes))
}

func excerpt(line []rune, column int) (text string, caret int) {
	column = min(column, len(line))
	from, to := max(column-excerptWidth, 0), min(column+excerptWidth, len(line))
	text, caret = string(line[from:to]), column-from
	if from > 0 {
		text, caret = "…"+text, caret+1
	}
	if to < len(line) {
		text += "…"
	}
	return text, caret
}

// Remedies lays out alternative fixes, to follow a message.
func Remedies(fixes []string) string {
	var b strings.Builder
	label := "\n  fix: "
	for _, fix := range fixes {
		b.WriteString(label + strings.ReplaceAll(fix, "\n", "\n       "))
		label = "\n   or: "
	}
	return b.String()
}

// Printable keeps users' text from steering a terminal: only line breaks survive of the control characters.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case r != '\n' && unicode.IsControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
