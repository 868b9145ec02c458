package proxy

import (
	"container/list"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// clients keeps idle and slow connections from crowding out the rest. A new
// one is always admitted; it is the longest idle that goes.
type clients struct {
	limits limits
	held   sync.Pool
	// waiters counts the requests that are waiting for a place.
	waiters atomic.Int32

	mu   sync.Mutex
	open map[*client]struct{}
	// resting holds those with nothing in flight, the longest idle first.
	resting list.List
	// handlers counts the requests being answered.
	handlers int
	// drained is made at shutdown, and closed when the last handler ends.
	drained chan struct{}
}

func newClients(l limits) *clients {
	return &clients{limits: l, open: map[*client]struct{}{}, held: sync.Pool{New: func() any {
		held := make([]byte, 0, chunkBytes+1024) // a chunk, and what TLS adds to it
		return &held
	}}}
}

func (cs *clients) admit(tcp *net.TCPConn) *client {
	c := &client{Conn: tcp, tcp: tcp, all: cs}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.open[c] = struct{}{}
	c.resting = cs.resting.PushBack(c)
	if len(cs.open) > cs.limits.connections {
		cs.closeLocked(cs.resting.Front().Value.(*client))
	}
	if cs.drained != nil {
		cs.closeLocked(c)
	}
	return c
}

// begin counts a handler in, unless the engine is closing.
func (cs *clients) begin(c *client) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.drained != nil {
		return false
	}
	if c.resting != nil {
		cs.resting.MoveToBack(c.resting)
	}
	cs.handlers++
	return true
}

func (cs *clients) end() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.handlers--; cs.handlers == 0 && cs.drained != nil {
		close(cs.drained)
	}
}

// occupy keeps a client from being closed to make room, until it rests.
func (cs *clients) occupy(c *client) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.wakeLocked(c)
}

func (cs *clients) rest(c *client) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.drained != nil {
		cs.closeLocked(c)
	} else if _, open := cs.open[c]; open && c.resting == nil {
		c.resting = cs.resting.PushBack(c)
	}
}

func (cs *clients) forget(c *client) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.wakeLocked(c)
	delete(cs.open, c)
}

func (cs *clients) wakeLocked(c *client) {
	if c.resting != nil {
		cs.resting.Remove(c.resting)
		c.resting = nil
	}
}

func (cs *clients) closeLocked(c *client) {
	cs.wakeLocked(c)
	delete(cs.open, c)
	_ = c.tcp.Close()
}

func (cs *clients) closeIf(unwanted func(*client) bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for c := range cs.open {
		if unwanted(c) {
			cs.closeLocked(c)
		}
	}
}

func (cs *clients) closeAll() { cs.closeIf(func(*client) bool { return true }) }

// drain admits no more, closes those at rest, and returns a channel that is
// closed when no handler runs.
func (cs *clients) drain() <-chan struct{} {
	cs.mu.Lock()
	cs.drained = make(chan struct{})
	if cs.handlers == 0 {
		close(cs.drained)
	}
	cs.mu.Unlock()
	cs.closeIf(func(c *client) bool { return c.resting != nil })
	return cs.drained
}

// watch closes stalled clients until ctx ends, sooner while others are waiting.
func (cs *clients) watch(ctx context.Context) {
	ticker := time.NewTicker(cs.limits.crowdedStall / 4)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			patience := cs.limits.stall
			if cs.waiters.Load() > 0 {
				patience = cs.limits.crowdedStall
			}
			stalled, overdue := now.Add(-patience), now.Add(-cs.limits.crowdedStall)
			cs.closeIf(func(c *client) bool {
				return c.sending.before(stalled) || c.receiving.before(stalled) || c.due.before(overdue)
			})
		}
	}
}
