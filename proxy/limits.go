package proxy

import "time"

// limits bounds every phase and every pool. docs/limits.md states them; the
// sizes are chosen so that all pools, full at once, fit in the container.
type limits struct {
	// connections are open clients; past it, the longest idle is closed.
	connections int
	// reads and tunnels are those in flight.
	reads, tunnels int
	// lookups are the engine's own requests in flight.
	lookups int

	// head covers a client's handshake, request line and headers.
	head time.Duration
	// idle is between a client's requests; tunnelIdle is with no byte either way.
	idle, tunnelIdle time.Duration
	// stall is how long a client may take to send a body or accept a write;
	// crowdedStall replaces it while another request waits for room.
	stall, crowdedStall time.Duration
	// queue is the wait for a place in flight.
	queue time.Duration
	// dial covers Squid's answer to CONNECT, and then the TLS handshake.
	dial time.Duration
	// silence is how long the service may send nothing. It holds a throttled
	// call for up to 30 s.
	silence time.Duration
	// read covers a whole JSON read, and ends before az gives up at 100 s;
	// transfer covers a file, a log or a pack.
	read, transfer time.Duration
	// grace is what requests in flight get at shutdown.
	grace time.Duration
	// unfed is how long a process waits for its material.
	unfed time.Duration

	logBytes int64
}

func defaultLimits() limits {
	return limits{
		connections: 1024, reads: 256, tunnels: 128, lookups: 32,
		head: 10 * time.Second, idle: time.Minute, tunnelIdle: 5 * time.Minute,
		stall: 30 * time.Second, crowdedStall: time.Second, queue: 5 * time.Second,
		dial: 10 * time.Second, silence: time.Minute, read: 90 * time.Second, transfer: 30 * time.Minute,
		grace: 2 * time.Second, unfed: time.Minute,
		logBytes: 1 << 30,
	}
}

const (
	// A request's head holds at most this many bytes and lines.
	maxHeadBytes = 32 << 10
	maxHeadLines = 200
	// chunkBytes is the size of the buffer that every request may have.
	chunkBytes = 64 << 10
)
