package spec

import (
	"regexp"
	"strconv"
	"strings"

	"walmap/internal/finding"
)

// always marks the settings that every command needs.
const always Part = 0

// section reads values of walmap.yaml that belong to the same parts.
type section struct {
	*reader
	settings  *Settings
	lookupEnv func(string) (string, bool)
	parts     Part
}

func (s section) of(parts Part) section {
	s.parts = parts
	return s
}

// lack records a finding that counts only for commands that need this section.
func (s section) lack(at finding.Place, code, format string, args ...any) *finding.Finding {
	if s.parts == always {
		return s.found.Add(at, code, format, args...)
	}
	f := new(finding.List).Add(at, code, format, args...)
	s.settings.unmet = append(s.settings.unmet, unmet{s.parts, f})
	return f
}

// reference matches an escaped ${, a variable with or without a default, or any other ${.
var reference = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)(:-[^{}]*)?\})?`)

// expand reads a scalar and replaces its variables, once.
func (s section) expand(it item) Text {
	t := s.text(it)
	t.Value = reference.ReplaceAllStringFunc(t.Value, func(match string) string {
		if match == "$${" {
			return "${"
		}
		parts := reference.FindStringSubmatch(match)
		name, fallback := parts[1], parts[2]
		value, set := s.lookupEnv(name)
		switch {
		case name == "":
			t.Faulty = true
			s.found.Add(t.At, "bad-variable", "%s holds a ${ that does not start a variable", s.show(it.key.Value)).
				Fix("write ${NAME} or ${NAME:-default}").Fix("write $${ for the two characters themselves")
		case value == "" && fallback != "":
			return strings.TrimPrefix(fallback, ":-")
		case !set:
			t.Faulty = true
			s.lack(t.At, "unset-variable", "the variable %s is not set", name).
				Fix("set %s in walmap's environment", name).Fix("give it a default: ${%s:-value}", name)
		}
		return value
	})
	if t.Faulty {
		t.Value = ""
	}
	return t
}

// optional is expand, where null or an empty text stands for a key that was left out.
func (s section) optional(it item) Text {
	if it.node != nil && isNull(it.node) && !isEmpty(it.node) {
		return Text{}
	}
	if t := s.expand(it); t.Faulty || t.Value != "" {
		return t
	}
	return Text{}
}

// required is expand for a key that must be there and not be empty. The example is of its value.
func (s section) required(o object, key, example string) Text {
	it := o.keys[key]
	t := s.optional(it)
	switch {
	case t.Given() || !o.readable:
		return t
	case it.node == nil:
		s.lack(o.key.At, "missing-key", "%s needs %s", o.key.Value, key).Fix("add %s: %s", key, example)
	default:
		s.empty(it).Fix("give it a value such as %s", example)
	}
	return Text{}
}

// empty reports a value that has come out empty, with the variables that it is made of.
func (s section) empty(it item) *finding.Finding {
	f := s.lack(s.at(it.node), "missing-value", "%s is empty", s.show(it.key.Value))
	for _, match := range reference.FindAllStringSubmatch(it.node.Value, -1) {
		f.Fix("give the variable %s a value", match[1])
	}
	return f
}

// words reads a list, or one text with commas.
func (s section) words(it item) (words []Text, faulty bool) {
	for _, entry := range s.oneOrList(it) {
		t := s.optional(entry)
		faulty = faulty || t.Faulty
		for word := range strings.SplitSeq(t.Value, ",") {
			if word = strings.TrimSpace(word); word != "" {
				words = append(words, Text{Value: word, At: t.At})
			}
		}
	}
	return words, faulty
}

// count reads a positive number of some bits, or gives 0.
func (s section) count(it item, bits int) int64 {
	t := s.optional(it)
	n, err := strconv.ParseInt(strings.TrimSpace(t.Value), 10, bits)
	if t.Usable() && (err != nil || n < 1) {
		s.bad(t, it.key.Value, "a whole number from 1 to "+strconv.Itoa(1<<(bits-1)-1)).Fix("correct it, or leave it out for the default")
		return 0
	}
	return n
}

func (s section) bad(t Text, key, want string) *finding.Finding {
	return s.found.Add(t.At, "bad-setting", "%s must be %s", key, want)
}
