package spec

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// valueWeight is what each value counts towards the limit on aliases, beside its text.
const valueWeight = 32

// cleaner leaves a tree with no aliases, merge keys, duplicate keys or scraps of eaten expressions.
type cleaner struct {
	*reader
	sizes   map[*yaml.Node]size // of the anchored nodes that are complete
	total   size                // the weight so far, and the greatest depth within the node being cleaned
	aliased int                 // the weight that aliases have added
}

type size struct{ weight, depth int }

// clean reports false if the file is past a limit and must be read no further.
func (c *cleaner) clean(n *yaml.Node, flow bool, depth int) bool {
	if n.Kind == yaml.AliasNode {
		return c.expand(n, depth)
	}
	if depth > maxDepth {
		c.tooDeep(c.at(n))
		return false
	}
	before := c.total
	c.total = size{before.weight + valueWeight + len(n.Value), depth}
	flow = flow || n.Style&yaml.FlowStyle != 0
	c.dropScraps(n, flow)
	for _, child := range n.Content {
		if !c.clean(child, flow, depth+1) {
			return false
		}
	}
	if n.Kind == yaml.MappingNode {
		c.settleKeys(n)
	}
	if n.Anchor != "" {
		c.sizes[n] = size{c.total.weight - before.weight, c.total.depth - depth}
	}
	c.total.depth = max(c.total.depth, before.depth)
	return true
}

func (c *cleaner) expand(alias *yaml.Node, depth int) bool {
	added, complete := c.sizes[alias.Alias]
	c.aliased += added.weight
	c.total = size{c.total.weight + added.weight, max(c.total.depth, depth+added.depth)}
	switch {
	case !complete:
		c.found.Add(c.at(alias), "alias-limit", "this alias stands inside the value that it names").Fix("write the value out")
	case c.aliased > MaxFileSize:
		c.found.Add(c.at(alias), "alias-limit", "aliases add more than %d MiB to this file", MaxFileSize>>20).
			Fix("use fewer aliases of aliases, or split the file")
	case c.total.depth > maxDepth:
		c.tooDeep(c.at(alias))
	default:
		*alias = *alias.Alias
		return true
	}
	return false
}

// dropScraps reports the children that YAML has misread, and removes the extra children it has made of them.
func (c *cleaner) dropScraps(n *yaml.Node, flow bool) {
	step := 1
	if n.Kind == yaml.MappingNode {
		step = 2
	}
	var last span
	kept := n.Content[:0]
	for entry := range slices.Chunk(n.Content, step) {
		if last.covers(entry[0]) || step == 2 && flow && c.afterComma(kept, entry) {
			continue
		}
		if step == 2 && isTagged(entry[0]) {
			c.tag(entry[0])
		}
		if s, ok := c.misread(entry[step-1], flow); ok {
			c.eaten(s, s.hazard())
			last = s
			*entry[step-1] = yaml.Node{Kind: yaml.ScalarNode, Value: "_", Line: s.line, Column: s.column}
		}
		kept = append(kept, entry...)
	}
	n.Content = kept
}

func (c *cleaner) misread(n *yaml.Node, flow bool) (span, bool) {
	switch {
	case isTagged(n) && !c.mayStudy(n):
		c.tag(n)
	case isTagged(n):
		if s := spanAt(c.lines, n.Line, n.Column, flow); strings.HasPrefix(s.text, "!") && !standardTag.MatchString(s.text) {
			return s, true
		}
		c.tag(n)
	case n.Kind == yaml.MappingNode && len(n.Content) == 2 && strings.Contains(n.Content[0].Value, " ? ") && c.mayStudy(n):
		s := spanAt(c.lines, n.Line, n.Column, flow)
		return s, strings.HasPrefix(s.text, n.Content[0].Value+" :")
	case flow:
		return c.cutShort(n, flow)
	}
	return span{}, false
}

// afterComma reports a key with no colon that follows a plain value, as in {A: one, two}.
func (c *cleaner) afterComma(before, entry []*yaml.Node) bool {
	if len(before) == 0 || !isEmpty(entry[1]) || entry[0].Kind != yaml.ScalarNode || !c.mayStudy(entry[0]) {
		return false
	}
	value := before[len(before)-1]
	rest := fromColumn(c.line(value.Line), value.Column)
	if value.Kind != yaml.ScalarNode || value.Style != 0 || value.Line != entry[0].Line || isEmpty(value) {
		return false
	}
	end := len(rest) - len(fromColumn(c.line(value.Line), entry[0].Column)) + len(entry[0].Value)
	if end <= 0 || end >= len(rest) || strings.HasPrefix(strings.TrimSpace(rest[end:]), ":") {
		return false
	}
	s := span{line: value.Line, column: value.Column, text: rest[:end], flow: true}
	if last := len(c.found) - 1; c.isFaulty(value) && c.found[last].Place == c.at(value) { // a further comma in one value
		c.found = c.found[:last]
	}
	c.eaten(s, s.hazard())
	return true
}

var standardTag = regexp.MustCompile(`^!!(?:str|int|float|bool|null|binary|timestamp|seq|map|set)\b`)

func isTagged(n *yaml.Node) bool {
	return n.Style&yaml.TaggedStyle != 0 || n.Tag == "!"
}

func (c *cleaner) tag(n *yaml.Node) {
	c.faulty[[2]int{n.Line, n.Column}] = true
	c.found.Add(c.at(n), "yaml-tag", "YAML tags have no meaning here").Fix("remove the tag: every value is read as it is written")
}

// settleKeys drops duplicate keys, and replaces each merge key by the entries that it brings.
func (c *cleaner) settleKeys(n *yaml.Node) {
	first := make(map[string]*yaml.Node, len(n.Content)/2)
	var own, settled []*yaml.Node
	for entry := range slices.Chunk(n.Content, 2) {
		key := entry[0]
		switch earlier := first[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			c.found.Add(c.at(key), "wrong-shape", "a key must be plain text").Fix("put it in quotes")
		case earlier != nil:
			c.found.Add(c.at(key), "duplicate-key", "%s is given twice: first on line %d", c.show(key.Value), earlier.Line).
				Fix("remove one of the two")
		default:
			first[key.Value], own = key, append(own, entry...)
		}
	}
	for entry := range slices.Chunk(own, 2) {
		if entry[0].Tag != "!!merge" {
			settled = append(settled, entry...)
			continue
		}
		for merged := range slices.Chunk(c.merged(entry[1]), 2) {
			if first[merged[0].Value] == nil {
				first[merged[0].Value], settled = merged[0], append(settled, merged...)
			}
		}
	}
	n.Content = settled
}

func (c *cleaner) merged(n *yaml.Node) (entries []*yaml.Node) {
	switch n.Kind {
	case yaml.MappingNode:
		return n.Content
	case yaml.SequenceNode:
		for _, item := range n.Content {
			entries = append(entries, c.merged(item)...)
		}
	default:
		c.found.Add(c.at(n), "wrong-shape", "<< merges keys, and this value has none").Fix("write <<: *name, where &name marks keys")
	}
	return entries
}
