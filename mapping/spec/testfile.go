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
