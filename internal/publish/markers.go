package publish

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	markerPoll = 200 * time.Microsecond
	// brokerRetry is how long a broker holds back a transaction that begins too early, before it tries again.
	brokerRetry = 20 * time.Millisecond
)

// awaitMarkers waits until the broker has written the markers of the last commit, which it does after answering.
// Only latency depends on it, so it gives up on any other answer.
func (p *Producer) awaitMarkers(ctx context.Context) {
	request := kmsg.NewPtrDescribeTransactionsRequest()
	request.TransactionalIDs = []string{p.cluster.transactionalID()}
	for began, pause := time.Now(), markerPoll; time.Since(began) < brokerRetry; pause += markerPoll {
		time.Sleep(pause)
		asking, cancel := context.WithTimeout(ctx, time.Second)
		response, err := request.RequestWith(asking, p.client)
		cancel()
		if err != nil || len(response.TransactionStates) != 1 || response.TransactionStates[0].State != "PrepareCommit" {
			return
		}
	}
}
