package spec

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"walmap/internal/finding"
)

// maxFindings is how many findings are given for one file.
const maxFindings = 500

// reader turns the nodes of one file into values and findings.
type reader struct {
	file   string
	lines  []string
	secret bool            // the file may hold passwords, so findings show neither its lines nor its values
	faulty map[[2]int]bool // the lines and columns of the values that YAML has eaten
	found  finding.List
}

// item is a value and the key that it stands under. The node is nil if the key was left out.
type item struct {
	key  Text
	node *yaml.Node
}

func newReader(file, text string) *reader {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	return &reader{file: file, lines: strings.Split(text, "\n"), faulty: map[[2]int]bool{}}
}

// root parses the file. The name is what findings call its top level.
func (r *reader) root(name string) item {
	root := r.parse()
	if root == nil {
		return item{}
	}
	return item{Text{Value: name, At: r.at(root)}, root}
}

func (r *reader) findings() finding.List {
	if len(r.found) <= maxFindings {
		return r.found.Sorted()
	}
	found := r.found[:maxFindings].Sorted()
	found.Add(finding.Place{File: r.file}, "too-many-findings", "only the first %d findings in this file are shown", maxFindings)
	return found
}

func (r *reader) line(number int) string {
	if number < 1 || number > len(r.lines) {
		return ""
	}
	return r.lines[number-1]
}

func (r *reader) place(line, column int) finding.Place {
	at := finding.Place{File: r.file, Line: max(line, 1), Column: max(column, 1)}
	if !r.secret {
		at.Source = r.line(line)
	}
	return at
}

func (r *reader) at(n *yaml.Node) finding.Place {
	return r.place(n.Line, n.Column)
}

func (r *reader) isFaulty(n *yaml.Node) bool {
	return r.faulty[[2]int{n.Line, n.Column}] && n.Kind == yaml.ScalarNode
}

var harmlessKey = regexp.MustCompile(`^[\pL$_][\pL\d_.-]{0,63}$`)

// show gives a key for a message. In a file with secrets, an odd key may be a scrap of a password.
func (r *reader) show(key string) string {
	switch {
	case harmlessKey.MatchString(key):
		return key
	case r.secret:
		return "this"
	}
	return strconv.Quote(shorten(key))
}

// showKey is show, knowing that a key with no value may be what followed a comma in a password.
func (r *reader) showKey(it item) string {
	if r.secret && isEmpty(it.node) {
		return "this"
	}
	return r.show(it.key.Value)
}

func shorten(text string) string {
	const longest = 80
	if rest := fromColumn(text, longest); rest != "" {
		return text[:len(text)-len(rest)] + "…"
	}
	return text
}

func isEmpty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Style == 0 && n.Value == ""
}

func isNull(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Style == 0 && n.Tag == "!!null"
}

// source gives a node's text and place, whatever its shape.
func (r *reader) source(n *yaml.Node) Text {
	t := Text{
		Value:  n.Value,
		At:     r.at(n),
		Quoted: n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0,
		Faulty: r.isFaulty(n),
		block:  n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0,
	}
	if !r.secret && n.Line >= 1 && n.Line <= len(r.lines) {
		t.lines = r.lines[n.Line-1:]
	}
	return t
}

var shapes = map[yaml.Kind]string{yaml.ScalarNode: "a single value", yaml.SequenceNode: "a list", yaml.MappingNode: "keys with values"}

// is tells whether an item is there and has a shape. Any other shape is a finding.
func (r *reader) is(it item, kind yaml.Kind) bool {
	switch {
	case it.node == nil || r.isFaulty(it.node):
	case it.node.Kind == kind:
		return true
	case !isNull(it.node):
		f := r.found.Add(r.at(it.node), "wrong-shape", "%s takes %s, not %s", it.key.Value, shapes[kind], shapes[it.node.Kind])
		f.Fix("%s", map[yaml.Kind]string{
			yaml.ScalarNode:   "write one value, in quotes if it holds brackets or a colon",
			yaml.SequenceNode: `start each entry with "- "`,
			yaml.MappingNode:  `write each as "key: value", with a space after the colon`,
		}[kind])
	}
	return false
}

// text reads a scalar that must not be left blank.
func (r *reader) text(it item) Text {
	if it.node == nil {
		return Text{}
	}
	t := r.source(it.node)
	if isEmpty(it.node) {
		t.At, t.Faulty = it.key.At, true
		f := r.found.Add(it.key.At, "missing-value", "%s has no value", r.showKey(it))
		if r.mayStudy(it.node) && strings.Contains(r.line(it.node.Line), " #") {
			f.Fix("if the value starts with #, put it in quotes: YAML reads it as a comment")
		}
		f.Fix("give it one, or remove the key")
	} else if !r.is(it, yaml.ScalarNode) {
		t.Faulty = true
	}
	return t
}

// entries reads keys that the user chooses. A null stands for none.
func (r *reader) entries(it item) []item {
	if !r.is(it, yaml.MappingNode) {
		return nil
	}
	entries := make([]item, 0, len(it.node.Content)/2)
	for entry := range slices.Chunk(it.node.Content, 2) {
		entries = append(entries, item{r.source(entry[0]), entry[1]})
	}
	return entries
}

// list reads a sequence. A null stands for an empty one.
func (r *reader) list(it item) []item {
	if !r.is(it, yaml.SequenceNode) {
		return nil
	}
	items := make([]item, len(it.node.Content))
	for i, n := range it.node.Content {
		items[i] = item{Text{Value: it.key.Value, At: r.at(n)}, n}
	}
	return items
}

// oneOrList is list, where a single value needs no brackets.
func (r *reader) oneOrList(it item) []item {
	if it.node != nil && it.node.Kind != yaml.SequenceNode {
		return []item{it}
	}
	return r.list(it)
}

// object is the entries of a mapping node whose keys are fixed.
type object struct {
	item
	keys     map[string]item
	readable bool // it was left out, null or a mapping node, so a key that is not in keys is really missing
	strays   bool // it has unknown keys
}

func (r *reader) object(it item, known []string) object {
	o := object{item: it, keys: map[string]item{}}
	o.readable = it.node == nil || isNull(it.node) || it.node.Kind == yaml.MappingNode
	for _, entry := range r.entries(it) {
		if slices.Contains(known, entry.key.Value) {
			o.keys[entry.key.Value] = entry
			continue
		}
		o.strays = true
		r.unknownKey(entry, it.key.Value, known)
	}
	return o
}

func (r *reader) unknownKey(entry item, owner string, known []string) {
	if f := r.found.Add(entry.key.At, "unknown-key", "%s is not a key of %s", r.showKey(entry), owner); len(r.found) <= maxFindings {
		f.Suggest(entry.key.Value, known)
	}
}

// need gives a key that must be there. The example is of its value.
func (r *reader) need(o object, key, example string) item {
	if o.keys[key].node == nil && o.readable {
		r.found.Add(o.key.At, "missing-key", "%s needs %s", o.key.Value, key).Fix("add %s: %s", key, example)
	}
	return o.keys[key]
}

// oneOf checks that a text is among some words.
func (r *reader) oneOf(t Text, key string, words ...string) Text {
	if t.Usable() && !slices.Contains(words, t.Value) {
		t.Faulty = true
		what := "this"
		if !r.secret {
			what = r.show(t.Value)
		}
		r.found.Add(t.At, "unknown-value", "%s is not a value that %s takes", what, key).Suggest(t.Value, words)
	}
	return t
}

// word reads one of some words, of which the first is the default.
func (r *reader) word(it item, words ...string) Text {
	t := r.oneOf(r.text(it), it.key.Value, words...)
	if !t.Usable() {
		t.Value = words[0]
	}
	return t
}

// truth reads true or false.
func (r *reader) truth(t Text, key string) bool {
	t.Value = strings.ToLower(t.Value)
	return r.oneOf(t, key, "true", "false").Value == "true"
}

func (r *reader) flag(it item) bool {
	return r.truth(r.text(it), it.key.Value)
}
