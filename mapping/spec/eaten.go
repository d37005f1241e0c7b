package spec

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// span is a value as its author meant it, which YAML may have cut short or read as something else.
type span struct {
	line, column int
	text         string // its first line
	more         []string
	flow         bool // inside {} or []
}

func (s span) whole() string {
	return strings.Join(append([]string{s.text}, s.more...), " ")
}

func (s span) covers(n *yaml.Node) bool {
	return n.Line == s.line && n.Column >= s.column && n.Column < s.column+utf8.RuneCountInString(s.text)
}

// mask puts a harmless scalar of the same width in the span's place, so that the rest of the file can be read.
func (s span) mask(lines []string) {
	line := lines[s.line-1]
	rest := fromColumn(line, s.column)
	blank := "_" + strings.Repeat(" ", utf8.RuneCountInString(s.text)-1)
	lines[s.line-1] = line[:len(line)-len(rest)] + blank + rest[len(s.text):]
	clear(lines[s.line : s.line+len(s.more)])
}

// hazard says what YAML makes of the span.
func (s span) hazard() string {
	text := s.whole()
	switch {
	case text[0] == '!':
		return "YAML reads a leading ! as a tag"
	case text[0] == '"' || text[0] == '\'':
		return "YAML ends a value that starts with a quote at the closing quote"
	case text[0] == '[' || text[0] == '{':
		return "YAML reads a leading " + text[:1] + " as the start of a list or of keys"
	case strings.ContainsRune("*&|>%@`-?", rune(text[0])):
		return "YAML has a meaning of its own for this value's first character"
	case strings.Contains(text, " #"):
		return `YAML reads " #" as the start of a comment`
	case strings.Contains(text+" ", ": "):
		return `YAML reads ": " as the end of a key`
	}
	return "inside {} or [], YAML ends a value at a comma or a bracket"
}

// quoted gives the span in a form that YAML leaves alone.
func (s span) quoted() string {
	text := s.whole()
	switch {
	case strings.Contains(text, "'") && !strings.ContainsAny(text, `"\`):
		return `"` + text + `"`
	case strings.Contains(text, "'") && !s.flow:
		return ">-\n  " + text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

func (r *reader) eaten(s span, cause string) {
	r.faulty[[2]int{s.line, s.column}] = true
	f := r.found.Add(r.place(s.line, s.column), "needs-quotes", "this value needs quotes: %s", cause)
	if r.secret {
		f.Fix("put the whole value in single quotes")
		return
	}
	f.Fix("write %s", s.quoted())
}

const mostContinuations = 30

// lineStart matches indentation and the dashes of list entries.
var lineStart = regexp.MustCompile(`^ *(?:- +)*`)

// spanAt reads the value that starts at a place.
func spanAt(lines []string, line, column int, flow bool) span {
	s := span{line: line, column: column, flow: flow}
	if line < 1 || line > len(lines) {
		return s
	}
	rest := fromColumn(lines[line-1], column)
	end, _ := scanValue(rest, flow)
	s.text = strings.TrimRightFunc(rest[:end], unicode.IsSpace)
	if flow || end < len(rest) {
		return s
	}
	margin := len(lineStart.FindString(lines[line-1]))
	for _, next := range lines[line:min(line+mostContinuations, len(lines))] {
		before := s.whole() + " "
		joined := before + strings.TrimSpace(next)
		if end, _ = scanValue(joined, false); end <= len(before) || indentation(next) <= margin {
			break
		}
		s.more = append(s.more, strings.TrimSpace(joined[len(before):end]))
	}
	return s
}

// scanValue finds where a value ends if brackets and quotes count as they do in an expression.
func scanValue(text string, flow bool) (end int, balanced bool) {
	var quote, previous rune
	depth := 0
	for i, c := range text {
		switch {
		case quote != 0 && previous == '\\':
			c = 0
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case strings.ContainsRune("\"'`", c) && !unicode.IsLetter(previous) && !unicode.IsDigit(previous):
			quote = c
		case strings.ContainsRune("([{", c):
			depth++
		case depth > 0 && strings.ContainsRune(")]}", c):
			depth--
		case depth == 0 && (c == '#' && unicode.IsSpace(previous) || flow && strings.ContainsRune(",]}", c)):
			return i, true
		}
		previous = c
	}
	return len(text), depth == 0 && quote == 0
}

func balanced(text string) bool {
	_, ok := scanValue(text, false)
	return ok
}

// mayStudy tells whether a node's line may be read again by hand, which takes time for each node on it.
func (r *reader) mayStudy(n *yaml.Node) bool {
	return len(r.line(n.Line)) <= longestStudiedLine
}

// cutShort tells whether YAML ended a plain scalar inside brackets or quotes that the line goes on to close.
func (r *reader) cutShort(n *yaml.Node, flow bool) (span, bool) {
	if n.Kind != yaml.ScalarNode || n.Style != 0 || balanced(n.Value) || !r.mayStudy(n) {
		return span{}, false
	}
	s := spanAt(r.lines, n.Line, n.Column, flow)
	whole := s.whole()
	return s, len(whole) > len(n.Value) && strings.HasPrefix(whole, n.Value) && balanced(whole)
}

func fromColumn(line string, column int) string {
	for i := range line {
		if column--; column <= 0 {
			return line[i:]
		}
	}
	return ""
}

func indentation(line string) int {
	return len(line) - len(strings.TrimLeft(line, " "))
}
