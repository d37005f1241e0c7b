// Package clitest runs walmap's commands inside a test's own process.
package clitest

import (
	"strings"
	"testing"

	"walmap/internal/cli"
)

// Run gives all that a command line prints, on either stream, and its exit code.
func Run(t testing.TB, args ...string) (output string, code int) {
	var printed strings.Builder
	code = cli.Execute(t.Context(), args, strings.NewReader(""), &printed, &printed)
	return printed.String(), code
}

// Succeed is Run that fails the test unless the exit code is 0.
func Succeed(t testing.TB, args ...string) string {
	t.Helper()
	output, code := Run(t, args...)
	if code != 0 {
		t.Fatalf("walmap %s: exit %d\n%s", strings.Join(args, " "), code, output)
	}
	return output
}
