// Package proxy is the engine. It terminates TLS for the protected hosts, asks
// package policy about each request, and only then adds the bearer.
//
// A read crosses these files in order: ingress.go and conn.go accept it,
// read.go has it judged, upstream.go sends it, relay.go returns what may be
// seen, and exchange.go turns any outcome into one answer and one record.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/url"
	"sync"
	"time"

	"ado-proxy/material"
	"ado-proxy/proxy/decision"
	"ado-proxy/proxy/policy"
)

// Config is what an engine is made from.
type Config struct {
	Policy   *policy.Policy
	Material material.Material
	// UpstreamProxy is Squid, the only way out. It need not be up yet.
	UpstreamProxy *url.URL
	// UpstreamCA holds further roots for the upstream leg, as PEM.
	UpstreamCA []byte
	// LogDir gets the decision log. If it is empty a temporary folder does.
	LogDir string
	// A port of 0 is any free one.
	ListenAddress       string
	ListenPort, TLSPort int
	// Lifecycle gets lines for the operator, which hold no client's text.
	Lifecycle io.Writer
	// Now, if set, is the clock for the bearer's expiry and for the caches.
	Now func() time.Time

	limits limits
}

// The start of a lifecycle line for each kind of failure to start.
var (
	errConfiguration = errors.New("configuration error")
	errIdentity      = errors.New("cannot establish the interception identity")
	errNoLog         = errors.New("decision log disabled")
)

// Engine is a running proxy.
type Engine struct {
	policy    *policy.Policy
	limits    limits
	now       func() time.Time
	lifecycle *log.Logger

	credential *credential
	journal    *journal
	upstream   *upstream
	memory     *memory
	owners     *ownerCache
	topology   *topologyCache

	identity       identity
	proxyLn, tlsLn net.Listener
	intercepted    *handoff
	clients        *clients
	reads, tunnels *places
	// closing ends when Close is called; abandon ends the requests after their grace.
	closing      context.Context
	beginClosing context.CancelFunc
	abandon      context.CancelCauseFunc
	stopOnce     sync.Once
	background   sync.WaitGroup
}

// Start returns when both listeners are up. ctx covers only the start.
func Start(ctx context.Context, cfg Config) (*Engine, error) {
	cfg.setDefaults()
	e := &Engine{
		policy: cfg.Policy, limits: cfg.limits, now: cfg.Now, lifecycle: newLifecycle(cfg.Lifecycle),
		credential: newCredential(cfg.Material.Bearer, cfg.Now), clients: newClients(cfg.limits),
		owners: newOwnerCache(cfg.limits.lookups), topology: newTopologyCache(),
	}
	e.reads, e.tunnels = e.clients.newPlaces(e.limits.reads), e.clients.newPlaces(e.limits.tunnels)
	e.memory = newMemory(e.clients)
	e.closing, e.beginClosing = context.WithCancel(context.WithoutCancel(ctx))

	var err error
	if e.upstream, err = newUpstream(cfg, e.credential); err != nil {
		return nil, fmt.Errorf("%w: %w", errConfiguration, err)
	}
	if e.identity, err = newIdentity(cfg.Material.Identity, cfg.Policy); err != nil {
		return nil, fmt.Errorf("%w: %w", errIdentity, err)
	}
	if e.journal, err = openJournal(cfg.LogDir, e.limits.logBytes, e.lifecycle); err != nil {
		return nil, fmt.Errorf("%w: %w", errNoLog, err)
	}
	if err := e.listen(ctx, cfg); err != nil {
		_ = e.journal.log.Close()
		return nil, fmt.Errorf("%w: %w", errConfiguration, err)
	}
	doc := cfg.Policy.Document()
	e.lifecycle.Printf("listening on %s (proxy) and %s (direct TLS); %s with %s", e.ProxyAddr(), e.TLSAddr(), doc.CatalogVersion, doc.Capabilities)
	return e, nil
}

func (cfg *Config) setDefaults() {
	if cfg.limits == (limits{}) {
		cfg.limits = defaultLimits()
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if cfg.Lifecycle == nil {
		cfg.Lifecycle = io.Discard
	}
}

func newLifecycle(w io.Writer) *log.Logger { return log.New(w, decision.LifecyclePrefix, 0) }

// ProxyAddr returns the address that takes CONNECT.
func (e *Engine) ProxyAddr() string { return e.proxyLn.Addr().String() }

// TLSAddr returns the address that takes TLS directly.
func (e *Engine) TLSAddr() string { return e.tlsLn.Addr().String() }

// Close ends idle connections at once, gives requests in flight a short grace,
// drops the bearer and flushes the log.
func (e *Engine) Close() (err error) {
	e.stopOnce.Do(func() {
		_, _, _ = e.proxyLn.Close(), e.tlsLn.Close(), e.intercepted.Close()
		e.beginClosing()
		drained := e.clients.drain()
		select {
		case <-drained:
		case <-time.After(e.limits.grace):
		}
		e.abandon(errShuttingDown)
		select {
		case <-drained:
		case <-time.After(e.limits.grace / 8): // for the refusals to be written
		}
		e.clients.closeAll()
		<-drained
		e.background.Wait()
		e.credential.drop()
		e.upstream.close()
		err = e.journal.log.Close()
	})
	return err
}
