package capture

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"walmap/capture/change"
	"walmap/capture/pgoutput"
)

// ErrUncompared is the failure of SameCommits where the slot has fallen back to a time without a publication.
var ErrUncompared = errors.New("the log before the checkpoint cannot be read again, so a restored backup would not show")

// Commit tells a transaction from one that another history has at the same position.
type Commit struct {
	End  change.LSN
	Time time.Time
}

// SameCommits halts unless last is still the last transaction before the checkpoint. A restored server on the same
// timeline differs in nothing else, once its log has grown. It has an older slot, so that stretch can be read again.
func (s *Source) SameCommits(ctx context.Context, facts *Facts, checkpoint change.LSN, last Commit) error {
	slot, err := s.idleSlot(ctx)
	if err != nil || slot.Confirmed >= checkpoint || facts.Server.Hole.To >= slot.Confirmed {
		return err
	}
	found, err := s.lastCommit(ctx, checkpoint)
	if state := sqlState(err); state == insufficientPrivilege || state == limitExceeded || state == diskFull {
		found, err = s.lastStreamedCommit(ctx, checkpoint)
	}
	switch {
	case sqlState(err) == undefinedObject:
		return fmt.Errorf("%w: %w", ErrUncompared, err)
	case err != nil:
		return s.failure(err)
	case found.End == 0 && last.End <= slot.Confirmed, found.End != 0 && found.Time.Equal(last.Time):
		return nil
	}
	return historyChanged(facts, fmt.Sprintf("the server's log up to the checkpoint at %s is not the one that was read, as after restoring a backup", checkpoint))
}

// lastCommit gives the last transaction that the slot has before a position, if any. It leaves the slot as it is.
func (s *Source) lastCommit(ctx context.Context, before change.LSN) (Commit, error) {
	conn, _, err := s.dial(ctx, false) // pgoutput leaves its caches in the session
	if err != nil {
		return Commit{}, err
	}
	defer hangUp(conn)
	result := conn.ExecParams(ctx, fmt.Sprintf(`
		SELECT data FROM pg_catalog.pg_logical_slot_peek_binary_changes(%s, '%s', NULL, %s)
		WHERE pg_catalog.get_byte(data, 0) = %d AND lsn <= '%[2]s' ORDER BY lsn DESC LIMIT 1`,
		literal(s.slot), before, list(s.outputOptions(), literal), pgoutput.Commit), nil, nil, nil, []int16{1}).Read()
	if result.Err != nil || len(result.Rows) == 0 {
		return Commit{}, result.Err
	}
	var m pgoutput.Message
	err = m.Decode(result.Rows[0][0])
	return Commit{End: m.End, Time: m.Ended}, err
}

// lastStreamedCommit is lastCommit for a server that refuses the query or its temporary file. It needs a second WAL
// sender, and has the whole stretch sent.
func (s *Source) lastStreamedCommit(ctx context.Context, before change.LSN) (last Commit, err error) {
	if _, err := s.idleSlot(ctx); err != nil {
		return last, err
	}
	conn, _, err := s.dial(ctx, true)
	if err != nil {
		return last, err
	}
	defer hangUp(conn)
	conn.Frontend().SendQuery(&pgproto3.Query{String: s.startCommand(0)})
	err = conn.Frontend().Flush()
	for reached := change.LSN(0); err == nil && reached < before; {
		var message pgproto3.BackendMessage
		message, err = conn.ReceiveMessage(ctx)
		switch m := message.(type) {
		case *pgproto3.ErrorResponse:
			err = pgconn.ErrorResponseToPgError(m)
		case *pgproto3.CopyData:
			if reached, err = noteCommit(m.Data, before, &last); err == nil && m.Data[0] == keepalive && m.Data[keepaliveSize-1] != 0 {
				err = pglogrepl.SendStandbyStatusUpdate(ctx, conn, pglogrepl.StandbyStatusUpdate{}) // confirms nothing
			}
		}
	}
	return last, err
}

// noteCommit keeps a commit that lies before a position, and gives how far a message shows the stream to be, if it does.
func noteCommit(body []byte, before change.LSN, last *Commit) (reached change.LSN, err error) {
	if len(body) == keepaliveSize && body[0] == keepalive {
		return keepalivePosition(body), nil
	}
	if len(body) <= logDataHeader || body[0] != logData {
		return 0, errFrame
	}
	var m pgoutput.Message
	if err = m.Decode(body[logDataHeader:]); m.Kind == pgoutput.Commit && m.End <= before {
		*last = Commit{End: m.End, Time: m.Ended}
	}
	return max(m.Transaction.CommitLSN, m.End), err
}

// startCommand streams the slot from a position, or from where it stands if that is later.
func (s *Source) startCommand(from change.LSN) string {
	var options []string
	for option := range slices.Chunk(s.outputOptions(), 2) {
		options = append(options, option[0]+" "+literal(option[1]))
	}
	return fmt.Sprintf("START_REPLICATION SLOT %s LOGICAL %s (%s)", identifier(s.slot), from, strings.Join(options, ", "))
}

// outputOptions gives pgoutput's options, each a name and then its value.
func (s *Source) outputOptions() []string {
	names := s.publicationNames()
	options := []string{"proto_version", "1", "publication_names", list(names[:], identifier)}
	if s.version >= 14 {
		options = append(options, "messages", "true")
	}
	return options
}
