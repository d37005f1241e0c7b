package value

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A value of Kind JSON is source text: a whole column, or an object or array inside one. Members that are not objects
// or arrays become nil, Bool, Decimal or Text as they are read.

// MaxJSONDepth bounds how deep JSON is compared by value, since that takes a pass over the text for each level.
const MaxJSONDepth = 100

// FromJSON reads a Text that holds JSON. Nesting deeper than 10,000 is refused.
func FromJSON(text Value) (Value, error) {
	if !json.Valid(text.Bytes()) || !utf8.Valid(text.Bytes()) {
		return Value{}, malformed(JSON)
	}
	return ofResult(gjson.Parse(strings.TrimSpace(text.Text())))
}

func ofResult(r gjson.Result) (Value, error) {
	switch r.Type {
	case gjson.True, gjson.False:
		return OfBool(r.Bool()), nil
	case gjson.Number:
		return parseDecimal(r.Raw)
	case gjson.String:
		if len(r.Str)+len(`""`) < len(r.Raw) && strings.Contains(r.Str, "\uFFFD") && hasLoneSurrogate(r) {
			return Value{}, Error("a JSON string holds half of a surrogate pair")
		}
		return OfString(r.Str), nil
	case gjson.JSON:
		v := OfString(r.Raw)
		v.kind = JSON
		return v, nil
	default:
		return Value{}, nil
	}
}

// hasLoneSurrogate tells whether reading a string has made more replacement characters than its source has.
func hasLoneSurrogate(r gjson.Result) bool {
	source := strings.ToLower(strings.ReplaceAll(r.Raw, `\\`, " "))
	return strings.Count(r.Str, "\uFFFD") > strings.Count(source, "\uFFFD")+strings.Count(source, `\ufffd`)
}

// Unwrap gives what a whole JSON column holds, if that is no object or array. Any other value comes back unchanged.
func Unwrap(v Value) (Value, error) {
	if v.kind != JSON {
		return v, nil
	}
	return ofResult(gjson.Parse(v.Text()))
}

// IsArray tells whether v is a List or a JSON array.
func (v Value) IsArray() bool {
	return v.kind == List || v.kind == JSON && gjson.Parse(v.Text()).IsArray()
}

// Expand is Unwrap that also turns an array into a List and an object into a Map, one level deep.
func Expand(v Value, arena *Arena) (Value, error) {
	if v.kind != JSON {
		return v, nil
	}
	parsed := gjson.Parse(v.Text())
	if parsed.Type != gjson.JSON {
		return ofResult(parsed)
	}
	count := 0
	parsed.ForEach(func(_, _ gjson.Result) bool { count++; return true })
	var err error
	var member Value
	if parsed.IsArray() {
		elements := arena.Values(count)
		parsed.ForEach(func(_, r gjson.Result) bool {
			member, err = ofResult(r)
			elements = append(elements, member)
			return err == nil
		})
		return OfList(elements), err
	}
	entries := arena.Entries(count)
	parsed.ForEach(func(key, r gjson.Result) bool {
		member, err = ofResult(r)
		entries = append(entries, Entry{key.Str, member})
		return err == nil
	})
	return OfMap(entries), err
}

// expandAll leaves no JSON in a value, at any depth.
func expandAll(v Value) (Value, error) { return expandTo(v, MaxJSONDepth) }

func expandTo(v Value, depth int) (Value, error) {
	if v.kind != JSON {
		return v, nil
	}
	if depth == 0 {
		return Value{}, ErrJSONDepth
	}
	v, err := Expand(v, nil)
	for i := 0; err == nil && v.kind == List && i < int(v.num); i++ {
		v.List()[i], err = expandTo(v.List()[i], depth-1)
	}
	for i := 0; err == nil && v.kind == Map && i < int(v.num); i++ {
		v.Entries()[i].Value, err = expandTo(v.Entries()[i].Value, depth-1)
	}
	return v, err
}

// Narrow gives a value of the type JSON as nil or as the kind that is wanted, or fails. It converts only between kinds
// of number, exactly, and from a whole column, an object or an array to its JSON text.
func Narrow(v Value, want Kind, arena *Arena) (Value, error) {
	if want == Text && v.kind >= JSON {
		return ToText(v, arena), nil
	}
	v, err := Expand(v, arena)
	switch {
	case err != nil || v.kind == want || v.kind == Nil:
		return v, err
	case !v.kind.IsNumber() || !want.IsNumber():
		return Value{}, mismatch(v.kind, want)
	case want == Int:
		return ToInt(v)
	case want == Decimal:
		return ToDecimal(v)
	default:
		return ToFloat(v, 64)
	}
}

// Member gives what a Map or a JSON object holds under a Text, or a List or a JSON array at a whole number, which
// counts from the end if negative. Anything missing is nil. Of a key that JSON repeats the last counts, as in PostgreSQL.
func Member(v, key Value, arena *Arena) (Value, error) {
	switch {
	case key.kind == Text && v.kind == Map:
		member, _ := v.Lookup(key.Text())
		return member, nil
	case key.kind == Text && v.kind == JSON:
		return objectMember(gjson.Parse(v.Text()), key.Text())
	case !key.kind.IsNumber() || !v.IsArray():
		return Value{}, nil
	}
	index, err := ToInt(key)
	if err != nil {
		return Value{}, err
	}
	if v, err = Expand(v, arena); err != nil {
		return Value{}, err
	}
	if index.num < 0 {
		index.num += v.num
	}
	if index.num < 0 || index.num >= v.num {
		return Value{}, nil
	}
	return v.List()[index.num], nil
}

func objectMember(object gjson.Result, key string) (Value, error) {
	var found gjson.Result
	if object.IsObject() {
		object.ForEach(func(k, member gjson.Result) bool {
			if k.Str == key {
				found = member
			}
			return true
		})
	}
	return ofResult(found)
}
