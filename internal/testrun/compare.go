package testrun

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/tidwall/gjson"

	"walmap/internal/finding"
	"walmap/mapping/spec"
)

const codeNoExpectation = "no-expectation"

// pair is an expected event and the event that stands in its place. One of them may be -1.
type pair struct{ want, got int }

// compare gives the differences between a test's expectations and its events, which are JSON objects.
func compare(test *spec.Test, events []gjson.Result) finding.List {
	var found finding.List
	if test.ExpectAt.File == "" {
		found.Add(test.At, codeNoExpectation, "this test has no `expect`").Fix("let `walmap test --update` write it")
	}
	for _, p := range align(test.Expect, events) {
		switch {
		case p.got < 0:
			want := test.Expect[p.want]
			found.Add(want.At, "missing-event", "this event did not come here: %s", describe(asConstant(want)))
		case p.want < 0:
			found.Add(withoutSource(test.ExpectAt, test.At), "unexpected-event", "event %d was not expected: %s", p.got+1, summary(events[p.got]))
		default:
			differ(&found, fmt.Sprintf("event %d: ", p.got+1), "", asConstant(test.Expect[p.want]), events[p.got])
		}
	}
	return found
}

func withoutSource(at, fallback finding.Place) finding.Place {
	if at.File == "" {
		at = fallback
	}
	at.Source = ""
	return at
}

// align pairs events by contract, so that one missing or extra event is one difference and not many.
func align(want []*spec.Expectation, got []gjson.Result) (pairs []pair) {
	next := 0
	for i, expected := range want {
		rest := got[next:]
		ahead := slices.IndexFunc(rest, func(event gjson.Result) bool {
			return !expected.Contract.Given() || expected.Contract.Value == event.Get("contract").Str
		})
		// Among several of one contract, the one that matches in full is meant, if the numbers allow it.
		spare := len(rest) - (len(want) - i)
		if exact := slices.IndexFunc(rest[:max(min(spare+1, len(rest)), 0)], matcher(expected)); exact >= 0 {
			ahead = exact
		} else if spare < 0 && ahead == 0 && !matcher(expected)(rest[0]) && matcher(want[i+1])(rest[0]) {
			ahead = -1
		}
		if ahead < 0 {
			pairs = append(pairs, pair{i, -1})
			continue
		}
		for ; ahead > 0; ahead, next = ahead-1, next+1 {
			pairs = append(pairs, pair{-1, next})
		}
		pairs, next = append(pairs, pair{i, next}), next+1
	}
	for ; next < len(got); next++ {
		pairs = append(pairs, pair{-1, next})
	}
	return pairs
}

func matcher(expected *spec.Expectation) func(gjson.Result) bool {
	want := asConstant(expected)
	return func(event gjson.Result) bool { return matches(want, event) }
}

// asConstant gives an expectation the shape of an event's JSON.
func asConstant(e *spec.Expectation) *spec.Constant {
	event := &spec.Constant{Kind: spec.Object, Text: spec.Text{At: e.At}}
	add := func(to *spec.Constant, name spec.Text, value *spec.Constant) {
		if value != nil && (value.Kind != spec.Scalar || value.Given()) {
			to.Members = append(to.Members, spec.Member{Name: name, Value: value})
		}
	}
	add(event, spec.Text{Value: "contract"}, &spec.Constant{Text: e.Contract})
	add(event, spec.Text{Value: "topic"}, &spec.Constant{Text: e.Topic})
	add(event, spec.Text{Value: "key"}, e.Key)
	add(event, spec.Text{Value: "value"}, e.Value)
	if len(e.Headers) > 0 {
		headers := &spec.Constant{Kind: spec.Object}
		for _, header := range e.Headers {
			add(headers, header.Name, &spec.Constant{Text: header.Value})
		}
		add(event, spec.Text{Value: "headers"}, headers)
	}
	return event
}

func matches(want *spec.Constant, got gjson.Result) bool {
	var found finding.List
	differ(&found, "", "", want, got)
	return len(found) == 0
}

// differ compares only the fields that want names, at any depth. Lists must have the same length.
func differ(found *finding.List, event, path string, want *spec.Constant, got gjson.Result) {
	switch {
	case want.Kind == spec.Object && got.IsObject():
		members := got.Map()
		for _, member := range want.Members {
			name := member.Name.Value
			inner := strings.TrimPrefix(path+"."+name, ".")
			if value, ok := members[name]; ok {
				differ(found, event, inner, member.Value, value)
				continue
			}
			found.Add(member.Name.At, "unknown-field", "%sthere is no %s", event, inner).Suggest(name, names(got))
		}
	case want.Kind == spec.List && got.IsArray() && len(want.Items) == len(got.Array()):
		for i, item := range got.Array() {
			differ(found, event, fmt.Sprintf("%s[%d]", path, i), want.Items[i], item)
		}
	case !sameScalar(want, got):
		found.Add(want.At, "different-value", "%s%s is %s, not %s", event, path, got.Raw, describe(want))
	}
}

func names(object gjson.Result) (names []string) {
	for name := range object.ForEach {
		names = append(names, name.Str)
	}
	return names
}

// sameScalar reads an expected scalar as its text, like every other scalar in a project. Only numbers compare by value.
func sameScalar(want *spec.Constant, got gjson.Result) bool {
	switch {
	case want.Kind != spec.Scalar:
		return want.Kind == spec.Null && got.Type == gjson.Null
	case got.Type == gjson.Number:
		a, _, errA := apd.NewFromString(want.Value)
		b, _, errB := apd.NewFromString(got.Raw)
		return errA == nil && errB == nil && a.Form == apd.Finite && a.Cmp(b) == 0
	case got.IsBool():
		return strings.EqualFold(want.Value, got.Raw)
	default:
		return got.Type == gjson.String && want.Value == got.Str
	}
}

// describe gives a constant on one line, as flow-style YAML.
func describe(c *spec.Constant) string {
	var parts []string
	switch c.Kind {
	case spec.Null:
		return "null"
	case spec.List:
		for _, item := range c.Items {
			parts = append(parts, describe(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case spec.Object:
		for _, member := range c.Members {
			parts = append(parts, member.Name.Value+": "+describe(member.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if c.Quoted {
		return strconv.Quote(c.Value)
	}
	return c.Value
}

func summary(event gjson.Result) string {
	return fmt.Sprintf("%s, key %s\n  %s", event.Get("contract").Str, event.Get("key").Raw, event.Get("value").Raw)
}
