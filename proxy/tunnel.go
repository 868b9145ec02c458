package proxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"time"

	"ado-proxy/proxy/decision"
	"ado-proxy/proxy/policy"
)

// The operations of traffic that is passed to Squid, unread and with no bearer.
const (
	tunnelOperation  = "passthrough.connect"
	forwardOperation = "passthrough.http"
)

func (e *Engine) takeTunnel(x *exchange, operation string) error {
	x.record.Operation = operation
	if err := e.tunnels.take(x.r.Context(), 0); err != nil {
		return err
	}
	e.clients.occupy(x.conn.client)
	return nil
}

func tunnelFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return &failure{decision.TunnelFailed, f.detail}
	}
	return &failure{decision.TunnelFailed, errSquidSilent.detail}
}

// tunnel joins a client to Squid for a host that is not protected.
func (e *Engine) tunnel(x *exchange) error {
	if err := e.takeTunnel(x, tunnelOperation); err != nil {
		return err
	}
	defer e.tunnels.leave()
	ctx := x.r.Context()
	remote, early, err := e.upstream.squid.connect(ctx, x.r.URL.Host)
	if refusal, ok := errors.AsType[squidRefusal](err); ok {
		x.record.UpstreamStatusClass = statusClass(int(refusal))
		if refusal == http.StatusForbidden {
			return &policy.Refusal{Reason: decision.TunnelFailed, Detail: refusal.Error(), Hint: "its list of domains must allow the host"}
		}
		return &failure{decision.TunnelFailed, refusal.Error()}
	}
	if err != nil {
		return tunnelFailure(ctx, err)
	}
	defer remote.Close()
	local, err := x.establish()
	if err != nil {
		return err
	}
	defer local.Close()
	x.finish(nil) // a tunnel may last for hours

	hangUp := func() { _, _ = local.Close(), remote.Close() }
	defer context.AfterFunc(e.closing, hangUp)()
	// Every byte crosses the remote side, so its deadline serves for both.
	quiet := lively{withPrefix(remote, early), e.limits.tunnelIdle}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		if _, err := io.Copy(quiet, local); err != nil || remote.(*net.TCPConn).CloseWrite() != nil {
			hangUp()
		}
	}()
	_, _ = io.CopyBuffer(local, quiet, make([]byte, 2*chunkBytes)) // downloads are the bulk
	hangUp()
	<-sent
	return nil
}

// forward passes an http:// request for a host that is not protected to Squid.
func (e *Engine) forward(x *exchange) (err error) {
	if err := e.takeTunnel(x, forwardOperation); err != nil {
		return err
	}
	defer e.tunnels.leave()
	if x.r.ContentLength != 0 {
		_ = x.conn.SetReadDeadline(time.Now().Add(e.limits.tunnelIdle))
	}
	(&httputil.ReverseProxy{
		Transport:     e.upstream.plain,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.RawQuery = r.In.URL.RawQuery
			r.Out.Header.Del("Upgrade") // one request is one record
		},
		ModifyResponse: func(r *http.Response) error {
			x.record.UpstreamStatusClass = statusClass(r.StatusCode)
			x.finish(nil)
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, r *http.Request, cause error) { err = tunnelFailure(r.Context(), cause) },
	}).ServeHTTP(x.w, x.r)
	return err
}
