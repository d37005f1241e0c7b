// Package operate carries out what an operator asks of a pipeline: skip, reset, teardown, backfills and replays.
package operate

import (
	"context"
	"time"

	"walmap/capture"
	"walmap/internal/finding"
)

// lockPatience outlasts one attempt of a service that is being restarted after its halt.
const lockPatience = 5 * time.Second

// lock makes sure that no instance runs the pipeline until the connection is closed.
func lock(ctx context.Context, source *capture.Source) (*capture.Replication, error) {
	replication, err := source.Replicate(ctx)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(lockPatience); err == nil; time.Sleep(100 * time.Millisecond) {
		var locked bool
		if locked, err = replication.TryLock(ctx); locked {
			return replication, nil
		}
		if err == nil && time.Now().After(deadline) {
			err = finding.Refusal("running", "this pipeline is running", "stop every instance of `walmap run`, standbys too, and try again")
		}
	}
	replication.Close()
	return nil, err
}
