package publish

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sys/unix"
)

const (
	markerPoll = 400 * time.Microsecond
	// markerLimit ends before the partitions of a crashed broker lose their leader, and with it perhaps their markers.
	markerLimit = 6 * time.Second
)

var errUnmarked = &kerr.Error{Message: "MARKERS_PENDING", Description: "The broker has not written the transaction's markers.", Retriable: true}

type transaction = kmsg.DescribeTransactionsResponseTransactionState

// awaitMarkers waits until the broker has written the markers of the last transaction, which it does after answering.
// It holds back one that begins sooner for 20 ms, and where a marker is lost the two would share one outcome.
func (p *Producer) awaitMarkers(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, markerLimit)
	defer cancel()
	for began := time.Now(); bounded.Err() == nil; {
		// time.Sleep would round up to a millisecond, which is as long as a whole commit takes.
		pause := max(markerPoll, time.Since(began)/16)
		_, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(pause.Nanoseconds())))
		if _, err := p.cluster.lastTransaction(bounded, p.client); err == nil {
			return nil
		}
	}
	return cmp.Or[error](context.Cause(ctx), errUnmarked)
}

// lastTransaction fails while that is being ended, or its coordinator is away. It has no state if the broker will not tell.
func (c *Cluster) lastTransaction(ctx context.Context, client *kgo.Client) (last transaction, err error) {
	request := kmsg.NewPtrDescribeTransactionsRequest()
	request.TransactionalIDs = []string{c.transactionalID()}
	response, err := request.RequestWith(ctx, client)
	if err == nil && len(response.TransactionStates) == 1 {
		last = response.TransactionStates[0]
		err = kerr.ErrorForCode(last.ErrorCode)
	}
	_, unreachable := errors.AsType[net.Error](err)
	switch {
	case strings.HasPrefix(last.State, "Prepare"):
		return last, errUnmarked
	case unreachable || ctx.Err() != nil || kerr.IsRetriable(err) || kgo.IsRetryableBrokerErr(err):
		return last, err
	}
	return last, nil
}
