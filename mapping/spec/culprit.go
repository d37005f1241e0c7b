package spec

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// longestStudiedLine keeps the search for a culprit quick. People do not write longer lines.
const longestStudiedLine = 2000

var (
	leadIn       = regexp.MustCompile(`^[\s,\]}]*(?:&\w+ +)?`)
	keyStart     = regexp.MustCompile(`^(?:(?:"[^"]*"|'[^']*') *:|[^\s"'!#(),:?\[\]{}][^"#(),:?\[\]{}]*:(?: |$)) *`)
	aliasOrBlock = regexp.MustCompile(`^(?:\*[\w-]+|[|>][+\d-]*)$`)
	oneQuoted    = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')$`)
)

// culprit finds the unquoted value that has caused a syntax error, if that is what happened.
func culprit(lines []string, err *yaml.LoadError) (span, bool) {
	line, opened := err.Mark.Line, err.ContextMark.Line
	inFlow := strings.Contains(err.ContextMsg, "flow")
	var suspects []span
	switch {
	case inFlow || strings.Contains(err.ContextMsg, "quoted scalar"):
		// The error may come lines later: a comma in a string makes its closing quote open another, and # hides a bracket.
		suspects = valuesOn(lines, opened, false)
		if strings.Contains(err.ContextMsg, "flow node") {
			suspects = append(valuesOn(lines, line-1, false), suspects...)
		}
	case line >= 1 && line <= len(lines):
		suspects = continuedOn(lines, line)
	}
	suspects = append(suspects, valuesOn(lines, line, inFlow && opened < line)...)
	if i := slices.IndexFunc(suspects, span.misread); i >= 0 {
		return suspects[i], true
	}
	return span{}, false
}

// continuedOn gives the value from further up that runs on to a line, if there is one.
func continuedOn(lines []string, line int) []span {
	for above := line - 1; above > 0; above-- {
		if len(lineStart.FindString(lines[above-1])) < indentation(lines[line-1]) {
			return slices.DeleteFunc(valuesOn(lines, above, false), func(s span) bool { return s.line+len(s.more) < line })
		}
	}
	return nil
}

// valuesOn gives the values that start on a line, other than lists and sets of keys.
func valuesOn(lines []string, line int, flow bool) (values []span) {
	if line < 1 || line > len(lines) || len(lines[line-1]) > longestStudiedLine {
		return nil
	}
	text := lines[line-1]
	for at := len(lineStart.FindString(text)); at < len(text); {
		at += len(leadIn.FindString(text[at:]))
		at += len(keyStart.FindString(text[at:]))
		if at == len(text) || text[at] == '#' {
			break
		}
		if opensCollection(text[at:]) {
			at, flow = at+1, true
			continue
		}
		s := spanAt(lines, line, utf8.RuneCountInString(text[:at])+1, flow)
		values, at = append(values, s), at+max(len(s.text), 1)
	}
	return values
}

// opensCollection tells YAML's own brackets from an expression that starts with one, such as [1, 2] == x.
func opensCollection(text string) bool {
	if text[0] != '{' && text[0] != '[' {
		return false
	}
	for inside := true; inside; inside = strings.HasPrefix(text, ",") {
		end, _ := scanValue(text[1:], true)
		text = text[1+end:]
	}
	if text == "" || text[0] == '#' {
		return true
	}
	end, _ := scanValue(text[1:], true)
	return strings.TrimSpace(text[1:1+end]) == ""
}

// misread tells whether the span looks like one expression, and yet YAML cannot take it as one scalar.
func (s span) misread() bool {
	text := s.whole()
	if s.text == "" || !balanced(text) || oneQuoted.MatchString(text) || aliasOrBlock.MatchString(s.text) {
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
	return err != nil || len(roots) != 1 || len(roots[0].Content) != 2 || roots[0].Content[1].Value != text
}
