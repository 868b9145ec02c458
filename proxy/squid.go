package proxy

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"ado-proxy/proxy/decision"
)

// squid is the engine's only way out. Nothing else in this package dials.
type squid struct {
	address string
	timeout time.Duration
}

// ParseUpstreamProxy checks the URL of the proxy that the engine goes out through.
func ParseUpstreamProxy(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" || u.Hostname() == "" || u.User != nil || len(u.Path) > 1 || u.RawQuery != "" {
		return nil, errors.New("the upstream proxy must be http://HOST:PORT, with no credentials and no path")
	}
	return u, nil
}

func newSquid(u *url.URL, timeout time.Duration) (squid, error) {
	if u == nil {
		u = &url.URL{}
	}
	_, err := ParseUpstreamProxy(u.String())
	return squid{net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80")), timeout}, err
}

// squidRefusal is the status with which Squid turned down a CONNECT.
type squidRefusal int

func (s squidRefusal) Error() string { return fmt.Sprintf("the upstream proxy answered %d", int(s)) }

var (
	errSquidDown   = &failure{decision.UpstreamFailed, "the upstream proxy cannot be reached; the engine has no way out until AWF attaches it"}
	errSquidSilent = &failure{decision.UpstreamFailed, "the upstream proxy did not answer"}
)

func (s squid) dial(ctx context.Context) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: s.timeout}).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, errSquidDown
	}
	return conn, nil
}

// connect opens a tunnel to host:port, by name. It also returns any bytes that
// came through it already.
func (s squid) connect(ctx context.Context, authority string) (net.Conn, []byte, error) {
	conn, err := s.dial(ctx)
	if err != nil {
		return nil, nil, err
	}
	_ = conn.SetDeadline(time.Now().Add(s.timeout))
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()

	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: authority}, Host: authority, Header: http.Header{"User-Agent": {userAgent}}}
	reader := bufio.NewReader(io.LimitReader(conn, maxHeadBytes))
	var response *http.Response
	if err = request.Write(conn); err == nil {
		response, err = http.ReadResponse(reader, request) //nolint:bodyclose // its body is the tunnel
	}
	switch {
	case err != nil:
		err = errSquidSilent
	case response.StatusCode != http.StatusOK:
		err = squidRefusal(response.StatusCode)
	default:
		early, _ := reader.Peek(reader.Buffered())
		return conn, early, conn.SetDeadline(time.Time{})
	}
	_ = conn.Close()
	return nil, nil, err
}

// lively is a connection that fails once it has been quiet both ways for too long.
type lively struct {
	net.Conn
	quiet time.Duration
}

func (l lively) Read(p []byte) (int, error) {
	_ = l.SetDeadline(time.Now().Add(l.quiet))
	return l.Conn.Read(p)
}

func (l lively) Write(p []byte) (int, error) {
	_ = l.SetDeadline(time.Now().Add(l.quiet))
	return l.Conn.Write(p)
}
