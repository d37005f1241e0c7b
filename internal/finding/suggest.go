package finding

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	longestComparedName = 256
	mostListedNames     = 20
)

// Suggest adds the candidate nearest to a misspelt name as a fix, or else lists the candidates.
func (f *Finding) Suggest(name string, candidates []string) *Finding {
	candidates = slices.Sorted(slices.Values(candidates))
	if best, ok := nearest(name, candidates); ok {
		return f.Fix("did you mean %s?", best)
	}
	if len(candidates) > mostListedNames {
		candidates = append(candidates[:mostListedNames], "…")
	}
	if len(candidates) > 0 {
		f.Fix("use one of: %s", strings.Join(candidates, ", "))
	}
	return f
}

func nearest(name string, candidates []string) (best string, ok bool) {
	if len(name) > longestComparedName {
		return "", false
	}
	limit := min(max(2, len(name)/3), len(name)-1)
	for _, candidate := range candidates {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); d <= limit {
			best, ok, limit = candidate, true, d-1
		}
	}
	return best, ok
}
