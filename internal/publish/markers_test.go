package publish

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestACommitFailsIfItsMarkersAreNeverWritten(t *testing.T) {
	kafka, cluster := connect(t)
	producer, _ := fence(t, cluster)
	defer producer.Close()
	kafka.ControlKey(kmsg.DescribeTransactions.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		kafka.KeepControl()
		response := request.ResponseKind().(*kmsg.DescribeTransactionsResponse)
		response.TransactionStates = []transaction{{TransactionalID: cluster.transactionalID(), State: "PrepareCommit"}}
		return response, nil, true
	})
	if err := producer.commit(t.Context(), &Checkpoint{}); !errors.Is(err, errUnmarked) {
		t.Errorf("the commit ended with %v", err)
	}
}
