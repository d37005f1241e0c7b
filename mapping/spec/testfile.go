package spec

import "walmap/internal/finding"

// TestFile is one file of tests/.
type TestFile struct {
	File  string
	Setup []Text // SQL files, from the project's root
	Tests []*Test
}

// Test is SQL in and events out.
type Test struct {
	At       finding.Place
	Name     Text
	Given    Text
	When     Text
	ExpectAt finding.Place // of the key `expect`; zero if it was left out, for `walmap test --update` to add
	Expect   []*Expectation
}

// Expectation describes one event. What was left out is nil or not Given, and is not compared.
type Expectation struct {
	At       finding.Place
	Contract Text
	Topic    Text
	Key      *Constant
	Value    *Constant // Null for a tombstone
	Headers  []Entry
}

var (
	testFileKeys    = []string{"setup", "tests"}
	testKeys        = []string{"name", "given", "when", "expect"}
	expectationKeys = []string{"contract", "topic", "key", "value", "headers"}
)

// ReadTestFile reads a test file. It gives nil if the text is not YAML at all.
func ReadTestFile(file, text string) (*TestFile, finding.List) {
	r := newReader(file, text)
	root := r.root("a test file")
	if root.node == nil {
		return nil, r.findings()
	}
	o := r.object(root, testFileKeys)
	f := &TestFile{File: file}
	for _, path := range r.oneOrList(o.keys["setup"]) {
		if t := r.text(path); t.Usable() {
			f.Setup = append(f.Setup, t)
		}
	}
	tests := r.need(o, "tests", "[{name: ..., when: SQL, expect: [...]}]")
	r.needEntries(tests)
	for _, it := range r.list(tests) {
		f.Tests = append(f.Tests, r.test(it))
	}
	return f, r.findings()
}

func (r *reader) test(it item) *Test {
	it.key.Value = "a test"
	o := r.object(it, testKeys)
	test := &Test{
		At:       it.key.At,
		Name:     r.text(r.need(o, "name", "what the test shows")),
		Given:    r.code(o.keys["given"]),
		When:     r.code(r.need(o, "when", "the SQL whose events are compared")),
		ExpectAt: o.keys["expect"].key.At,
	}
	for _, entry := range r.list(o.keys["expect"]) {
		test.Expect = append(test.Expect, r.expectation(entry))
	}
	return test
}

func (r *reader) expectation(it item) *Expectation {
	it.key.Value = "an expected event"
	o := r.object(it, expectationKeys)
	return &Expectation{
		At:       it.key.At,
		Contract: r.text(o.keys["contract"]),
		Topic:    r.text(o.keys["topic"]),
		Key:      r.constant(o.keys["key"]),
		Value:    r.constant(o.keys["value"]),
		Headers:  r.named(o.keys["headers"], r.text),
	}
}
