package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"walmap/mapping/value"
)

// function is one function of the language.
type function struct {
	// parameters is how it is called, such as "text, chars?" or "x, ...". The number of arguments is checked against it.
	parameters string
	compile    func(c *compiler, call *call) operand
	lazy       bool // it compiles call.nodes itself
}

// call is one use of a function.
type call struct {
	name   string
	offset int
	nodes  []ast.Node
	args   []operand // none is faulty
}

var functions map[string]function

// init breaks the cycle between the table and the compiler that reads it.
func init() {
	functions = map[string]function{}
	for _, group := range []map[string]function{
		rowFunctions(), numberFunctions(), textFunctions(), timeFunctions(), hashFunctions(), listFunctions(),
		mapFunctions(), loopFunctions(),
	} {
		maps.Copy(functions, group)
	}
}

// foreignFunctions are those that people reach for, with what to write here.
var foreignFunctions = map[string]string{
	"now":       "expressions are deterministic: use event.time, the time of the commit",
	"timezone":  `use atZone(x, "Europe/Berlin")`,
	"coalesce":  "write a ?? b",
	"length":    "use len(x)",
	"substr":    "write x[from:to]",
	"substring": "write x[from:to]",
	"to_date":   "use parseDate(x, pattern)",
	"avg":       "use mean(list)",
	"md5":       "use sha256(x)",
	"random":    "expressions are deterministic: use event.id, or uuid5(namespace, x)",
	"uuid":      "expressions are deterministic: use event.id, or uuid5(namespace, x)",
	"reduce":    "use sum, count, min, max or join",
}

func (c *compiler) callOrMethod(n *ast.CallNode) operand {
	if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
		return c.call(callee.Value, n.Location().From, n.Arguments)
	}
	at := n.Location()
	c.errorAt(at.From, codeNotAllowed, "methods such as %s cannot be called", string(c.source[at.From:at.To])).
		Fix("use a function, as in upper(x) or year(x)")
	return faulty
}

func (c *compiler) call(name string, offset int, nodes []ast.Node) operand {
	f, ok := functions[name]
	if !ok {
		unknown := c.errorAt(offset, codeUnknownFunction, "there is no function %s", name)
		if fix, ok := foreignFunctions[strings.ToLower(name)]; ok {
			unknown.Fix("%s", fix)
		} else {
			unknown.Suggest(name, slices.Collect(maps.Keys(functions)))
		}
		return faulty
	}
	if !f.takes(len(nodes)) {
		c.errorAt(offset, codeArguments, "wrong number of arguments for %s", name).Fix("write %s(%s)", name, f.parameters)
		return faulty
	}
	call := &call{name: name, offset: offset, nodes: nodes}
	if !f.lazy {
		if call.args = c.compileAll(nodes); anyFaulty(call.args...) {
			return faulty
		}
	}
	return f.compile(c, call)
}

func (f function) takes(arguments int) bool {
	most := strings.Count(f.parameters, ",") + 1
	if strings.HasSuffix(f.parameters, "...") {
		return arguments >= most-1
	}
	return most-strings.Count(f.parameters, "?") <= arguments && arguments <= most
}

// simple declares a function whose arguments have fixed kinds, and that gives nil if any is nil.
func simple(parameters string, kinds []value.Kind, result value.Type, fn body) function {
	return function{parameters: parameters, compile: func(c *compiler, call *call) operand {
		for i, arg := range call.args {
			call.args[i] = c.want(arg, kinds[i])
		}
		return c.apply(result, fn, call.args...)
	}}
}

// constantText gives an argument that must be known before anything runs.
func (c *compiler) constantText(o operand, what string) (string, bool) {
	if o.constant && o.typ.Kind == value.Text && !o.typ.Nullable {
		return o.eval(nil).Text(), true
	}
	if !o.faulty {
		c.errorAt(o.offset, codeArguments, "%s must be constant text", what).Fix("write it in quotes")
	}
	return "", false
}

// oneOf checks that an argument has one of some kinds, the first of which a message asks for. JSON is left to run time.
func (c *compiler) oneOf(o operand, kinds ...value.Kind) operand {
	if o.faulty || o.typ.Kind == value.JSON || o.typ.Kind == value.Nil || slices.Contains(kinds, o.typ.Kind) {
		return c.unwrapped(o)
	}
	return c.mismatch(o, kinds[0])
}
