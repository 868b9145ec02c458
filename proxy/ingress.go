package proxy

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"

	"ado-proxy/proxy/decision"
	"ado-proxy/proxy/policy"
)

const healthPath = "/_ado-proxy/healthz"

type connKey struct{}

// listen opens both ports. One server takes their connections, and those that
// a CONNECT has turned into TLS.
func (e *Engine) listen(ctx context.Context, cfg Config) (err error) {
	open := func(port int) (net.Listener, error) {
		// Deadlines find dead peers, so TCP need not probe for them.
		return (&net.ListenConfig{KeepAlive: -1}).Listen(ctx, "tcp", net.JoinHostPort(cfg.ListenAddress, strconv.Itoa(port)))
	}
	if e.proxyLn, err = open(cfg.ListenPort); err != nil {
		return fmt.Errorf("open the proxy port: %w", err)
	}
	if e.tlsLn, err = open(cfg.TLSPort); err != nil {
		_ = e.proxyLn.Close()
		return fmt.Errorf("open the TLS port: %w", err)
	}
	e.intercepted = &handoff{conns: make(chan net.Conn), closed: make(chan struct{}), addr: e.proxyLn.Addr()}

	life, abandon := context.WithCancelCause(context.WithoutCancel(ctx))
	e.abandon = abandon
	server := &http.Server{
		Handler:                      http.HandlerFunc(e.serve),
		ReadHeaderTimeout:            e.limits.head,
		IdleTimeout:                  e.limits.idle,
		MaxHeaderBytes:               maxHeadBytes - 4096, // the server adds its buffer's size
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     log.New(io.Discard, "", 0), // it would quote clients
		BaseContext:                  func(net.Listener) context.Context { return life },
		ConnContext:                  func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
		ConnState: func(c net.Conn, state http.ConnState) {
			if state == http.StateIdle {
				c.(*conn).awaitRequest()
			}
		},
	}
	for _, listener := range []net.Listener{door{e.proxyLn, e, nil}, door{e.tlsLn, e, e.identity.direct}, e.intercepted} {
		e.background.Go(func() { _ = server.Serve(listener) }) // it ends when Close closes the listener
	}
	e.background.Go(func() { e.clients.watch(life) })
	return nil
}

// serve handles every request that parses.
func (e *Engine) serve(w http.ResponseWriter, r *http.Request) {
	c := r.Context().Value(connKey{}).(*conn)
	c.answering.Store(true)
	if c.tls == nil && r.Method == http.MethodGet && r.RequestURI == healthPath && r.ContentLength == 0 {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"status":"ok"}`)
		return
	}
	if !e.clients.begin(c.client) {
		panic(http.ErrAbortHandler) // the engine is closing, and has no log to record it in
	}
	defer e.clients.end()

	x := e.newExchange(w, r, c)
	if c.tls == nil && r.Method == http.MethodConnect && x.record.Host != decision.Other && r.URL.Port() == "443" {
		e.intercept(x) // each request inside has a record of its own
		return
	}
	x.run(e.route)
}

func (e *Engine) route(x *exchange) error {
	switch protected := x.record.Host != decision.Other; {
	case headerLines(x.r.Header) > maxHeadLines:
		return errHeadTooLarge
	case x.conn.tls != nil:
		return e.read(x)
	case x.r.Method == http.MethodConnect && protected:
		return policy.ErrPort
	case x.r.Method == http.MethodConnect && x.r.URL.Port() != "":
		return e.tunnel(x)
	case x.r.URL.IsAbs() && protected:
		return policy.ErrCleartext
	case x.r.URL.Scheme == "http" && x.r.URL.Host != "":
		return e.forward(x)
	}
	return &policy.Refusal{Reason: decision.RelayDenied, Detail: "this port is a proxy and not a server", Hint: "set HTTPS_PROXY to it and keep the https:// URL"}
}

func headerLines(header http.Header) (lines int) {
	for _, values := range header {
		lines += len(values)
	}
	return lines
}

// intercept answers a CONNECT to a protected host, and then stands in for it.
func (e *Engine) intercept(x *exchange) {
	stream, err := x.establish()
	if err != nil {
		return
	}
	inner := e.newConn(x.conn.client, stream, e.identity.byHost[x.record.Host])
	inner.connectHost = x.record.Host
	select {
	case e.intercepted.conns <- inner:
	case <-e.intercepted.closed:
		_ = inner.Close()
	}
}

// door admits a port's connections, with TLS if it has a configuration.
type door struct {
	net.Listener
	engine *Engine
	tls    *tls.Config
}

func (d door) Accept() (net.Conn, error) {
	raw, err := d.Listener.Accept()
	if err != nil {
		return nil, err
	}
	admitted := d.engine.clients.admit(raw.(*net.TCPConn))
	return d.engine.newConn(admitted, admitted, d.tls), nil
}

// handoff is a listener whose connections come from the engine itself.
type handoff struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
	addr   net.Addr
}

func (h *handoff) Accept() (net.Conn, error) {
	select {
	case c := <-h.conns:
		return c, nil
	case <-h.closed:
		return nil, net.ErrClosed
	}
}

func (h *handoff) Close() error {
	h.once.Do(func() { close(h.closed) })
	return nil
}

func (h *handoff) Addr() net.Addr { return h.addr }
