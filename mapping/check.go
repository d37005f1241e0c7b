package mapping

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"walmap/capture/change"
	"walmap/internal/finding"
	"walmap/mapping/expr"
	"walmap/mapping/spec"
	"walmap/schemas"
)

// Input is what a Program is made of.
type Input struct {
	Settings  *spec.Settings
	Mappings  []*spec.Mapping
	Contracts *schemas.Set
	Catalog   change.Catalog // the tables of TableNames; if nil, whatever depends on them goes unchecked
	Verified  change.Catalog // as they last were, if known: a dropped column with a default keeps its type

	OtherTables []change.TableName // if known, all that the database has, to suggest one for a misspelt name
}

// Check finds all that is wrong in the mappings, beyond what reading them found. The Program holds all that could be
// made out, and may run only if no step of loading the project found an error.
func Check(in Input) (*Program, finding.List) {
	c := check(in)
	return c.program, c.found
}

// TableNames gives the tables that the mappings map or join, each once.
func TableNames(mappings []*spec.Mapping) []change.TableName {
	names := map[change.TableName]bool{}
	eachTable(mappings, func(_ *spec.Mapping, table spec.Table, _ []*spec.Column) { names[table.Name] = true })
	delete(names, change.TableName{})
	return slices.SortedFunc(maps.Keys(names), change.TableName.Compare)
}

// eachTable visits every mention of a table, with the columns that are declared beside it.
func eachTable(mappings []*spec.Mapping, visit func(*spec.Mapping, spec.Table, []*spec.Column)) {
	var visitJoins func(*spec.Mapping, []*spec.Join)
	visitJoins = func(m *spec.Mapping, joins []*spec.Join) {
		for _, j := range joins {
			visit(m, j.Table, j.Columns)
			visitJoins(m, j.Joins)
		}
	}
	for _, m := range mappings {
		visit(m, m.Table, m.Columns)
		visitJoins(m, m.Joins)
	}
}

// checker holds one pass over a project.
type checker struct {
	Input
	found   finding.List
	program *Program

	root    expr.Scope
	guesses map[ColumnRef]*guess
	tables  map[change.TableName]*tableCheck
	rules   []*ruleCheck
	joins   []*joinCheck
	untyped []string // the columns whose declarations are faulty: what reads them goes unchecked
}

// check makes as many passes as it takes to settle the types of columns that exist only as a default.
func check(in Input) *checker {
	guesses := map[ColumnRef]*guess{}
	best := pass(in, guesses)
	for _, ref := range slices.SortedFunc(maps.Keys(guesses), ColumnRef.compare) {
		g := guesses[ref]
		for next := 1; next < len(g.candidates) && best.found.Err() != nil; next++ {
			settled := g.chosen
			g.chosen = next
			if tried := pass(in, guesses); len(tried.found) < len(best.found) {
				best = tried
			} else {
				g.chosen = settled
			}
		}
	}
	return best
}

func pass(in Input, guesses map[ColumnRef]*guess) *checker {
	c := &checker{Input: in, program: &Program{}, guesses: guesses, tables: map[change.TableName]*tableCheck{}}
	secrets := map[string][]byte{}
	for name, secret := range in.Settings.Secrets {
		secrets[name] = []byte(secret)
	}
	c.root = withCodes(expr.NewScope().WithSecrets(secrets), in.Settings.Codes)
	c.checkTables()
	for _, m := range in.Mappings {
		c.checkMapping(m)
	}
	c.checkTopics()
	c.finish()
	return c
}

func withCodes(scope expr.Scope, codes []spec.Codes) expr.Scope {
	if len(codes) == 0 {
		return scope
	}
	tables := map[string]map[string]string{}
	for _, table := range codes {
		tables[table.Name.Value] = table.Texts
	}
	return scope.WithCodes(tables)
}

// compiler is one of expr's Compile functions.
type compiler func(source string, scope expr.Scope) (*expr.Expression, error)

// compile gives nil for text that was left out or is faulty.
func (c *checker) compile(how compiler, role string, text spec.Text, scope expr.Scope) *formula {
	return c.compilePart(how, formula{role: role, text: text}, text.Value, scope)
}

// compilePart compiles the part of f's text that follows f.skip.
func (c *checker) compilePart(how compiler, f formula, source string, scope expr.Scope) *formula {
	if !f.text.Usable() || slices.ContainsFunc(c.untyped, func(name string) bool { return mentions(source, name) }) {
		return nil
	}
	var err error
	if f.Expression, err = how(source, scope); err == nil {
		for _, warning := range f.Warnings {
			warning.Finding.Place = f.text.Place(f.skip + warning.Offset)
			c.found = append(c.found, warning.Finding)
		}
		return &f
	}
	faults, _ := errors.AsType[expr.Errors](err)
	for _, fault := range faults {
		fault.Finding.Place = f.text.Place(f.skip + fault.Offset)
		if f.text.Quoted && !expressionSigns.MatchString(source) {
			fault.Finding.Fixes = append([]string{unquotedFix(source)}, slices.DeleteFunc(fault.Finding.Fixes,
				func(fix string) bool { return strings.HasSuffix(fix, quotedConstant(source)) })...)
			c.found = append(c.found, fault.Finding)
			break // the rest would be more words of the same text
		}
		if f.text.Quoted && !strings.ContainsAny(source[:min(len(source), 1)], `"'`) &&
			!slices.ContainsFunc(word.FindAllString(source, -1), scope.Has) {
			fault.Finding.Fix("%s", unquotedFix(source))
		}
		c.found = append(c.found, fault.Finding)
	}
	return nil
}

// expressionSigns matches what is rarely in a constant that was quoted only once.
var expressionSigns = regexp.MustCompile(`\w[.(\[]\S|["']|[=!<>]=|&&|\|\||\?\?| \? |^!`)

var word = regexp.MustCompile(`[\pL\pN_]+`)

func unquotedFix(text string) string {
	return "YAML took the quotes off; for the text itself, write " + quotedConstant(text)
}

// quotedConstant spells text as an expression that survives YAML.
func quotedConstant(text string) string { return yamlScalar(strconv.Quote(text)) }

var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// checkName tells whether a name may be given to a let, a join or an element.
func (c *checker) checkName(name spec.Text, taken func(string) bool) bool {
	if name.Usable() && taken(name.Value) {
		c.found.Add(name.At, codeNameTaken, "the name %s is taken", name.Value).Fix("choose another name")
		return false
	}
	return name.Usable()
}
