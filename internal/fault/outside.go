// Package fault names the two ways in which a sound project can still fail: an outside system, or a halt.
package fault

import "fmt"

// The outside systems, as messages name them.
const (
	Postgres = "PostgreSQL"
	Kafka    = "Kafka"
	Registry = "the schema registry"
)

// Outside is a failure of an outside system. It means exit code 1, but a service waits out all but refusals.
type Outside struct {
	System  string
	Address string // host and port, never credentials
	Refused bool   // trying again cannot help: credentials, a certificate, a permission
	Err     error
}

func (o *Outside) Error() string {
	return fmt.Sprintf("%s at %s: %v", o.System, o.Address, o.Err)
}

func (o *Outside) Unwrap() error {
	return o.Err
}
