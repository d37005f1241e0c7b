package expr

import (
	"slices"
	"unicode/utf8"

	"walmap/mapping/value"
)

func listFunctions() map[string]function {
	return map[string]function{
		"len":     {parameters: "x", compile: (*compiler).length},
		"first":   elementAt(0),
		"last":    elementAt(-1),
		"get":     {parameters: "x, key", compile: func(c *compiler, call *call) operand { return c.index(call.args[0], call.args[1]) }},
		"take":    {parameters: "list, count", compile: (*compiler).take},
		"reverse": {parameters: "list", compile: (*compiler).reverse},
		"uniq":    {parameters: "list", compile: (*compiler).uniq},
		"concat":  {parameters: "list, ...", compile: (*compiler).concat},
		"flatten": {parameters: "list", compile: (*compiler).flatten},
	}
}

func (c *compiler) length(call *call) operand {
	x := c.oneOf(call.args[0], value.Text, value.Bytes, value.List, value.Map)
	return c.apply(intType, func(args []value.Value, arena *value.Arena) (value.Value, error) {
		v, err := value.Expand(args[0], arena)
		n := 0
		switch {
		case err != nil:
		case v.Kind() == value.Text:
			n = utf8.RuneCountInString(v.Text())
		case v.Kind() == value.Bytes:
			n = len(v.Bytes())
		case v.Kind() == value.List:
			n = len(v.List())
		case v.Kind() == value.Map:
			n = len(v.Entries())
		default:
			err = value.Error("only text, arrays and objects have a length")
		}
		return value.OfInt(int64(n)), err
	}, x)
}

func elementAt(index int64) function {
	return function{parameters: "list", compile: func(c *compiler, call *call) operand {
		return c.index(c.list(call.args[0]), constant(intType, value.OfInt(index)))
	}}
}

func (c *compiler) take(call *call) operand {
	list := c.list(call.args[0])
	return c.binary(list.typ, func(list, count value.Value) (value.Value, error) {
		return sliceValue(list, 0, max(count.Int(), 0))
	}, list, c.want(call.args[1], value.Int))
}

func clone(list value.Value, arena *value.Arena) []value.Value {
	return append(arena.Values(len(list.List())), list.List()...)
}

func (c *compiler) reverse(call *call) operand {
	list := c.list(call.args[0])
	return c.apply(list.typ, func(args []value.Value, arena *value.Arena) (value.Value, error) {
		elements := clone(args[0], arena)
		slices.Reverse(elements)
		return value.OfList(elements), nil
	}, list)
}

// sortedPositions gives the positions of keys as Ints, in the keys' order; equal keys keep theirs.
func sortedPositions(keys []value.Value, sign int, arena *value.Arena) []value.Value {
	positions := arena.Values(len(keys))
	for i := range keys {
		positions = append(positions, value.OfInt(int64(i)))
	}
	slices.SortStableFunc(positions, func(a, b value.Value) int { return sign * value.Compare(keys[a.Int()], keys[b.Int()]) })
	return positions
}

// pick turns positions into the elements that stand there.
func pick(positions, elements []value.Value) value.Value {
	for i, position := range positions {
		positions[i] = elements[position.Int()]
	}
	return value.OfList(positions)
}

func (c *compiler) uniq(call *call) operand {
	list := c.plain(c.list(call.args[0]))
	return c.apply(list.typ, func(args []value.Value, arena *value.Arena) (value.Value, error) {
		elements := args[0].List()
		firsts := slices.CompactFunc(sortedPositions(elements, 1, arena), func(a, b value.Value) bool {
			return value.Equal(elements[a.Int()], elements[b.Int()])
		})
		slices.SortFunc(firsts, value.Compare)
		return pick(firsts, elements), nil
	}, list)
}

func (c *compiler) concat(call *call) operand {
	for i, arg := range call.args {
		if arg.typ.Kind == value.Text {
			c.errorAt(arg.offset, codeType, "concat joins lists, not text").Fix("join text with +")
			return faulty
		}
		call.args[i] = c.list(arg)
	}
	lists, t := c.alternatives(call.offset, call.args...)
	return c.apply(t, concatLists, lists...)
}

// concatLists takes nil as an empty list.
func concatLists(lists []value.Value, arena *value.Arena) (value.Value, error) {
	count := 0
	for _, list := range lists {
		count += len(list.List())
	}
	if count > maxList {
		return value.Value{}, errLongList
	}
	elements := arena.Values(count)
	for _, list := range lists {
		elements = append(elements, list.List()...)
	}
	return value.OfList(elements), nil
}

func (c *compiler) flatten(call *call) operand {
	list := c.list(call.args[0])
	for !list.faulty && list.typ.Elem.Kind == value.List {
		list = c.apply(value.ListType(*list.typ.Elem.Elem), func(args []value.Value, arena *value.Arena) (value.Value, error) {
			return concatLists(args[0].List(), arena)
		}, list)
	}
	if list.faulty || list.typ.Elem.Kind != value.JSON {
		return list
	}
	return c.apply(list.typ, func(args []value.Value, arena *value.Arena) (value.Value, error) {
		return flattenJSON(args[0], arena, value.MaxJSONDepth)
	}, list)
}

func flattenJSON(v value.Value, arena *value.Arena, depth int) (value.Value, error) {
	if !v.IsArray() {
		return value.OfList(append(arena.Values(1), v)), nil
	}
	if depth == 0 {
		return value.Value{}, value.ErrJSONDepth
	}
	v, err := value.Expand(v, arena)
	if err != nil {
		return v, err
	}
	parts := clone(v, arena)
	for i, part := range parts {
		if parts[i], err = flattenJSON(part, arena, depth-1); err != nil {
			return v, err
		}
	}
	return concatLists(parts, arena)
}
