package mapping

import (
	"walmap/mapping/expr"
	"walmap/mapping/spec"
	"walmap/mapping/value"
)

// formula is an expression at its place in a mapping.
type formula struct {
	*expr.Expression
	role string // what it is for, as messages say it: when, field total, join lines
	text spec.Text
	skip int // the characters of text that come before the expression
}

func (f *formula) eval(env *expr.Env) (value.Value, *RowError) {
	v, err := f.Eval(env)
	if err != nil {
		return v, f.failed(err)
	}
	return v, nil
}

// holds evaluates a condition. One that was left out holds.
func (f *formula) holds(env *expr.Env) (bool, *RowError) {
	if f == nil {
		return true, nil
	}
	v, failure := f.eval(env)
	return v.Bool(), failure
}
