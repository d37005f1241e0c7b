package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"walmap/internal/finding"
	"walmap/mapping/value"
)

// comparable gives two operands whose values can be compared.
func (c *compiler) comparable(at int, a, b operand) (operand, operand) {
	a, b = c.adapt(a, b.typ), c.adapt(b, a.typ)
	if !anyFaulty(a, b) && !value.Comparable(a.typ, b.typ) {
		return c.clash(at, "%s and %s cannot be compared", a.typ, b.typ), faulty
	}
	return a, b
}

func (c *compiler) equal(at int, a, b operand) operand {
	c.checkLabels(a.typ, b)
	c.checkLabels(b.typ, a)
	a, b = c.comparable(at, a, b)
	left, right := a.eval, b.eval
	return c.pure(boolType, func(env *Env) value.Value { return value.OfBool(value.Equal(left(env), right(env))) }, a, b)
}

// checkLabels warns of constant text that an enum cannot hold. It is no error, since a migration may add the label.
func (c *compiler) checkLabels(enum value.Type, o operand) {
	if len(enum.Labels) == 0 || !o.constant {
		return
	}
	values := []value.Value{o.eval(nil)}
	if o.typ.Kind == value.List {
		values = values[0].List()
	}
	for _, v := range values {
		if v.Kind() == value.Text && !slices.Contains(enum.Labels, v.Text()) {
			f := &finding.Finding{Code: codeUnknownLabel, Warning: true, Message: fmt.Sprintf("the enum has no label %q, so no row has it yet", v.Text())}
			c.result.Warnings = append(c.result.Warnings, Error{Offset: o.offset, Finding: f.Suggest(v.Text(), enum.Labels)})
		}
	}
}

// ordered refuses the types that < has no meaning for.
func (c *compiler) ordered(o operand) operand {
	if o.faulty || o.typ.Kind <= value.JSON {
		return c.unwrapped(o)
	}
	c.errorAt(o.offset, codeType, "a %s has no order", o.typ).Fix("use len(x), an element or a column")
	return faulty
}

func (c *compiler) order(operator string, at int, a, b operand) operand {
	a, b = c.comparable(at, c.ordered(a), c.ordered(b))
	accepts := [3]bool{operator[0] == '<', len(operator) == len("<="), operator[0] == '>'}
	dynamic := a.typ.Kind == value.JSON || b.typ.Kind == value.JSON
	return c.test(func(x, y value.Value) (bool, error) {
		if dynamic {
			if err := value.Orderable(x, y); err != nil {
				return false, err
			}
		}
		return accepts[value.Compare(x, y)+1], nil
	}, a, b)
}

// test applies fn, or gives false if either operand is nil.
func (c *compiler) test(fn func(a, b value.Value) (bool, error), a, b operand) operand {
	left, right := a.eval, b.eval
	return c.pure(boolType, func(env *Env) value.Value {
		x, y := left(env), right(env)
		if x.IsNil() || y.IsNil() {
			return value.OfBool(false)
		}
		holds, err := fn(x, y)
		return env.check(value.OfBool(holds), err)
	}, a, b)
}

func (c *compiler) in(at int, a, container operand) operand {
	switch container.typ.Kind {
	case value.Map:
		a = c.want(a, value.Text)
	case value.List:
		c.checkLabels(a.typ, container)
		a, container = c.adapt(a, *container.typ.Elem), c.adapt(container, value.ListType(a.typ))
		if !anyFaulty(a, container) && !value.Comparable(a.typ, *container.typ.Elem) {
			return c.clash(at, "%s cannot be in a list of %s", a.typ, *container.typ.Elem)
		}
	case value.JSON, value.Nil:
		a = c.plain(a)
	default:
		c.errorAt(container.offset, codeType, "in takes a list or a map, not %s", container.typ).
			Fix(`write a list as ["a", "b"]`).Fix(`look for text with x contains "a"`)
		return faulty
	}
	needle, haystack := a.eval, container.eval
	if container.constant && container.typ.Kind == value.List {
		sorted := slices.SortedFunc(slices.Values(haystack(nil).List()), value.Compare)
		return c.pure(boolType, func(env *Env) value.Value { return value.OfBool(searchSorted(sorted, needle(env))) }, a)
	}
	return c.pure(boolType, func(env *Env) value.Value {
		return env.check(contains(needle(env), haystack(env), &env.Arena))
	}, a, container)
}

func searchSorted(sorted []value.Value, v value.Value) bool {
	i, found := slices.BinarySearchFunc(sorted, v, value.Compare)
	return found && value.Equal(sorted[i], v)
}

func contains(v, container value.Value, arena *value.Arena) (value.Value, error) {
	container, err := value.Expand(container, arena)
	found := false
	switch {
	case err != nil, container.IsNil():
	case container.Kind() == value.List:
		found = slices.ContainsFunc(container.List(), func(e value.Value) bool { return value.Equal(e, v) })
	case container.Kind() != value.Map:
		err = value.Error("in needs an array or an object")
	case v.Kind() == value.Text:
		_, found = container.Lookup(v.Text())
	}
	return value.OfBool(found), err
}

func (c *compiler) textTest(operator string, a, b operand) operand {
	if a.typ.Kind == value.List {
		c.errorAt(a.offset, codeType, "%s takes text, not a %s", operator, a.typ).Fix("write x in list, or any(list, ...)")
		return faulty
	}
	a, b = c.want(a, value.Text), c.want(b, value.Text)
	holds := map[string]func(text, part string) bool{
		"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix,
	}[operator]
	if operator == "matches" {
		pattern := c.regexp(b)
		if pattern == nil {
			return faulty
		}
		holds = func(text, _ string) bool { return pattern.MatchString(text) }
	}
	return c.test(func(x, y value.Value) (bool, error) { return holds(x.Text(), y.Text()), nil }, a, b)
}

func (c *compiler) regexp(o operand) *regexp.Regexp {
	source, ok := c.constantText(o, "a regular expression")
	if !ok {
		return nil
	}
	pattern, err := regexp.Compile(source)
	if err != nil {
		c.errorAt(o.offset, codeConstant, "%v", err).Fix("use RE2 syntax; between backticks, a backslash needs no escape")
	}
	return pattern
}
