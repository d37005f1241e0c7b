package draft

import (
	"strconv"
	"strings"
)

// Title turns order_lines into OrderLines.
func Title(name string) string {
	var title strings.Builder
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' }) {
		title.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return title.String()
}

// Unique gives a name, or the first of name_2, name_3 and so on that is not taken.
func Unique(name string, taken func(string) bool) string {
	candidate := name
	for n := 2; taken(candidate); n++ {
		candidate = name + "_" + strconv.Itoa(n)
	}
	return candidate
}
