package expr

import (
	"encoding/base64"
	"strings"
	"unicode"
	"unicode/utf8"

	"walmap/mapping/value"
)

var (
	allText     = []value.Kind{value.Text, value.Text, value.Text}
	textAndSize = []value.Kind{value.Text, value.Int, value.Text}
)

func textFunctions() map[string]function {
	return map[string]function{
		"string":      {parameters: "x", compile: func(c *compiler, call *call) operand { return c.text(call.args[0]) }},
		"trim":        trimmer(strings.Trim, strings.TrimFunc),
		"trimLeft":    trimmer(strings.TrimLeft, strings.TrimLeftFunc),
		"trimRight":   trimmer(strings.TrimRight, strings.TrimRightFunc),
		"trimPrefix":  onTwoTexts(textType, strings.TrimPrefix, value.OfString),
		"trimSuffix":  onTwoTexts(textType, strings.TrimSuffix, value.OfString),
		"hasPrefix":   onTwoTexts(boolType, strings.HasPrefix, value.OfBool),
		"hasSuffix":   onTwoTexts(boolType, strings.HasSuffix, value.OfBool),
		"indexOf":     onTwoTexts(intType, characterIndex(strings.Index), value.OfInt),
		"lastIndexOf": onTwoTexts(intType, characterIndex(strings.LastIndex), value.OfInt),
		"upper":       caseMapper(unicode.ToUpper),
		"lower":       caseMapper(unicode.ToLower),
		"replace":     simple("text, old, new", allText, textType, replace),
		"repeat":      simple("text, count", textAndSize, textType, repeat),
		"padLeft":     padder(true),
		"padRight":    padder(false),
		"split":       splitter(false),
		"splitAfter":  splitter(true),
		"join":        {parameters: "list, separator?", compile: (*compiler).joinTexts},
		"toBase64":    {parameters: "x", compile: (*compiler).toBase64},
		"fromBase64":  simple("text", allText, textType, fromBase64),
	}
}

// keepText makes a Text of what was appended to the arena's buffer.
func keepText(arena *value.Arena, text []byte) (value.Value, error) {
	if len(text) > maxText {
		return value.Value{}, errLongText
	}
	return value.OfText(arena.Keep(text)), nil
}

func trimmer(characters func(text, set string) string, spaces func(string, func(rune) bool) string) function {
	return simple("text, characters?", allText, textType, func(args []value.Value, _ *value.Arena) (value.Value, error) {
		if len(args) == 1 {
			return value.OfString(spaces(args[0].Text(), unicode.IsSpace)), nil
		}
		return value.OfString(characters(args[0].Text(), args[1].Text())), nil
	})
}

func onTwoTexts[T any](result value.Type, fn func(text, part string) T, wrap func(T) value.Value) function {
	return simple("text, part", allText, result, func(args []value.Value, _ *value.Arena) (value.Value, error) {
		return wrap(fn(args[0].Text(), args[1].Text())), nil
	})
}

func characterIndex(find func(text, part string) int) func(text, part string) int64 {
	return func(text, part string) int64 {
		i := find(text, part)
		if i < 0 {
			return -1
		}
		return int64(utf8.RuneCountInString(text[:i]))
	}
}

func caseMapper(to func(rune) rune) function {
	return simple("text", allText, textType, func(args []value.Value, arena *value.Arena) (value.Value, error) {
		mapped := arena.Buffer()
		for _, r := range args[0].Text() {
			mapped = utf8.AppendRune(mapped, to(r))
		}
		return keepText(arena, mapped)
	})
}

func replace(args []value.Value, arena *value.Arena) (value.Value, error) {
	rest, old := args[0].Text(), args[1].Text()
	replaced := arena.Buffer()
	for old != "" && len(replaced) <= maxText {
		before, after, found := strings.Cut(rest, old)
		if !found {
			break
		}
		replaced, rest = append(append(replaced, before...), args[2].Bytes()...), after
	}
	return keepText(arena, append(replaced, rest...))
}

func repeat(args []value.Value, arena *value.Arena) (value.Value, error) {
	text, count := args[0].Bytes(), args[1].Int()
	if len(text) == 0 {
		return args[0], nil
	}
	if count > int64(maxText/len(text)) {
		return value.Value{}, errLongText
	}
	repeated := arena.Buffer()
	for range count {
		repeated = append(repeated, text...)
	}
	return keepText(arena, repeated)
}

func padder(left bool) function {
	return simple("text, length, character?", textAndSize, textType,
		func(args []value.Value, arena *value.Arena) (value.Value, error) {
			text, length, fill := args[0].Text(), args[1].Int(), " "
			if len(args) == 3 {
				fill = args[2].Text()
			}
			if utf8.RuneCountInString(fill) != 1 {
				return value.Value{}, value.Error("the padding is not one character")
			}
			if length > maxText {
				return value.Value{}, errLongText
			}
			before, after := text, ""
			if left {
				before, after = "", text
			}
			padded := append(arena.Buffer(), before...)
			for n := int64(utf8.RuneCountInString(text)); n < length; n++ {
				padded = append(padded, fill...)
			}
			return keepText(arena, append(padded, after...))
		})
}

func splitter(keepSeparator bool) function {
	split := func(args []value.Value, arena *value.Arena) (value.Value, error) {
		rest, separator := args[0].Text(), args[1].Text()
		count := strings.Count(rest, separator) + 1
		if separator == "" {
			count = utf8.RuneCountInString(rest)
		}
		if len(args) == 3 && args[2].Int() >= 0 {
			count = int(min(int64(count), args[2].Int()))
		}
		if count > maxList {
			return value.Value{}, errLongList
		}
		parts := arena.Values(count)
		for len(parts) < count-1 {
			end := strings.Index(rest, separator)
			if separator == "" {
				end = byteOffset(rest, 1)
			}
			next := end + len(separator)
			if keepSeparator {
				end = next
			}
			parts, rest = append(parts, value.OfString(rest[:end])), rest[next:]
		}
		if count > 0 {
			parts = append(parts, value.OfString(rest))
		}
		return value.OfList(parts), nil
	}
	return simple("text, separator, limit?", []value.Kind{value.Text, value.Text, value.Int}, value.ListType(textType), split)
}

func (c *compiler) joinTexts(call *call) operand {
	separator := constant(textType, value.OfString(""))
	if len(call.args) == 2 {
		separator = c.want(call.args[1], value.Text)
	}
	return c.apply(textType, func(args []value.Value, arena *value.Arena) (value.Value, error) {
		joined := arena.Buffer()
		var between []byte
		for _, element := range args[0].List() {
			if !element.IsNil() && len(joined) <= maxText {
				joined, between = value.AppendText(append(joined, between...), element), args[1].Bytes()
			}
		}
		return keepText(arena, joined)
	}, c.plain(c.list(call.args[0])), separator)
}

// content gives bytes as they are, and anything else as its text form.
func (c *compiler) content(o operand) operand {
	if o.typ.Kind == value.Bytes {
		return o
	}
	return c.text(o)
}

func (c *compiler) toBase64(call *call) operand {
	return c.apply(textType, func(args []value.Value, arena *value.Arena) (value.Value, error) {
		return keepText(arena, base64.StdEncoding.AppendEncode(arena.Buffer(), args[0].Bytes()))
	}, c.content(call.args[0]))
}

func fromBase64(args []value.Value, arena *value.Arena) (value.Value, error) {
	decoded, err := base64.StdEncoding.AppendDecode(arena.Buffer(), args[0].Bytes())
	if err != nil || !utf8.Valid(decoded) {
		return value.Value{}, value.Error("the text is not Base64 of UTF-8")
	}
	return keepText(arena, decoded)
}
