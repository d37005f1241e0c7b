package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"walmap/internal/finding"
)

var (
	annotationText     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// annotate has GitHub Actions mark findings on a pull request's lines. Elsewhere it does nothing.
func (a *app) annotate(found finding.List) {
	if os.Getenv("GITHUB_ACTIONS") == "" {
		return
	}
	out := a.stdout
	if a.format == jsonFormat {
		out = a.stderr // the runner reads both
	}
	for _, f := range found.Sorted() {
		level, place := "error", ""
		if f.Warning {
			level = "warning"
		}
		if f.File != "" {
			place = "file=" + annotationProperty.Replace(a.inWorkspace(f.File)) + ","
		}
		if f.Line > 0 {
			place += fmt.Sprintf("line=%d,col=%d,", f.Line, max(f.Column, 1))
		}
		message := annotationText.Replace(f.Message + finding.Remedies(f.Fixes))
		_, _ = fmt.Fprintln(out, finding.Printable(fmt.Sprintf("::%s %stitle=%s::%s", level, place, f.Code, message))) // the report follows
	}
}

// inWorkspace gives a project file's path from the repository's root.
func (a *app) inWorkspace(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(a.dir, file)
	}
	// If any of these fails, the path is left as it is.
	absolute, _ := filepath.Abs(file)
	workspace, _ := filepath.Abs(os.Getenv("GITHUB_WORKSPACE"))
	relative, _ := filepath.Rel(workspace, absolute)
	return cmp.Or(relative, file)
}
