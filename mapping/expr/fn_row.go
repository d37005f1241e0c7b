package expr

import (
	"maps"
	"slices"

	"walmap/mapping/value"
)

// rowFunctions are those that make sense of a legacy row's values.
func rowFunctions() map[string]function {
	return map[string]function{
		"changed": {parameters: "row.column, ...", compile: (*compiler).changed, lazy: true},
		"code":    {parameters: `"table", x, fallback?`, compile: (*compiler).code},
		"nullIf":  {parameters: "x, sentinel, ...", compile: (*compiler).nullIf},
		"finite":  {parameters: "x", compile: (*compiler).finite},
	}
}

func (c *compiler) code(call *call) operand {
	name, ok := c.constantText(call.args[0], "the name of a codes table")
	if !ok {
		return faulty
	}
	table, ok := c.scope.codes[name]
	if !ok {
		c.errorAt(call.args[0].offset, codeUnknownCodes, "there is no codes table %s", quoted(name)).
			Suggest(name, slices.Collect(maps.Keys(c.scope.codes))).Fix("add it under codes")
		return faulty
	}
	var unknown error = value.Error("the codes table " + quoted(name) + " has no entry for the value")
	key, fallback := c.text(c.unwrapped(call.args[1])), constant(value.Of(value.Nil), value.Value{})
	nullable := key.typ.Nullable
	if len(call.args) == 3 {
		fallback, unknown = c.want(call.args[2], value.Text), nil
		nullable = fallback.typ.Nullable
	}
	lookup, otherwise := key.eval, fallback.eval
	return c.pure(textType.OrNil(nullable), func(env *Env) value.Value {
		if k := lookup(env); !k.IsNil() {
			if text, ok := table[k.Text()]; ok {
				return value.OfString(text)
			}
			if unknown != nil {
				return env.fail(unknown)
			}
		}
		return otherwise(env)
	}, key, fallback)
}

func (c *compiler) nullIf(call *call) operand {
	for i := 1; i < len(call.args); i++ {
		sentinel := c.adapt(call.args[i], call.args[0].typ)
		if !sentinel.faulty && !value.Comparable(call.args[0].typ, sentinel.typ) {
			sentinel = c.clash(sentinel.offset, "%s and %s cannot be compared", call.args[0].typ, sentinel.typ)
		}
		call.args[i] = sentinel
	}
	evals := evaluators(call.args)
	return c.pure(call.args[0].typ.OrNil(true), func(env *Env) value.Value {
		v := evals[0](env)
		for _, sentinel := range evals[1:] {
			if value.Equal(v, sentinel(env)) {
				return value.Value{}
			}
		}
		return v
	}, call.args...)
}

func (c *compiler) finite(call *call) operand {
	x := call.args[0]
	if !x.typ.Kind.IsTemporal() {
		x = c.number(x)
	}
	return c.unary(x.typ.OrNil(true), func(v value.Value) (value.Value, error) {
		if v.IsFinite() {
			return v, nil
		}
		return value.Value{}, nil
	}, x)
}
