package schemas

import (
	"cmp"
	"fmt"

	"walmap/internal/finding"
)

// Rule is the stable id of a kind of break.
type Rule string

// Avro's own rules of schema resolution.
const (
	FieldAdded     Rule = "field-added"
	FieldRemoved   Rule = "field-removed"
	AliasAmbiguous Rule = "alias-ambiguous"
	TypeChanged    Rule = "type-changed"
	TypeRenamed    Rule = "type-renamed"
	SizeChanged    Rule = "fixed-size-changed"
	SymbolAdded    Rule = "enum-symbol-added"
	SymbolRemoved  Rule = "enum-symbol-removed"
)

// Changes to what the bytes mean, which registries let through.
const (
	LogicalTypeChanged Rule = "logical-type-changed"
	ScaleChanged       Rule = "decimal-scale-changed"
	PrecisionChanged   Rule = "decimal-precision-changed"
)

// ChangesMeaning tells whether a consumer would read a wrong value rather than fail.
func (r Rule) ChangesMeaning() bool {
	return r == LogicalTypeChanged || r == ScaleChanged || r == PrecisionChanged
}

// Break is one way in which a new version of a contract fails the consumers of an old one, or the other way round.
type Break struct {
	Rule   Rule          `json:"rule"`
	Path   string        `json:"path"` // such as lines[].price; empty for the contract itself
	Place  finding.Place `json:"place"`
	Old    string        `json:"old"` // empty for what was added
	New    string        `json:"new"` // empty for what was removed
	Remedy string        `json:"remedy"`

	harm string
}

// Report adds the break as a finding. The earlier version is named as in "version 2 of orders-value".
func (b Break) Report(found *finding.List, contract, earlier string) *finding.Finding {
	return found.Add(b.Place, string(b.Rule), "%s breaks %s: %s, so %s (%s)", contract, earlier, b.change(), b.harm, b.Rule).
		Fix("%s", b.Remedy).
		Fix("leave %s as it was, and publish the change beside it under a new name", contract)
}

func (b Break) change() string {
	subject := "field " + b.Path
	if b.Path == "" {
		subject = "it"
	}
	switch b.Rule {
	case FieldAdded:
		return fmt.Sprintf("%s (%s) is new and has no default", subject, b.New)
	case FieldRemoved:
		return fmt.Sprintf("%s (%s) is gone and had no default", subject, b.Old)
	case AliasAmbiguous:
		return fmt.Sprintf("%s has an alias that makes it match both %s", subject, cmp.Or(b.Old, b.New))
	case SymbolAdded:
		return fmt.Sprintf("%s has the new symbol %s and its enum had no default", subject, b.New)
	case SymbolRemoved:
		return fmt.Sprintf("%s has lost the symbol %s and its enum has no default", subject, b.Old)
	default:
		return fmt.Sprintf("%s was %s and is now %s", subject, b.Old, b.New)
	}
}

// Field gives the last part of the path.
func (b Break) Field() string {
	return shortName(b.Path)
}
