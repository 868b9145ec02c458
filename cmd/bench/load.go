package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"ado-proxy/proxy/catalog"
)

// A load is some clients, each making one call after another.
type load struct {
	clients        int
	call           call
	ingress        ingress
	newConnections bool
	link           link
	// grants is the size of the policy; zero is one.
	grants int
	// onlyV2 is for reads that a peer's v1 policy does not have.
	onlyV2 bool
}

func (l load) tunnelled() load {
	l.ingress = byTunnel
	return l
}

// trial gives every run a new stand-in, hop and server, so that none inherits
// another's connections, caches or peak of memory.
func (b *bench) trial(launch launcher, l load) trial {
	return func(ctx context.Context) (figures, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		dir, err := os.MkdirTemp(b.dir, "trial-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		exchanges := l.call()
		upstream, err := startService(ctx, b.outer, exchanges)
		if err != nil {
			return nil, err
		}
		s, err := launch(ctx, site{dir: dir, load: l, service: upstream.addr, inner: b.inner, upstreamCA: b.outer.CA})
		if err != nil {
			return nil, err
		}
		defer s.stop()
		if l.ingress == byTunnel {
			s.ca = b.outer.CA
		}

		g := newGenerator(l, s, exchanges)
		defer g.hangUp()
		// The warm-up opens connections and fills caches.
		if _, err := g.run(ctx, min(b.duration/5, time.Second)); err != nil {
			return nil, err
		}
		began, asked := time.Now(), upstream.requests.Load()
		latencies, err := g.run(ctx, b.duration)
		if err != nil {
			return nil, err
		}
		calls, seconds := float64(len(latencies)), time.Since(began).Seconds()
		return figures{
			rate: calls / seconds, throughput: calls * float64(g.callBytes) / (1 << 20) / seconds, latency: median(latencies),
			trips: float64(upstream.requests.Load()-asked) / calls, memory: peakMiB(s.pid),
		}, nil
	}
}

type generator struct {
	clients        []*client
	requests       []*request
	newConnections bool
	// callBytes is what the service answers in one call, before any compression or filter.
	callBytes int
}

func newGenerator(l load, s server, exchanges []exchange) *generator {
	// X25519 and no resumption make every subject do the same handshake.
	config := &tls.Config{ServerName: catalog.HostMain, RootCAs: x509.NewCertPool(), CurvePreferences: []tls.CurveID{tls.X25519}}
	config.RootCAs.AppendCertsFromPEM(s.ca)
	if l.ingress == byTunnel {
		config.ServerName = otherHost
	}
	addr := s.proxyAddr
	if l.ingress == byTLS {
		addr = s.tlsAddr
	}
	g, serials := &generator{newConnections: l.newConnections}, new(atomic.Int64)
	for range l.clients {
		g.clients = append(g.clients, &client{addr: addr, connect: l.ingress != byTLS, tls: config, serial: serials, in: bufio.NewReader(nil)})
	}
	for _, x := range exchanges {
		if !x.lookup {
			g.requests = append(g.requests, newRequest(x, config.ServerName))
			g.callBytes += len(x.answer)
		}
	}
	return g
}

// run has each client make at least one call, and start none after d. It
// returns the milliseconds that each call took, or the first wrong answer.
func (g *generator) run(ctx context.Context, d time.Duration) ([]float64, error) {
	latencies, end := make([][]float64, len(g.clients)), time.Now().Add(d)
	var clients errgroup.Group
	for i, c := range g.clients {
		clients.Go(func() error {
			for began := time.Now(); len(latencies[i]) == 0 || began.Before(end); began = time.Now() {
				for _, r := range g.requests {
					if err := c.do(ctx, r); err != nil {
						return err
					}
					if g.newConnections {
						c.hangUp()
					}
				}
				latencies[i] = append(latencies[i], milliseconds(time.Since(began)))
			}
			return nil
		})
	}
	err := clients.Wait()
	return slices.Concat(latencies...), err
}

func (g *generator) hangUp() {
	for _, c := range g.clients {
		c.hangUp()
	}
}
