package scaffold

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"walmap/mapping/spec"
)

var (
	wordBreak  = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)
	notInName  = regexp.MustCompile(`[^a-z0-9]+`)
	ligatures  = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i")
	identifier = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	// plainYAML is text that no YAML reader takes for anything else.
	plainYAML = regexp.MustCompile(`^[A-Za-z_][\w .()+"/\[\],]*$`)
	yamlWords = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

// snakeCase makes a name that Avro, Kafka and every file system accept. The fallback is for text with no Latin letters.
func snakeCase(text, fallback string) string {
	bare := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(text))
	lower := ligatures.Replace(strings.ToLower(wordBreak.ReplaceAllString(bare, "${1}${3}_${2}${4}")))
	switch name := strings.Trim(notInName.ReplaceAllString(lower, "_"), "_"); {
	case name == "":
		return fallback
	case name[0] <= '9':
		return fallback + "_" + name
	default:
		return name
	}
}

// topicKey is the same for topics that Kafka does not allow side by side.
func topicKey(topic string) string {
	return strings.ReplaceAll(topic, ".", "_")
}

// readColumn gives the expression for a column of row.
func readColumn(name string) string {
	if identifier.MatchString(name) && !spec.Reserved(name) {
		return "row." + name
	}
	return "row[" + strconv.Quote(name) + "]"
}

// yamlText writes text as a YAML key or value on one line, outside {} and [].
func yamlText(text string) string {
	switch {
	case plainYAML.MatchString(text) && !yamlWords.MatchString(text) && !strings.HasSuffix(text, " "):
		return text
	case !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text)
}

// comment makes YAML comment lines of text that may hold any character.
func comment(margin, text string) string {
	var b strings.Builder
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		b.WriteString(margin + "# " + strings.Map(func(r rune) rune {
			if strconv.IsPrint(r) {
				return r
			}
			return ' '
		}, line) + "\n")
	}
	return b.String()
}
