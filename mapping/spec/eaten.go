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

// spanAt reads the value that starts at a place.
func spanAt(lines []string, line, column int, flow bool) span {
	s := span{line: line, column: column, flow: flow}
	if line < 1 || line > len(lines) {
		return s
	}
	rest := fromColumn(lines[line-1], column)
	end, _ := scanValue(rest, flow)
	s.text = strings.TrimRightFunc(rest[:end], unicode.IsSpace)
	if flow {
		return s
	}
	margin := len(lineStart.FindString(lines[line-1]))
	for _, next := range lines[line:] {
		text := strings.TrimSpace(next)
		if text == "" || indentation(next) <= margin {
			break
		}
		s.more = append(s.more, text)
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

// cutShort tells whether YAML ended a plain scalar inside brackets or quotes that the line goes on to close.
func (r *reader) cutShort(n *yaml.Node, flow bool) (span, bool) {
	if n.Kind != yaml.ScalarNode || n.Style != 0 || balanced(n.Value) || r.exhausted() {
		return span{}, false
	}
	s := spanAt(r.lines, n.Line, n.Column, flow)
	return s, len(s.text) > len(n.Value) && strings.HasPrefix(s.text, n.Value) && balanced(s.text)
}

var (
	lineStart = regexp.MustCompile(`^ *(?:- +)*`)
	leadIn    = regexp.MustCompile(`^[\s,\]}]*(?:&\w+ +)?`)
	keyStart  = regexp.MustCompile(`^(?:(?:"[^"]*"|'[^']*') *:|[^\s"'!#(),:?\[\]{}][^"#(),:?\[\]{}]*:(?: |$)) *`)
	oneQuoted = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')$`)
)

// culprit finds the unquoted value that has caused a syntax error, if that is what happened.
func culprit(lines []string, err *yaml.LoadError) (span, bool) {
	line := err.Mark.Line
	if line < 1 || line > len(lines) {
		return span{}, false
	}
	flow := strings.Contains(err.ContextMsg, "flow") && err.ContextMark.Line < line
	if s, ok := lastValue(lines, line, err.Mark.Column, flow); ok && s.misread() {
		return s, true
	}
	// The line may continue a value from above.
	for above := line - 1; above > 0 && !flow; above-- {
		if len(lineStart.FindString(lines[above-1])) < indentation(lines[line-1]) {
			s, ok := lastValue(lines, above, len(lines[above-1]), false)
			return s, ok && s.line+len(s.more) >= line && s.misread()
		}
	}
	return span{}, false
}

// lastValue gives the last value on a line that starts no later than a column.
func lastValue(lines []string, line, column int, flow bool) (last span, ok bool) {
	text := lines[line-1]
	limit := len(text) - len(fromColumn(text, column))
	start := -1
	for at := len(lineStart.FindString(text)); at <= limit && at < len(text); {
		at += len(leadIn.FindString(text[at:]))
		at += len(keyStart.FindString(text[at:]))
		if at > limit || at == len(text) || text[at] == '#' {
			break
		}
		if opensCollection(text[at:], flow) {
			at, flow = at+1, true
			continue
		}
		end, _ := scanValue(text[at:], flow)
		start, last.flow, at = at, flow, at+max(end, 1)
	}
	if start < 0 {
		return span{}, false
	}
	return spanAt(lines, line, utf8.RuneCountInString(text[:start])+1, last.flow), true
}

// opensCollection tells YAML's own brackets from an expression that starts with one, such as [1, 2] == x.
func opensCollection(text string, flow bool) bool {
	if text[0] != '{' && text[0] != '[' {
		return false
	}
	end, closed := scanValue(text, flow)
	value := strings.TrimSpace(text[:end])
	return !closed || strings.HasSuffix(value, "}") || strings.HasSuffix(value, "]")
}

// misread tells whether the span looks like one expression, and yet YAML cannot take it as one scalar.
func (s span) misread() bool {
	text := s.whole()
	if s.text == "" || !balanced(text) || oneQuoted.MatchString(text) {
		return false
	}
	if len(s.more) > 0 && keyStart.MatchString(s.more[0]) && balanced(s.text) && !strings.Contains(s.text, "?") {
		return false // a key that is indented too far
	}
	document := "k: " + text
	if s.flow {
		document = "{" + document + "}"
	}
	roots, err := loadDocuments(document)
	return err != nil || len(roots[0].Content) != 2 || roots[0].Content[1].Value != text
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
