package testrun

import (
	"regexp"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"walmap/mapping/spec"
)

// longestFlow is how many bytes of JSON a list or record may have and still be written on one line.
const longestFlow = 80

// bareWord is text that needs no quotes, unless it is a word that YAML knows, which the encoder sees to.
var bareWord = regexp.MustCompile(`^\pL[\pL\pN_.-]*( [\pL\pN_.-]+)*$`)

// revisedList gives a test's `expect` as it must be to pass. Events that are still there keep their comments, and go
// on leaving out the fields that they left out.
func revisedList(old *yaml.Node, test *spec.Test, events []gjson.Result) *yaml.Node {
	list := inheriting(old, &yaml.Node{Kind: yaml.SequenceNode})
	for _, p := range align(test.Expect, events) {
		switch {
		case p.want < 0:
			event := newNode(events[p.got].Get("{contract,key,value}"))
			event.Style = 0
			list.Content = append(list.Content, event)
		case p.got >= 0:
			list.Content = append(list.Content, revised(resolved(old).Content[p.want], asConstant(test.Expect[p.want]), events[p.got]))
		}
	}
	return list
}

// revised leaves old as it is, since an alias may stand for it.
func revised(old *yaml.Node, want *spec.Constant, got gjson.Result) *yaml.Node {
	if matches(want, got) {
		return old
	}
	children := resolved(old).Content
	node := inheriting(old, &yaml.Node{Kind: resolved(old).Kind, Style: resolved(old).Style})
	switch {
	case want.Kind == spec.Object && got.IsObject():
		members := got.Map()
		for _, member := range want.Members {
			i := keyIndex(resolved(old), member.Name.Value)
			if value, ok := members[member.Name.Value]; ok && i >= 0 {
				node.Content = append(node.Content, children[i], revised(children[i+1], member.Value, value))
			}
		}
	case want.Kind == spec.List && got.IsArray() && len(children) > 0:
		for i, item := range got.Array() {
			if i < len(children) {
				node.Content = append(node.Content, revised(children[i], want.Items[i], item))
			} else {
				node.Content = append(node.Content, newNode(item))
			}
		}
	default:
		return inheriting(old, newNode(got))
	}
	return node
}

func inheriting(old, node *yaml.Node) *yaml.Node {
	node.Anchor, node.HeadComment, node.LineComment, node.FootComment = old.Anchor, old.HeadComment, old.LineComment, old.FootComment
	return node
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// keyIndex gives the place of a key in a mapping's Content, or -1. Its value comes next.
func keyIndex(mapping *yaml.Node, name string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return i
		}
	}
	return -1
}

func newNode(value gjson.Result) *yaml.Node {
	switch value.Type {
	case gjson.String:
		node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value.Str}
		if !bareWord.MatchString(value.Str) {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node
	case gjson.JSON:
		return newCollection(value)
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: value.Raw}
	}
}

func newCollection(value gjson.Result) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	if len(value.Raw) <= longestFlow {
		node.Style = yaml.FlowStyle
	}
	for key, member := range value.ForEach {
		if value.IsObject() {
			node.Content = append(node.Content, newNode(key))
		}
		node.Content = append(node.Content, newNode(member))
	}
	if value.IsObject() {
		node.Kind = yaml.MappingNode
	}
	return node
}
