package catalogue

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// payload spells an Avro schema as AsyncAPI's own schema demands, which is stricter than Avro: names and aliases have
// no dots, and no attribute is null.
func payload(schema gjson.Result) string {
	var parts []string
	switch {
	case schema.IsArray():
		for _, element := range schema.Array() {
			parts = append(parts, payload(element))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case !schema.IsObject():
		return schema.Raw
	}
	name := schema.Get("name").Str
	dot := strings.LastIndexByte(name, '.')
	schema.ForEach(func(key, member gjson.Result) bool {
		text := member.Raw
		switch {
		case member.Type == gjson.Null && key.Str != "default", key.Str == "namespace" && dot >= 0:
			return true
		case key.Str == "name" && dot >= 0:
			text = quote(name[dot+1:]) + `,"namespace":` + quote(name[:dot])
		case key.Str == "aliases":
			text = member.Get(`#(!%"*.*")#`).Raw
		case slices.Contains([]string{"type", "items", "values", "fields"}, key.Str):
			text = payload(member)
		}
		parts = append(parts, key.Raw+":"+text)
		return true
	})
	return "{" + strings.Join(parts, ",") + "}"
}
