package change

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// TableName is a table's schema and name, exactly as the catalog spells them.
type TableName struct {
	Schema string
	Name   string
}

const identifier = `("(?:[^"\x00]|"")+"|[A-Za-z_[:^ascii:]][\w$[:^ascii:]]*)`

var (
	qualifiedName = regexp.MustCompile(`^\s*(?:` + identifier + `\s*\.\s*)?` + identifier + `\s*$`)
	plainName     = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
)

// ParseTableName reads a name as SQL does: folded to lower case unless quoted, and in public if it has no schema.
func ParseTableName(text string) (TableName, error) {
	parts := qualifiedName.FindStringSubmatch(text)
	if parts == nil {
		return TableName{}, fmt.Errorf(`%q is not a table name such as orders, erp.orders or "Sales"."Order Lines"`, text)
	}
	return TableName{Schema: cmp.Or(unquote(parts[1]), "public"), Name: unquote(parts[2])}, nil
}

func unquote(name string) string {
	if strings.HasPrefix(name, `"`) {
		return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' { // PostgreSQL folds nothing else in UTF-8
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

// String gives the name as people write it in SQL, quoted only where it must be.
func (n TableName) String() string {
	return quote(n.Schema) + "." + quote(n.Name)
}

func quote(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Compare orders names by schema and then name.
func (n TableName) Compare(other TableName) int {
	return cmp.Or(cmp.Compare(n.Schema, other.Schema), cmp.Compare(n.Name, other.Name))
}

// MarshalText gives the same as String.
func (n TableName) MarshalText() ([]byte, error) {
	return []byte(n.String()), nil
}

// UnmarshalText is ParseTableName.
func (n *TableName) UnmarshalText(text []byte) (err error) {
	*n, err = ParseTableName(string(text))
	return err
}
