package proxy

import (
	"container/list"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// client is one TCP connection, whatever is layered on it.
type client struct {
	net.Conn
	tcp *net.TCPConn
	all *clients
	// resting is its place among those that may be closed to make room, or nil.
	// all.mu guards it.
	resting *list.Element
	// sending and receiving are when the engine began to wait for the client,
	// and due is when its read must be over.
	sending, receiving, due moment

	// held gathers the TLS records of one write, to send them in one call.
	mu   sync.Mutex
	held *[]byte
}

// moment is a time, or none, that is safe for concurrent use.
type moment struct{ unixNano atomic.Int64 }

func (m *moment) set(t time.Time) { m.unixNano.Store(t.UnixNano()) }
func (m *moment) clear()          { m.unixNano.Store(0) }

func (m *moment) before(t time.Time) bool {
	n := m.unixNano.Load()
	return n != 0 && n < t.UnixNano()
}

// upload is a request's body. All the time spent waiting for it counts as one
// stall, so that a drip is no better than silence.
type upload struct {
	body   io.Reader
	client *client
	waited time.Duration
}

func (u *upload) Read(p []byte) (int, error) {
	began := time.Now().Add(-u.waited)
	u.client.receiving.set(began)
	defer u.client.receiving.clear()
	n, err := u.body.Read(p)
	u.waited = time.Since(began)
	return n, err
}

func (c *client) hold() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held = c.all.held.Get().(*[]byte)
}

func (c *client) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held != nil {
		if len(*c.held)+len(p) > cap(*c.held) {
			if err := c.sendHeld(); err != nil {
				return 0, err
			}
		}
		if len(p) <= cap(*c.held) {
			*c.held = append(*c.held, p...)
			return len(p), nil
		}
	}
	return c.send(p)
}

func (c *client) flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.sendHeld()
	c.all.held.Put(c.held)
	c.held = nil
	return err
}

func (c *client) sendHeld() error {
	_, err := c.send(*c.held)
	*c.held = (*c.held)[:0]
	return err
}

func (c *client) send(p []byte) (int, error) {
	c.sending.set(time.Now())
	defer c.sending.clear()
	return c.tcp.Write(p)
}

func (c *client) Close() error {
	c.all.forget(c)
	return c.tcp.Close()
}

// reset ends the connection in a way that no client takes for the end of a body.
func (c *client) reset() {
	_ = c.tcp.SetLinger(0)
	_ = c.Close()
}
