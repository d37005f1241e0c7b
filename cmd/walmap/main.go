// Command walmap publishes PostgreSQL's row changes to Kafka as Avro contracts, exactly once.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"walmap/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
