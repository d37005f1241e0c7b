package schemas

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"walmap/internal/finding"
)

const (
	deepestJSON         = 200
	mostFindingsPerFile = 100
)

// file is the text of one schema file.
type file struct {
	name       string
	text       string
	lineStarts []int
	findings   finding.List
}

func newFile(name, text string) *file {
	f := &file{name: name, text: text}
	offset := 0
	for line := range strings.SplitAfterSeq(text, "\n") {
		f.lineStarts = append(f.lineStarts, offset)
		offset += len(line)
	}
	return f
}

func (f *file) place(offset int) finding.Place {
	line, _ := slices.BinarySearch(f.lineStarts, offset+1)
	start := f.lineStarts[line-1]
	source, _, _ := strings.Cut(f.text[start:], "\n")
	return finding.Place{File: f.name, Line: line, Column: utf8.RuneCountInString(f.text[start:offset]) + 1, Source: source}
}

func (f *file) full() bool {
	return len(f.findings) >= mostFindingsPerFile && f.findings.Err() != nil
}

func (f *file) report(offset int, code, format string, args ...any) *finding.Finding {
	if f.full() {
		return &finding.Finding{}
	}
	return f.findings.Add(f.place(offset), code, format, args...)
}

// node is a JSON value that knows its place and keeps its spelling.
type node struct {
	gjson.Result
	file     *file
	key      gjson.Result // set for an object's members
	children []*node      // an array's elements or an object's members

	defines *definition // set for a record, enum or fixed
	refers  *definition // set for a use of one by name
}

// parse gives the file's JSON value, or nil after a finding.
func (f *file) parse() *node {
	if strings.TrimSpace(f.text) == "" {
		f.report(0, "schema-syntax", "the file is empty").Fix("write an Avro schema in it, or delete it")
		return nil
	}
	if !utf8.ValidString(f.text) {
		f.report(strings.IndexRune(f.text, utf8.RuneError), "schema-syntax", "this is not UTF-8").Fix("save the file as UTF-8")
		return nil
	}
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(f.text), new(json.RawMessage))); ok {
		f.reportSyntax(bad)
		return nil
	}
	root := &node{Result: gjson.Parse(f.text), file: f}
	if !root.grow(1) {
		return nil
	}
	return root
}

func (f *file) reportSyntax(bad *json.SyntaxError) {
	offset := int(bad.Offset) - 1
	for offset > 0 && !utf8.RuneStart(f.text[offset]) {
		offset--
	}
	found := f.report(offset, "schema-syntax", "this is not valid JSON: %v", bad)
	switch culprit, _ := utf8.DecodeRuneInString(f.text[offset:]); {
	case strings.ContainsRune("/#", culprit):
		found.Fix(`JSON has no comments: move the text into a "doc"`)
	case strings.ContainsRune("'‘’“”", culprit):
		found.Fix(`use straight double quotes (")`)
	case strings.ContainsRune("]}", culprit) && strings.HasSuffix(strings.TrimSpace(f.text[:offset]), ","):
		found.Fix("remove the comma before %c", culprit)
	case culprit == '`':
		found.Fix("remove the lines of the Markdown code fence")
	case unicode.Is(unicode.Zs, culprit) && culprit != ' ':
		found.Fix("replace this no-break or other special space with an ordinary one")
	case culprit == 0:
		found.Fix("save the file as UTF-8")
	default:
		found.Fix("look for a missing comma, quote or bracket at or before this place")
	}
}

func (n *node) grow(depth int) (ok bool) {
	if n.Type != gjson.JSON {
		return true
	}
	if depth > deepestJSON {
		n.report("schema-limit", "the JSON is nested more than %d levels deep", deepestJSON).Fix("flatten the schema")
		return false
	}
	ok = true
	seen := map[string]bool{}
	n.ForEach(func(key, value gjson.Result) bool {
		child := &node{Result: value, file: n.file, key: key}
		n.children = append(n.children, child)
		if key.Type == gjson.String {
			if seen[key.Str] {
				n.file.report(key.Index, "schema-syntax", "the key %s is given twice", key.Raw).Fix("remove one of them")
				ok = false
			}
			seen[key.Str] = true
		}
		ok = ok && child.grow(depth+1)
		return ok
	})
	return ok
}

// member gives an object's member, or nil.
func (n *node) member(key string) *node {
	if n != nil && n.IsObject() {
		for _, child := range n.children {
			if child.key.Str == key {
				return child
			}
		}
	}
	return nil
}

// text gives the content of a member that is a string.
func (n *node) text(key string) string {
	if m := n.member(key); m != nil {
		return m.Str
	}
	return ""
}

// elements gives the elements of a member that is an array.
func (n *node) elements(key string) []*node {
	if m := n.member(key); m != nil && m.IsArray() {
		return m.children
	}
	return nil
}

func (n *node) integer(bits int) (value int64, ok bool) {
	if n == nil {
		return 0, false
	}
	value, err := strconv.ParseInt(n.Raw, 10, bits)
	return value, err == nil
}

func (n *node) place() finding.Place {
	return n.file.place(n.Index)
}

func (n *node) report(code, format string, args ...any) *finding.Finding {
	return n.file.report(n.Index, code, format, args...)
}

func (n *node) compact() string {
	return n.Get("@ugly").Raw
}

// brief gives the value as written, cut short for a message.
func (n *node) brief() string {
	const longest = 60
	if text := []rune(n.compact()); len(text) > longest {
		return string(text[:longest]) + "…"
	}
	return n.compact()
}
