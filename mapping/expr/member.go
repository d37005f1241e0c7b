package expr

import (
	"math"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"walmap/mapping/value"
)

func (c *compiler) member(n *ast.MemberNode) operand {
	if b := c.builtIn(n.Node); b != nil {
		return c.builtInMember(b, n)
	}
	container := c.compile(n.Node)
	if container.faulty {
		return faulty
	}
	if container.typ.Kind == value.Row {
		return c.joinedMember(container, n)
	}
	return c.index(container, c.compile(n.Property))
}

// index compiles container[key] for lists, maps and JSON.
func (c *compiler) index(container, key operand) operand {
	if anyFaulty(container, key) {
		return faulty
	}
	element, ok := container.typ.Element()
	switch kind := container.typ.Kind; {
	case !ok:
		f := c.errorAt(key.offset, codeType, "%s has no members", container.typ)
		if kind == value.Text {
			f.Fix("if it holds JSON, read it with fromJSON(x)").Fix("take characters with x[0:1]")
		} else {
			f.Fix("use it as it is, or pass it to a function")
		}
		return faulty
	case kind == value.List && key.typ.Kind == value.Text:
		c.errorAt(key.offset, codeType, "this is a %s, which has elements and no names", container.typ).
			Fix("take the member of each with map(list, .name)").Fix("take one element with list[0].name")
		return faulty
	case kind == value.List:
		key = c.want(key, value.Int)
	case kind == value.Map, key.typ.Kind != value.Int && key.typ.Kind != value.JSON:
		key = c.want(key, value.Text)
	}
	return c.apply(element.OrNil(true), func(args []value.Value, arena *value.Arena) (value.Value, error) {
		return value.Member(args[0], args[1], arena)
	}, container, c.unwrapped(key))
}

func (c *compiler) slice(n *ast.SliceNode) operand {
	whole := c.unwrapped(c.compile(n.Node))
	from, to := c.bound(n.From, 0), c.bound(n.To, math.MaxInt64)
	t := whole.typ
	switch t.Kind {
	case value.Text:
		t = textType
	case value.Bytes, value.List, value.JSON, value.Nil:
	default:
		whole = c.mismatch(whole, value.Text)
	}
	return c.apply(t, func(args []value.Value, arena *value.Arena) (value.Value, error) {
		v, err := value.Expand(args[0], arena)
		if err != nil {
			return v, err
		}
		return sliceValue(v, args[1].Int(), args[2].Int())
	}, whole, from, to)
}

func (c *compiler) bound(node ast.Node, otherwise int64) operand {
	if node == nil {
		return constant(intType, value.OfInt(otherwise))
	}
	return c.want(c.compile(node), value.Int)
}

func sliceValue(v value.Value, from, to int64) (value.Value, error) {
	switch v.Kind() {
	case value.Text:
		text := v.Text()
		i, k := clampRange(from, to, utf8.RuneCountInString(text))
		text = text[byteOffset(text, i):]
		return value.OfString(text[:byteOffset(text, k-i)]), nil
	case value.Bytes:
		i, k := clampRange(from, to, len(v.Bytes()))
		return value.OfBytes(v.Bytes()[i:k]), nil
	case value.List:
		i, k := clampRange(from, to, len(v.List()))
		return value.OfList(v.List()[i:k]), nil
	default:
		return value.Value{}, value.Error("only text and arrays can be sliced")
	}
}

// clampRange resolves bounds that may count from the end, or lie outside.
func clampRange(from, to int64, length int) (int, int) {
	clamp := func(i int64) int {
		if i < 0 {
			i += int64(length)
		}
		return int(min(max(i, 0), int64(length)))
	}
	return min(clamp(from), clamp(to)), clamp(to)
}

func byteOffset(text string, characters int) int {
	for offset := range text {
		if characters == 0 {
			return offset
		}
		characters--
	}
	return len(text)
}
