package cli_test

import (
	"strings"
	"testing"

	"walmap/internal/clitest"
)

func TestAUsageErrorRepeatsNoPassword(t *testing.T) {
	for _, args := range [][]string{
		{"init", "-db=postgres://app:hush@db/erp", "orders"},
		{"check", "postgres://app:hush@db/erp"},
		{"check", "host=db password='a hush'"},
	} {
		output, code := clitest.Run(t, args...)

		if code != 2 || strings.Contains(output, "hush") || !strings.Contains(output, "--help") {
			t.Errorf("%q: exit %d\n%s", args, code, output)
		}
	}
}

func TestAWrongChoiceOfFlagsIsAUsageError(t *testing.T) {
	for _, command := range []string{"dlq discard", "dlq discard --all --rule x"} {
		if output, code := clitest.Run(t, strings.Fields(command)...); code != 2 || !strings.Contains(output, "--help") {
			t.Errorf("%s: exit %d\n%s", command, code, output)
		}
	}
}

func TestAMissingArgumentIsNamed(t *testing.T) {
	if output, code := clitest.Run(t, "backfill"); code != 2 || !strings.Contains(output, "Usage: walmap backfill TABLE") {
		t.Errorf("exit %d\n%s", code, output)
	}
}
