package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"walmap/internal/finding"
)

// MaxFileSize is the most bytes that a YAML file may have.
const MaxFileSize = 4 << 20

const (
	maxDepth = 100
	// To get past a syntax error the file is parsed again, so often and up to so many bytes in all.
	maxRepairs  = 50
	maxReparsed = 2 * MaxFileSize
)

var errTooDeep = errors.New("too deep")

// parse gives the cleaned root of the file's one document, or nil with a finding.
func (r *reader) parse() *yaml.Node {
	lines := slices.Clone(r.lines)
	for budget := maxReparsed; ; {
		text := strings.Join(lines, "\n")
		documents, err := loadDocuments(text)
		if err == nil {
			return r.onlyDocument(documents)
		}
		budget -= len(text)
		var syntax *yaml.LoadError
		if !errors.As(err, &syntax) {
			syntax = &yaml.LoadError{Message: err.Error()}
		}
		if syntax.Message == errTooDeep.Error() {
			r.tooDeep(r.place(syntax.Mark.Line, syntax.Mark.Column))
			return nil
		}
		if len(r.found) == 0 && r.pasted() {
			return nil
		}
		meant, ok := culprit(lines, syntax)
		if !ok {
			r.syntaxError(text, syntax)
			return nil
		}
		r.eaten(meant, meant.hazard())
		if budget < 0 || len(r.found) >= maxRepairs {
			return nil
		}
		meant.mask(lines)
	}
}

// loadDocuments gives the roots of the first two documents that are not empty.
func loadDocuments(text string) ([]*yaml.Node, error) {
	limits := loaderlimits.New(loaderlimits.DepthFunc(func(depth int, _ *yaml.DepthContext) error {
		if depth > maxDepth {
			return errTooDeep
		}
		return nil
	}))
	loader, err := yaml.NewLoader(bytes.NewReader(joinSurrogates([]byte(text))), yaml.WithPlugin(limits))
	var roots []*yaml.Node
	for err == nil && len(roots) < 2 {
		var document yaml.Node
		if err = loader.Load(&document); err == nil && len(document.Content) > 0 && !isEmpty(document.Content[0]) {
			roots = append(roots, document.Content[0])
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return roots, err
}

var surrogatePair = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)

// joinSurrogates rewrites the one escape that JSON has and YAML lacks.
func joinSurrogates(text []byte) []byte {
	if !json.Valid(text) {
		return text
	}
	return surrogatePair.ReplaceAllFunc(text, func(escape []byte) []byte {
		var s string
		if json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &s) != nil || s == `\` {
			return escape
		}
		return []byte(s)
	})
}

func (r *reader) onlyDocument(roots []*yaml.Node) *yaml.Node {
	if len(roots) == 0 {
		r.found.Add(r.place(1, 1), "empty-file", "this file is empty").Fix("fill it in, or delete it")
		return nil
	}
	if len(roots) > 1 {
		r.found.Add(r.at(roots[1]), "second-document", "a second YAML document starts here, and a file holds only one").
			Fix("move what follows --- to a file of its own")
	}
	if c := (cleaner{reader: r, sizes: map[*yaml.Node]size{}}); !c.clean(roots[0], false, 1) {
		return nil
	}
	return roots[0]
}

func (r *reader) tooDeep(at finding.Place) {
	r.found.Add(at, "too-deep", "this is nested more than %d levels deep", maxDepth).Fix("flatten it")
}

var oddSpace = regexp.MustCompile(`^([ -]*(?:[\w$.]+:)?)[\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}]`)

// pasted reports what comes along when a file is copied from a web page or a chat, and YAML trips over only later.
func (r *reader) pasted() bool {
	for i, line := range r.lines {
		if strings.HasPrefix(line, "```") {
			r.found.Add(r.place(i+1, 1), "yaml-syntax", "this is a Markdown code fence, not YAML").Fix("remove the lines that start with ```")
			return true
		}
		if match := oddSpace.FindStringSubmatch(line); match != nil {
			r.found.Add(r.place(i+1, len(match[1])+1), "yaml-syntax", "this is a no-break or other special space, which YAML takes for text").
				Fix("replace each such space in the file with an ordinary one")
			return true
		}
	}
	return false
}

var quotedInMessage = regexp.MustCompile(` '[^']{2,}'`)

func (r *reader) syntaxError(text string, err *yaml.LoadError) {
	if err.Stage == yaml.ReaderStage {
		r.unreadableCharacter(text, err)
		return
	}
	mark, message := err.Mark, err.Message
	if r.secret {
		message = quotedInMessage.ReplaceAllString(message, "")
	}
	fix := "indent the keys of one level alike, put a space after each colon, and put text that holds : or # in quotes"
	switch {
	case strings.Contains(message, "anchor"):
		fix = "put the value in quotes, or if it is meant as an alias, mark an earlier value with &name"
	case strings.Contains(message, "escape"):
		fix = `inside double quotes write \\ for a backslash, or use single quotes`
	case strings.Contains(err.ContextMsg, "quoted scalar"):
		mark, fix = err.ContextMark, "close the quote that opens here"
	case strings.Contains(err.ContextMsg, "flow") && err.ContextMark.Line != mark.Line:
		fix = fmt.Sprintf("look for a missing comma, or close the bracket that opens on line %d", err.ContextMark.Line)
	case strings.Contains(err.ContextMsg, "flow"):
		fix = "look for a missing comma or bracket"
	case strings.HasPrefix(strings.TrimLeft(r.line(mark.Line), " "), "\t"):
		fix = "indent with spaces, not tabs"
	case strings.Contains(text, "\n<<<<<<< ") || strings.HasPrefix(text, "<<<<<<< "):
		fix = "resolve the merge conflict that is marked in this file"
	}
	r.found.Add(r.place(mark.Line, mark.Column), "yaml-syntax", "this is not valid YAML: %s", message).Fix("%s", fix)
}

func (r *reader) unreadableCharacter(text string, err *yaml.LoadError) {
	before := text[:min(err.Mark.Index, len(text))]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	at := r.place(strings.Count(before, "\n")+1, column)
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		r.found.Add(at, "file-encoding", "this file is not UTF-8").Fix("save it as UTF-8")
		return
	}
	r.found.Add(at, "yaml-syntax", "YAML does not allow the control character here").Fix("remove it")
}
