package demo

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"walmap/internal/sandbox"
)

// What comes before and after the steps.
const (
	Opening = `An old ERP writes to a throwaway PostgreSQL. walmap reads its log and publishes Avro events to an embedded
Kafka broker and schema registry. Each event below was read back from there and decoded.
`
	Closing = `The servers are gone again. The rules behind these events are in examples/shop.
Draft your own with: walmap init --db URL TABLE`
)

// The terminal's styles.
const (
	bold  = "1"
	faint = "2"
	green = "32"
	cyan  = "36"
)

// Painter lays steps out, in colour or not.
type Painter struct {
	Colour bool
}

func (p Painter) paint(style, text string) string {
	if !p.Colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// Step gives a step's title, its SQL, and beneath it its events.
func (p Painter) Step(step Step) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\n", p.paint(bold, step.Title))
	if step.SQL != "" {
		fmt.Fprintf(&b, "  %s\n\n", p.paint(cyan, strings.ReplaceAll(step.SQL, "\n", "\n  ")))
	}
	if len(step.Events) == 0 {
		fmt.Fprintf(&b, "  %s\n", p.paint(faint, "→ no event"))
	}
	for _, event := range step.Events {
		p.event(&b, event)
	}
	return b.String()
}

func (p Painter) event(b *strings.Builder, event sandbox.Event) {
	key, _ := json.Marshal(event.Key) // text or JSON already
	where := fmt.Sprintf("topic %s, key %s", event.Topic, gjson.ParseBytes(key))
	fmt.Fprintf(b, "  %s  %s\n", p.paint(green, "→ "+event.Contract), p.paint(faint, where))
	value := gjson.ParseBytes(event.Value)
	if !value.IsObject() {
		b.WriteString("      tombstone\n")
		return
	}
	for name, field := range value.ForEach {
		label := name.Str
		for _, line := range lines(field) {
			fmt.Fprintf(b, "      %s %s\n", p.paint(faint, fmt.Sprintf("%-15s", label)), line)
			label = ""
		}
	}
}

// lines gives a list an element a line.
func lines(field gjson.Result) (texts []string) {
	for _, element := range field.Array() {
		texts = append(texts, inline(element))
	}
	if texts == nil {
		return []string{field.Raw}
	}
	return texts
}

func inline(value gjson.Result) string {
	if !value.IsObject() {
		return value.Raw
	}
	var members []string
	for name, member := range value.ForEach {
		members = append(members, name.Str+": "+inline(member))
	}
	return "{" + strings.Join(members, ", ") + "}"
}
