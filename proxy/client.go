package proxy

import (
	"container/list"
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
	// stalledSince is when the engine began to wait for it, or nil.
	stalledSince atomic.Pointer[time.Time]

	// held gathers the TLS records of one write, to send them in one call.
	mu   sync.Mutex
	held *[]byte
}

// wait marks the client as holding things up until done is called.
func (c *client) wait() {
	now := time.Now()
	c.stalledSince.Store(&now)
}

func (c *client) done() { c.stalledSince.Store(nil) }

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
	c.wait()
	defer c.done()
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
