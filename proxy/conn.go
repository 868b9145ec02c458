package proxy

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"sync/atomic"

	"ado-proxy/proxy/decision"
	"ado-proxy/proxy/policy"
)

var errHeadTooLarge = &policy.Refusal{Reason: decision.RequestTooLarge, Detail: "the request's line and headers exceed 32 KiB or 200 lines"}

// conn is a client's connection as net/http sees it: already in cleartext.
//
// The server refuses what it cannot parse by itself, without calling a handler.
// conn notices, because those are the only writes made while no handler is
// answering, and puts a refusal and a record in their place.
type conn struct {
	net.Conn
	engine *Engine
	client *client

	// tls is nil on the proxy port, until a CONNECT makes a new conn.
	tls *tls.Conn
	// These are set before the first request is read.
	serverName, connectHost string
	shaken                  bool

	answering atomic.Bool
	headLines atomic.Int32
}

func (e *Engine) newConn(client *client, stream net.Conn, config *tls.Config) *conn {
	c := &conn{Conn: stream, engine: e, client: client}
	if config != nil {
		c.tls = tls.Server(stream, config)
		c.Conn = c.tls
	}
	return c
}

// host returns the protected host that the connection is for, if it is for one.
func (c *conn) host() string {
	if c.connectHost != "" {
		return c.connectHost
	}
	return c.serverName
}

func (c *conn) awaitRequest() {
	c.headLines.Store(0)
	c.answering.Store(false)
	c.engine.clients.rest(c.client)
}

func (c *conn) Read(p []byte) (int, error) {
	if c.tls != nil && !c.shaken {
		if err := c.handshake(); err != nil {
			return 0, io.EOF // there is no channel to answer on
		}
	}
	if c.answering.Load() {
		return c.Conn.Read(p)
	}
	// Parsed, a short header line takes twenty times its size, so bytes alone are no limit.
	if c.headLines.Load() > maxHeadLines && len(p) > 1 { // one byte is the server watching for a hang-up
		return 0, errHeadTooLarge
	}
	n, err := c.Conn.Read(p)
	c.headLines.Add(int32(bytes.Count(p[:n], []byte("\n"))))
	return n, err
}

// handshake runs under the deadline for the first request's head.
func (c *conn) handshake() error {
	c.shaken = true
	err := c.tls.Handshake()
	switch {
	case err == nil:
		c.serverName = policy.CanonicalHost(c.tls.ConnectionState().ServerName)
	case errors.Is(err, errUnknownName):
		c.report(&policy.Refusal{Reason: decision.UnknownHost, Detail: errUnknownName.Error()})
	case !errors.Is(err, io.EOF) && !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, net.ErrClosed):
		c.report(&failure{decision.HandshakeFailed, "the TLS handshake failed; the client may not trust the CA"})
	}
	return err
}

func (c *conn) Write(p []byte) (int, error) {
	if c.answering.Swap(true) {
		c.client.hold()
		n, err := c.Conn.Write(p)
		return n, errors.Join(err, c.client.flush())
	}
	refusal := errHeadTooLarge
	if !bytes.HasPrefix(p, []byte("HTTP/1.1 431")) && c.headLines.Load() <= maxHeadLines {
		refusal = &policy.Refusal{Reason: decision.MalformedTarget, Detail: "the request is not well-formed HTTP/1.1", Hint: "check the target's percent-encoding and the headers"}
	}
	o := c.report(refusal)
	body := o.body()
	return len(p), (&http.Response{
		StatusCode: o.status(), ProtoMajor: 1, ProtoMinor: 1, Close: true,
		Header:        http.Header{"Content-Type": {jsonType}},
		ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body)),
	}).Write(c)
}

// report records an outcome that has no parsed request.
func (c *conn) report(err error) outcome {
	o, j := outcomeOf(err), c.engine.journal
	if j.log.Reserve() == nil {
		record := j.newRecord(c.engine.knownHost(c.host()), decision.Other)
		o.fill(&record)
		j.write(record)
	}
	return o
}

// CloseWrite lets the server end a refusal without the reset that would lose it.
func (c *conn) CloseWrite() error { return c.client.tcp.CloseWrite() }
