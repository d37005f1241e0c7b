// Package spec reads walmap.yaml, mapping files and test files into plain structs that remember where each value was
// written. It finds all that is wrong without looking at a database or a contract. No I/O.
//
// A reader always gives all it could read. A value that has a finding of its own is marked Faulty or left out, so that
// later checks can go on without repeating it.
package spec

import (
	"unicode"

	"walmap/internal/finding"
)

// Text is a scalar as it was written: 010 stays 010. The zero Text is a key that was left out.
type Text struct {
	Value  string
	At     finding.Place // where the scalar starts, at its quote if it has one
	Quoted bool          // YAML took quotes off it
	Faulty bool          // a finding already says why Value is unusable

	block bool     // its text starts on the line after At
	lines []string // the file's lines from At.Line on
}

// Given tells whether the key was written at all.
func (t Text) Given() bool {
	return t.At.File != "" || t.Value != ""
}

// Usable tells whether the key was written and has no finding yet.
func (t Text) Usable() bool {
	return t.Given() && !t.Faulty
}

// Place gives the place in the file of the character of Value at an offset, counted in runes.
func (t Text) Place(offset int) finding.Place {
	value := []rune(t.Value)
	// YAML folds white space and drops quotes and backslashes, so the other characters are matched up in order.
	for offset < len(value) && unicode.IsSpace(value[offset]) {
		offset++
	}
	next, column, place := 0, t.At.Column-1, t.At
	if t.Quoted {
		column++
	}
	for i, line := range t.lines {
		if i == 0 && t.block {
			column = 0
			continue
		}
		for source := []rune(line); column < len(source); column++ {
			for next < len(value) && unicode.IsSpace(value[next]) {
				next++
			}
			if next == len(value) {
				return place
			}
			if source[column] != value[next] {
				continue
			}
			place = finding.Place{File: t.At.File, Line: t.At.Line + i, Column: column + 1, Source: line}
			if next >= offset {
				return place
			}
			next, place.Column = next+1, column+2
		}
		column = 0
	}
	if next < min(offset, len(value)) {
		return t.At
	}
	return place
}

// Entry is a name that the user chose, with its value.
type Entry struct {
	Name  Text
	Value Text
}
