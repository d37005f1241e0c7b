package pipeline

import (
	"context"

	"walmap/internal/ledger"
	"walmap/internal/publish"
)

// followRequests takes up the backfills and replays that commands add to the ledger while the pipeline runs.
func (s *session) followRequests(ctx context.Context) error {
	return s.Cluster.FollowRequests(ctx, s.Stored.LedgerEnd, func(entry publish.Ledger) error {
		book, err := ledger.Read(entry)
		if err != nil || len(book.Loads)+len(book.Replays) == 0 {
			return err
		}
		return s.do(ctx, task{run: func() error {
			s.Book.Loads = append(s.Book.Loads, book.Loads...)
			s.Book.Replays = append(s.Book.Replays, book.Replays...)
			return nil
		}})
	})
}
