package throwaway

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"walmap/internal/finding"
)

// packagedFolders are where packages put PostgreSQL's programs when they keep them off PATH.
var packagedFolders = []string{
	"/usr/lib/postgresql/*/bin",                          // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                   // RHEL, Fedora
	"/usr/libexec/postgresql*",                           // Alpine
	"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
	"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
}

var digits = regexp.MustCompile(`\d+`)

// findPrograms gives the folder in $WALMAP_PG_BIN, or else the one on PATH, or else the newest that a package installed.
func findPrograms() (string, error) {
	var found finding.List
	if chosen := os.Getenv("WALMAP_PG_BIN"); chosen != "" {
		if holdsPrograms(chosen) {
			return filepath.Abs(chosen)
		}
		found.Add(finding.Place{}, "no-postgres", "WALMAP_PG_BIN is %s, which does not hold initdb, pg_ctl and psql", chosen).
			Fix("set it to the bin folder of a PostgreSQL server, or unset it")
		return "", found
	}
	folders := append(onPath(), newestFirst(packagedFolders)...)
	if i := slices.IndexFunc(folders, holdsPrograms); i >= 0 {
		return folders[i], nil
	}
	found.Add(finding.Place{}, "no-postgres", "PostgreSQL's programs (initdb, pg_ctl and psql) are not installed").
		Fix("apt-get install postgresql, dnf install postgresql-server, or brew install postgresql@18").
		Fix("set WALMAP_PG_BIN to the folder that holds them")
	return "", found
}

func onPath() []string {
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		return nil
	}
	// The link may be the only one of the programs on PATH; its target has the others beside it.
	target, err := filepath.EvalSymlinks(initdb)
	if err != nil {
		return nil
	}
	return []string{filepath.Dir(target), filepath.Dir(initdb)}
}

func newestFirst(patterns []string) []string {
	var folders []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern) // fails only on a bad pattern
		folders = append(folders, matches...)
	}
	slices.SortStableFunc(folders, func(a, b string) int { return cmp.Compare(majorVersion(b), majorVersion(a)) })
	return folders
}

func majorVersion(folder string) int {
	major, _ := strconv.Atoi(digits.FindString(filepath.Base(filepath.Dir(folder)) + filepath.Base(folder)))
	return major
}

func holdsPrograms(folder string) bool {
	return !slices.ContainsFunc([]string{"initdb", "pg_ctl", "psql"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err != nil
	})
}
