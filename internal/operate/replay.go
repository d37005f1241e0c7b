package operate

import (
	"context"
	"slices"

	"walmap/internal/ledger"
	"walmap/internal/publish"
)

// Replay records a request to send the dead letters through the current rules. It gives nil if there never were any.
func Replay(ctx context.Context, cluster *publish.Cluster) (*ledger.Replay, error) {
	spans, err := cluster.Spans(ctx, cluster.Own.DeadLetters)
	if err != nil || !slices.ContainsFunc(spans, func(s publish.Span) bool { return s.From < s.To }) {
		return nil, err
	}
	request := ledger.NewReplay()
	return request, cluster.Request(ctx, request.Key(), request)
}
