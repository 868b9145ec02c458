package proxy

import (
	"context"
	"time"

	"ado-proxy/proxy/decision"
)

var errOverloaded = &failure{decision.Overloaded, "too many requests are in flight; send fewer at once"}

// places limits how many requests hold something at once. They get it in the
// order that they asked.
type places struct {
	taken   chan struct{}
	clients *clients
}

func (cs *clients) newPlaces(n int) *places { return &places{make(chan struct{}, n), cs} }

// take waits for a place for at most patience.
func (p *places) take(ctx context.Context, patience time.Duration) error {
	select {
	case p.taken <- struct{}{}:
		return nil
	default:
	}
	p.clients.waiters.Add(1)
	defer p.clients.waiters.Add(-1)
	select {
	case p.taken <- struct{}{}:
		return nil
	case <-time.After(patience):
		return errOverloaded
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *places) leave() { <-p.taken }
