// Package finding reports what is wrong in a project or in a database's set-up, the way a compiler does.
package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Place is a position in a project file. The zero Place is for findings about a server.
type Place struct {
	File   string `json:"file,omitempty"`   // from the project's root, with forward slashes
	Line   int    `json:"line,omitempty"`   // from 1
	Column int    `json:"column,omitempty"` // from 1, in characters
	Source string `json:"-"`                // that line's text; empty where it may hold a secret
}

// String gives file:line:column, or as much of it as is known.
func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, max(p.Column, 1))
}

// Finding is one fault, with its ways out.
type Finding struct {
	Place
	Code    string   `json:"code"` // stable, such as unknown-column
	Warning bool     `json:"warning,omitempty"`
	Message string   `json:"message"`
	Fixes   []string `json:"fixes,omitempty"` // alternatives, best first
}

// Fix adds a way out.
func (f *Finding) Fix(format string, args ...any) *Finding {
	f.Fixes = append(f.Fixes, fmt.Sprintf(format, args...))
	return f
}

// List gathers findings. As an error it means exit code 2.
type List []*Finding

// Add records a fault that stops the pipeline from running.
func (l *List) Add(at Place, code, format string, args ...any) *Finding {
	f := &Finding{Place: at, Code: code, Message: fmt.Sprintf(format, args...)}
	*l = append(*l, f)
	return f
}

// Warn records something that deserves a look and stops nothing.
func (l *List) Warn(at Place, code, format string, args ...any) *Finding {
	f := l.Add(at, code, format, args...)
	f.Warning = true
	return f
}

// Refusal gives one finding that has no place in a file, such as one about a server or a command.
func Refusal(code, message string, fixes ...string) List {
	return List{{Code: code, Message: message, Fixes: fixes}}
}

// Err gives the list as an error, or nil if it holds only warnings.
func (l List) Err() error {
	if slices.ContainsFunc(l, func(f *Finding) bool { return !f.Warning }) {
		return l
	}
	return nil
}

// Sorted gives the findings in file order, each once, with those about servers last.
func (l List) Sorted() List {
	type identity struct {
		place   Place
		message string
	}
	sorted, seen := List{}, map[identity]bool{}
	for _, f := range l {
		if id := (identity{f.Place, f.Message}); !seen[id] {
			seen[id] = true
			sorted = append(sorted, f)
		}
	}
	slices.SortStableFunc(sorted, func(a, b *Finding) int {
		if a.File == "" || b.File == "" {
			return cmp.Compare(b.File, a.File)
		}
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return sorted
}

// Error gives every finding in full.
func (l List) Error() string {
	var texts []string
	for _, f := range l.Sorted() {
		texts = append(texts, f.String())
	}
	return strings.Join(texts, "\n\n")
}
