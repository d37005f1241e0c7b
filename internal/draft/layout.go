package draft

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

const lineWidth = 120

// layOut writes JSON as people do: on one line where it fits, but never a list of fields. Lines after the first are
// indented by margin.
func layOut(v any, margin string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // a schema holds nothing that JSON lacks
	return layOutValue(gjson.Parse(strings.TrimSpace(text.String())), margin, 0)
}

// layOutValue is given how many characters stand between the margin and the value.
func layOutValue(v gjson.Result, margin string, used int) string {
	if v.Type != gjson.JSON {
		return v.Raw
	}
	var parts []string
	v.ForEach(func(key, member gjson.Result) bool {
		label := ""
		if v.IsObject() {
			label = key.Raw + ": "
		}
		parts = append(parts, label+layOutValue(member, margin+"  ", len(label)))
		return true
	})
	opening, closing := v.Raw[:1], v.Raw[len(v.Raw)-1:]
	flat := opening + strings.Join(parts, ", ") + closing
	listsFields := v.IsArray() && v.Get("0.name").Exists()
	if !listsFields && !strings.Contains(flat, "\n") && len(margin)+used+len(flat) < lineWidth {
		return flat
	}
	return opening + "\n" + margin + "  " + strings.Join(parts, ",\n"+margin+"  ") + "\n" + margin + closing
}
