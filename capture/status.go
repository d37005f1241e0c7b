package capture

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"walmap/capture/change"
	"walmap/capture/pgoutput"
)

const (
	// confirmDelay gathers the confirmations of many commits into one message.
	confirmDelay     = 200 * time.Millisecond
	longestHeartbeat = 5 * time.Second
	// answerSpacing tames a server that is shutting down, which asks again as soon as it is answered.
	answerSpacing = 5 * time.Millisecond
	// longestStall is how long a sender that has nothing to do may leave its messages unanswered.
	longestStall = 5 * time.Minute
)

var errReconnect = errors.New("reconnecting, so that the server publishes the partitions that were attached")

func (s *Stream) reportNow() {
	select {
	case s.urgent <- struct{}{}:
	default:
	}
}

// report is the goroutine that sends status messages, whatever the stream's consumer does. At the stream's end it
// interrupts the goroutine that reads.
func (s *Stream) report() {
	defer func() { _ = s.link.SetReadDeadline(time.Now()) }()
	heartbeat := min(longestHeartbeat, s.source.senderTimeout/4)
	ticker := time.NewTicker(min(confirmDelay, heartbeat))
	defer ticker.Stop()
	var reported uint64
	var last time.Time
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.urgent:
			time.Sleep(answerSpacing - time.Since(last))
		case <-ticker.C:
			if reported == s.confirmed.Load() && time.Since(last) < heartbeat {
				continue
			}
		}
		reported, last = s.confirmed.Load(), time.Now()
		if change.LSN(reported) >= s.end {
			s.fail(errReconnect)
		}
		silence := s.link.silence()
		if err := s.sendStatus(s.pinged.Swap(false) || silence >= heartbeat); err != nil {
			s.fail(err)
		}
		if silence > s.source.senderTimeout && !s.senderLives(silence) {
			s.fail(fmt.Errorf("the replication connection has been silent for %s", silence.Round(time.Second)))
		}
	}
}

// senderLives tells a dead link, over which the server would have ended its sender by now, from a sender that is held
// up, or is working through a huge transaction and reads no messages meanwhile.
func (s *Stream) senderLives(silence time.Duration) (lives bool) {
	ctx, cancel := context.WithTimeout(s.ctx, min(connectTimeout, s.source.senderTimeout))
	defer cancel()
	err := scan(ctx, s.source.pool, `
		SELECT $2 OR coalesce(wait_event_type, '') NOT IN ('Client', 'Activity') FROM pg_stat_activity WHERE pid = $1`,
		[]any{int32(s.sender), silence < longestStall}, &lives)
	return err == nil && lives
}

// sendStatus gives the confirmed position as written, flushed and applied, so that the server takes no other for it.
func (s *Stream) sendStatus(wantAnswer bool) error {
	status, confirmed := []byte{'r'}, s.confirmed.Load()
	for range 3 {
		status = binary.BigEndian.AppendUint64(status, confirmed)
	}
	status = binary.BigEndian.AppendUint64(status, uint64(time.Since(pgoutput.Time(0)).Microseconds()))
	if wantAnswer {
		return s.send(&pgproto3.CopyData{Data: append(status, 1)})
	}
	return s.send(&pgproto3.CopyData{Data: append(status, 0)})
}

func (s *Stream) send(message pgproto3.FrontendMessage) error {
	frame, err := message.Encode(nil)
	if err == nil {
		_, err = s.conn.Write(frame)
	}
	return err
}
