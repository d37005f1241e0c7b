package examples_test

import (
	"strings"
	"testing"

	"walmap/internal/clitest"
)

func TestTheOutboxPassesItsTests(t *testing.T) {
	if output := clitest.Succeed(t, "-C", "outbox", "test"); !strings.Contains(output, "3 passed") {
		t.Errorf("got:\n%s", output)
	}
}
