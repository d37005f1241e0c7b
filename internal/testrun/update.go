package testrun

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"walmap/internal/finding"
	"walmap/internal/project"
	"walmap/internal/projectfile"
	"walmap/mapping/spec"
)

const byteOrderMark = "\uFEFF"

// update rewrites the expectations of a file's tests that differ from their events, and marks them Updated.
func update(p *project.Project, file *spec.TestFile, all []*Result) error {
	results := byTest(file, all)
	if !slices.ContainsFunc(results, (*Result).differs) {
		return nil
	}
	text, found := projectfile.Read(p.FS, file.File, spec.MaxFileSize)
	if found != nil {
		return found
	}
	edited, err := rewrite(strings.ReplaceAll(text, "\r\n", "\n"), results)
	if err != nil || !holds(file.File, edited, results) {
		found.Add(finding.Place{File: file.File}, "not-updated", "this file is unchanged, since its tests cannot be rewritten one by one").
			Fix("write out what they share through anchors, and run `walmap test --update` again")
		return found
	}
	if strings.Contains(text, "\r\n") {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	if raw, _ := os.ReadFile(p.Path(file.File)); bytes.HasPrefix(raw, []byte(byteOrderMark)) {
		edited = byteOrderMark + edited
	}
	if err := p.Replace(file.File, edited); err != nil {
		return err
	}
	for _, result := range results {
		if result.differs() {
			result.Status = Updated
			result.Findings = slices.DeleteFunc(result.Findings, func(f *finding.Finding) bool { return f.Code == codeNoExpectation })
		}
	}
	return nil
}

// byTest gives a result for each of a file's tests. One that did not run has no Status.
func byTest(file *spec.TestFile, all []*Result) []*Result {
	results := choose([]*spec.TestFile{file}, nil)
	for _, result := range all {
		if i := slices.Index(file.Tests, result.test); i >= 0 {
			results[i] = result
		}
	}
	return results
}

// holds tells whether a new text has the same tests, and fails none that should pass.
func holds(name, text string, results []*Result) bool {
	file, found := spec.ReadTestFile(name, text)
	return found.Err() == nil && slices.EqualFunc(file.Tests, results, func(test *spec.Test, r *Result) bool {
		same := test.Name.Value == r.Name && test.Given.Value == r.test.Given.Value && test.When.Value == r.test.When.Value
		return same && (r.Status != Passed && r.Status != Failed || compare(test, r.events) == nil)
	})
}

// rewrite touches only the lines of each `expect` that must change. A test in flow style has no such lines, so a file
// with one is written anew.
func rewrite(text string, results []*Result) (string, error) {
	var document yaml.Node
	if err := yaml.Load([]byte(text), &document); err != nil {
		return "", err
	}
	root := document.Content[0]
	tests := resolved(root.Content[keyIndex(root, "tests")+1]).Content
	lines, inPlace := strings.SplitAfter(strings.TrimSuffix(text, "\n")+"\n", "\n"), true
	for i, result := range slices.Backward(results) {
		if i >= len(tests) || !result.differs() {
			continue
		}
		test := resolved(tests[i])
		key, list := reviseTest(test, result.test, result.events)
		if inPlace = inPlace && test.Style&yaml.FlowStyle == 0; inPlace {
			entry, err := dump(withoutOuterComments(key, list))
			if err != nil {
				return "", err
			}
			lines = splice(lines, test, key, entry)
		}
	}
	if !inPlace {
		return dump(&document)
	}
	return strings.Join(lines, ""), nil
}

// reviseTest gives the test's `expect`. A key that it had to add has no line.
func reviseTest(node *yaml.Node, test *spec.Test, events []gjson.Result) (key, list *yaml.Node) {
	i := keyIndex(node, "expect")
	if i < 0 {
		i = len(node.Content)
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "expect"}, &yaml.Node{})
	}
	key, list = node.Content[i], revisedList(node.Content[i+1], test, events)
	// The encoder prints a block list's comment only from its key, and an empty list's only from itself.
	comment := key.LineComment + list.LineComment
	if key.LineComment, list.LineComment = comment, ""; len(list.Content) == 0 {
		key.LineComment, list.LineComment, list.Style = "", comment, yaml.FlowStyle
	}
	node.Content[i+1] = list
	return key, list
}

// withoutOuterComments gives an entry without the comments above and below it, whose lines splice leaves in place.
func withoutOuterComments(key, value *yaml.Node) *yaml.Node {
	bare := *key
	bare.HeadComment = ""
	return withoutLastComment(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{&bare, value}})
}

func withoutLastComment(node *yaml.Node) *yaml.Node {
	bare := *node
	bare.FootComment, bare.Content = "", slices.Clone(node.Content)
	tail := 1
	if node.Kind == yaml.MappingNode {
		tail = 2 // either of the last key and its value may hold it
	}
	for i := max(len(bare.Content)-tail, 0); i < len(bare.Content); i++ {
		bare.Content[i] = withoutLastComment(bare.Content[i])
	}
	return &bare
}

// splice puts an entry in the place of key's, or after the test's last one.
func splice(lines []string, test, key *yaml.Node, entry string) []string {
	indent := strings.Repeat(" ", test.Content[0].Column-1)
	entry = strings.ReplaceAll(strings.TrimSuffix(entry, "\n"), "\n", "\n"+indent) + "\n"
	entry = strings.ReplaceAll(entry, "\n"+indent+"\n", "\n\n")
	if key.Line == 0 {
		last := test.Content[len(test.Content)-4]
		return slices.Insert(lines, entryEnd(lines, last), indent+entry)
	}
	return slices.Replace(lines, key.Line-1, entryEnd(lines, key), lines[key.Line-1][:len(indent)]+entry)
}

// entryEnd gives the index of the line after the last one of a key's value that is more than a comment.
func entryEnd(lines []string, key *yaml.Node) int {
	end := key.Line
	for i := end; i < len(lines); i++ {
		content := strings.TrimSpace(lines[i])
		if content == "" || strings.HasPrefix(content, "#") {
			continue
		}
		column := strings.Index(lines[i], content) + 1
		if column < key.Column || column == key.Column && !strings.ContainsAny(content[:1], "-]}") {
			break
		}
		end = i + 1
	}
	return end
}

func dump(node *yaml.Node) (string, error) {
	text, err := yaml.Dump(node, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1),
		yaml.WithQuotePreference(yaml.QuoteDouble))
	return string(text), err
}
