package capture

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/sync/semaphore"

	"walmap/capture/change"
)

const (
	queuedBlocks = 64
	queuedBytes  = 4 << 20
	// The server's sends become cheap once the receive window is full. A small window would cap a distant link.
	nearWindow    = 128 << 10
	nearRoundTrip = time.Millisecond
)

// Stream is the slot's changes, in commit order. One goroutine takes its Blocks and Decodes them; the other methods
// may be called from any.
type Stream struct {
	source *Source
	conn   net.Conn
	link   *link
	sender uint32 // the server's process id

	ctx    context.Context // ends with the stream, and holds the reason
	cancel context.CancelCauseFunc
	work   sync.WaitGroup
	close  sync.Once

	blocks chan *Block
	room   *semaphore.Weighted // bytes that may still be queued

	end       change.LSN // the stream goes no further, and ends once this is confirmed
	confirmed atomic.Uint64
	urgent    chan struct{} // asks for a status message now
	pinged    atomic.Bool   // and for an answer to it

	facts atomic.Pointer[Facts]
	decoder
}

// Stream starts with the first transaction that commits at or after from. It takes over the connection and its lock,
// and lasts until ctx ends or it fails. It must be closed either way.
func (r *Replication) Stream(ctx context.Context, from change.LSN, facts *Facts) (*Stream, error) {
	slot, err := r.source.idleSlot(ctx)
	if err == nil && slot.Confirmed > from { // the server would start there in silence
		err = fmt.Errorf("the slot %s was moved while the stream was being prepared", r.source.slot)
	}
	if err != nil {
		return nil, r.source.failure(err)
	}
	if err := r.prepareLink(ctx); err != nil {
		return nil, r.source.failure(err)
	}
	hijacked, err := r.conn.Hijack()
	if err != nil {
		return nil, r.source.failure(err)
	}
	r.conn = nil
	checkpoint := from
	from = facts.Server.Hole.pass(from)
	s := &Stream{
		source: r.source, conn: hijacked.Conn, link: r.link, sender: hijacked.PID,
		blocks: make(chan *Block, queuedBlocks), room: semaphore.NewWeighted(queuedBytes), urgent: make(chan struct{}, 1),
		decoder: newDecoder(ctx, r.source, from),
	}
	if s.end = facts.Server.Reconnect; s.end <= from {
		s.end = math.MaxUint64
	}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	s.Confirm(checkpoint)
	s.Follow(facts)
	frames := &frameReader{stream: s, input: bufio.NewReaderSize(s.conn, 2*linkBuffer)}
	if from < facts.Server.Hole.To {
		frames.hole = facts.Server.Hole
	}
	if err := s.start(frames, from); err != nil {
		s.cancel(err)
		_ = s.conn.Close()
		return nil, r.source.failure(err)
	}
	s.work.Go(frames.run)
	s.work.Go(s.report)
	return s, nil
}

// prepareLink narrows the receive window if the server is near.
func (r *Replication) prepareLink(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if socket, ok := r.link.Conn.(*net.TCPConn); ok {
		for range 10 { // a busy machine makes some look long
			began := time.Now()
			if err := r.conn.Exec(ctx, "SHOW port").Close(); err != nil {
				return err
			}
			if time.Since(began) < nearRoundTrip {
				_ = socket.SetReadBuffer(nearWindow) // only speed depends on it
				break
			}
		}
	}
	return r.conn.SyncConn(ctx)
}

func (s *Stream) start(frames *frameReader, from change.LSN) error {
	ctx, cancel := context.WithTimeout(s.ctx, queryTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = s.conn.Close() })()
	if err := s.send(&pgproto3.Query{String: s.source.startCommand(from)}); err != nil {
		return err
	}
	for {
		if kind, _, err := frames.next(); err != nil || kind == copyBothResponse {
			return err
		}
	}
}

// Blocks gives what the server has sent. It is closed when the stream ends, and Err then says why.
func (s *Stream) Blocks() <-chan *Block {
	return s.blocks
}

// Err gives the reason why the stream has ended, or nil while it lasts.
func (s *Stream) Err() error {
	return context.Cause(s.ctx)
}

func (s *Stream) fail(err error) {
	if sqlState(err) == undefinedObject {
		halt := unpublished("the log has changes from a time when a publication of this pipeline did not exist", s.facts.Load().names())
		halt.Change = withoutPublication
		err = halt
	}
	s.cancel(s.source.failure(err))
}

// Confirm lets the server forget every transaction that committed before lsn.
func (s *Stream) Confirm(lsn change.LSN) {
	s.confirmed.Store(uint64(lsn))
}

// Follow gives the stream newer facts, by which it tells which table a partition belongs to.
func (s *Stream) Follow(facts *Facts) {
	s.facts.Store(facts)
}

// Ping asks the server for a keepalive now.
func (s *Stream) Ping() {
	s.pinged.Store(true)
	s.reportNow()
}

// Close tells the server the last confirmed position, and ends the connection, which frees the slot and the lock.
func (s *Stream) Close() {
	s.close.Do(func() {
		s.cancel(context.Canceled)
		force := time.AfterFunc(hangUpTimeout, func() { _ = s.link.Close() })
		defer force.Stop()
		s.work.Wait()
		_ = s.link.SetReadDeadline(time.Time{})
		// Closing with data unread would reset the connection, and could lose what was just sent.
		if s.sendStatus(false) == nil && s.send(&pgproto3.Terminate{}) == nil {
			_, _ = io.Copy(io.Discard, s.link.Conn)
		}
		_ = s.link.Close()
	})
}
