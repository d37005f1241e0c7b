package publish

import (
	"context"
	"errors"
	"net"
	"syscall"
	"testing"
)

func TestABrokerThatCannotBeReachedIsWaitedForOnlyWhileAnotherAnswers(t *testing.T) {
	kafka, cluster := connect(t)
	askTwice := func() error {
		answers := []error{&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}, nil}
		return cluster.patiently(t.Context(), "asking", func(context.Context) (err error) {
			err, answers = answers[0], answers[1:]
			return err
		})
	}
	if err := askTwice(); err != nil {
		t.Errorf("with a broker left: %v", err)
	}
	kafka.Close()
	if err := askTwice(); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("with none left: %v", err)
	}
}
