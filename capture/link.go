package capture

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	linkBuffer = 256 << 10
	// A read of less than this means that the reader is faster than the server.
	shortRead     = 64 << 10
	hangUpTimeout = time.Second
)

// link is a connection, beneath any TLS, that reads in large gulps. A reader that wakes for every message slows the
// server down too, so while there is much to read it can be told to pause after a short read.
type link struct {
	net.Conn
	buffered     *bufio.Reader
	pause        atomic.Int64 // a time.Duration
	waitingSince atomic.Int64 // Unix nanoseconds, or 0 when no read is under way
	beforeRead   func()       // called once all that has arrived has been handed on
	wasShort     bool
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (l *link) Read(p []byte) (int, error) {
	return l.buffered.Read(p)
}

func (l *link) gulp(p []byte) (int, error) {
	l.beforeRead()
	if l.wasShort {
		time.Sleep(time.Duration(l.pause.Load()))
	}
	l.waitingSince.Store(time.Now().UnixNano())
	n, err := l.Conn.Read(p)
	l.waitingSince.Store(0)
	l.wasShort = n < shortRead
	return n, err
}

// silence tells how long the current read has waited.
func (l *link) silence() time.Duration {
	if since := l.waitingSince.Load(); since != 0 {
		return time.Since(time.Unix(0, since))
	}
	return 0
}

// dial opens a session of its own over a link.
func (s *Source) dial(ctx context.Context, replication bool) (*pgconn.PgConn, *link, error) {
	config := s.config.Config.Copy()
	if replication {
		config.RuntimeParams["replication"] = "database"
	}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := s.config.DialFunc(ctx, network, address)
		if err != nil {
			return nil, err
		}
		l := &link{Conn: conn, beforeRead: func() {}}
		l.buffered = bufio.NewReaderSize(readerFunc(l.gulp), linkBuffer)
		return l, nil
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, nil, s.failure(err)
	}
	socket := conn.Conn()
	if secured, ok := socket.(*tls.Conn); ok {
		socket = secured.NetConn()
	}
	return conn, socket.(*link), nil
}

// hangUp closes a session, and gives a cancel request that is under way a moment to get out.
func hangUp(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), hangUpTimeout)
	defer cancel()
	_ = conn.Close(ctx) // the socket is closed either way
	select {
	case <-conn.CleanupDone():
	case <-ctx.Done():
	}
}
