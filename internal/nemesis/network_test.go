package nemesis

import (
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// connections can be cut all at once.
type connections struct {
	open sync.Map
}

func (c *connections) cut() {
	for conn := range c.open.Range {
		_ = conn.(net.Conn).Close()
		c.open.Delete(conn)
	}
}

// proxy stands between walmap and a server.
type proxy struct {
	connections
	address  string
	target   atomic.Value // host:port
	refusing atomic.Bool
	era      atomic.Int32 // connections of an earlier one have gone silent
}

func startProxy(t *testing.T, target string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p := &proxy{address: listener.Addr().String()}
	p.target.Store(target)
	t.Cleanup(func() {
		_ = listener.Close()
		p.cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p
}

func (p *proxy) serve(client net.Conn) {
	server, err := net.Dial("tcp", p.target.Load().(string))
	if err != nil {
		_ = client.Close()
		return
	}
	era := p.era.Load()
	pipe := func(to, from net.Conn) {
		p.open.Store(from, nil)
		for buffer := make([]byte, 32<<10); !p.refusing.Load(); {
			n, err := from.Read(buffer)
			if p.era.Load() != era {
				return // neither side is told
			}
			if _, failed := to.Write(buffer[:n]); err != nil || failed != nil {
				break
			}
		}
		_, _ = to.Close(), from.Close()
		p.open.Delete(from)
	}
	go pipe(server, client)
	pipe(client, server)
}

// brokerPort is the embedded broker's listener. It can lose the answer to a request that the broker has carried out.
type brokerPort struct {
	net.Listener
	connections
	lose atomic.Pointer[kmsg.Key]
	lost atomic.Int32
}

func (b *brokerPort) listen(network, address string) (_ net.Listener, err error) {
	b.Listener, err = net.Listen(network, address)
	return b, err
}

func (b *brokerPort) Accept() (net.Conn, error) {
	conn, err := b.Listener.Accept()
	if err != nil {
		return nil, err
	}
	b.open.Store(conn, nil)
	return &brokerConn{Conn: conn, port: b}, nil
}

type brokerConn struct {
	net.Conn
	port   *brokerPort
	unread []byte
	doomed atomic.Bool
}

func (c *brokerConn) Read(into []byte) (int, error) {
	if len(c.unread) == 0 {
		var head [6]byte // the size, and the kind of request
		if _, err := io.ReadFull(c.Conn, head[:]); err != nil {
			return 0, err
		}
		c.unread = append(head[:], make([]byte, binary.BigEndian.Uint32(head[:])-2)...)
		if _, err := io.ReadFull(c.Conn, c.unread[len(head):]); err != nil {
			return 0, err
		}
		if key := c.port.lose.Load(); key != nil && uint16(*key) == binary.BigEndian.Uint16(head[4:]) && c.port.lose.CompareAndSwap(key, nil) {
			c.doomed.Store(true)
		}
	}
	n := copy(into, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *brokerConn) Write(answer []byte) (int, error) {
	if c.doomed.Load() {
		c.port.lost.Add(1)
		_ = c.Close()
	}
	return c.Conn.Write(answer)
}

func (c *brokerConn) Close() error {
	c.port.open.Delete(c.Conn)
	return c.Conn.Close()
}
