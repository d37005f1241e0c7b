package expr

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"walmap/mapping/value"
)

func (c *compiler) name(name string, offset int) operand {
	switch b := c.scope.find(name); {
	case b == nil:
		c.unknownName(name, offset)
	case b.use != nil:
		return b.use(c, offset)
	case b.row == nil:
		c.errorAt(offset, codeType, "event is not a value").Fix("write event.id, event.op or event.time")
	default:
		f := c.errorAt(offset, codeType, "%s is not a value: only its columns are", name).
			Fix("name a column, as in %s.id", name)
		if name == oldName {
			f.Fix(`to see whether there is an old row, write event.op == "update"`)
		}
	}
	return faulty
}

// sqlWords are constants as SQL and Python spell them, in lower case.
var sqlWords = map[string]string{"null": "nil", "none": "nil", "nil": "nil", "true": "true", "false": "false"}

func (c *compiler) unknownName(name string, offset int) {
	f := c.errorAt(offset, codeUnknownName, "unknown name %s", name)
	if word, ok := sqlWords[strings.ToLower(name)]; ok {
		f.Fix("write %s", word)
		return
	}
	if row := c.scope.find(rowName); row != nil && row.row != nil && row.row.column(name) != nil {
		f.Fix("did you mean row.%s?", name)
		return
	}
	f.Suggest(name, c.scope.allNames())
	if len(c.source) == len([]rune(name)) {
		f.Fix(`for the text itself, write '"%s"'`, name)
	} else if name == strings.ToUpper(name) && identifier.MatchString(name) {
		f.Fix(`for the text itself, write "%s"`, name)
	}
}

// let compiles a use of a name from Scope.WithLet.
func (c *compiler) let(e *Expression, eval evaluator, offset int) operand {
	for _, read := range e.Reads {
		if read.Let == nil {
			read.Let, read.LetAt = e, read.Offset
		}
		read.Offset = offset
		c.record(read)
	}
	c.result.ReadsID = c.result.ReadsID || e.ReadsID
	c.result.ReadsEvent = c.result.ReadsEvent || e.ReadsEvent
	for _, secret := range e.Secrets {
		c.recordSecret(secret)
	}
	// A chain of lets may double a constant at each step: leave all but short ones to run time.
	const longestConstant = 1024
	if v, ok := e.Constant(); ok && v.Kind() < value.JSON && len(v.String()) <= longestConstant {
		return constant(e.Type, v)
	}
	return operand{typ: e.Type, eval: eval, column: e.Column}
}

func (c *compiler) record(read Read) {
	identity := Read{Shape: read.Shape, Column: read.Column, Join: read.Join, Old: read.Old, Changed: read.Changed}
	if !c.seen[identity] {
		c.seen[identity] = true
		c.result.Reads = append(c.result.Reads, read)
	}
}

func (c *compiler) recordSecret(name string) {
	if !slices.Contains(c.result.Secrets, name) {
		c.result.Secrets = append(c.result.Secrets, name)
	}
}

func (c *compiler) eventMember(name string, offset int) operand {
	c.result.ReadsEvent = true
	switch name {
	case "id":
		c.result.ReadsID = true
		return operand{typ: textType, eval: func(env *Env) value.Value {
			id, err := env.ID(env)
			return env.check(value.OfText(id), err)
		}}
	case "op":
		return operand{typ: textType, eval: func(env *Env) value.Value { return value.OfString(env.Op.String()) }}
	case "time":
		return operand{typ: value.Of(value.Instant), eval: func(env *Env) value.Value { return value.OfInstant(env.Time) }}
	default:
		c.errorAt(offset, codeUnknownName, "event has no %s", name).Suggest(name, []string{"id", "op", "time"})
		return faulty
	}
}

var identifier = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*$`)

// quoted gives a name as a message shows it.
func quoted(name string) string {
	if identifier.MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}
