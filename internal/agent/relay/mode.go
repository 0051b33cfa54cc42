package relay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	// A client that is in the middle of a value, or does not read its replies, can keep a change from finishing. It is
	// reset after this long with no progress: soon if all others are waiting, and well within gomemcache's
	// timeout of 500 ms.
	holdPatience   = 200 * time.Millisecond
	notingPatience = time.Second
	pollInterval   = time.Millisecond

	// lingerTime is how long a former backend may go on delivering the replies that are under way.
	lingerTime = 5 * time.Second
)

// mode is what sessions are to do for a while. It never changes, but is replaced.
type mode struct {
	number       uint64
	backend      *Backend   // nil serves nothing
	changes      *changeSet // nil notes nothing
	terms        Terms
	held, closed bool
	over         chan struct{}
}

func (p *mode) moving() bool { return p.changes != nil || p.held || p.backend.isSuccessor() }

func (p *mode) casOffset() protocol.CASOffset {
	if p.backend == nil {
		return 0
	}
	return p.backend.offset
}

// advance starts a new mode, and returns the last.
func (r *Relay) advance(change func(next *mode)) *mode {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := r.mode.Load()
	next := *last
	next.number, next.over = last.number+1, make(chan struct{})
	change(&next)
	r.mode.Store(&next)
	close(last.over)
	return last
}

// AwaitChanges is the barrier: it returns when every change of an earlier mode has finished. Reads may still be under
// way: they were asked for before, so what they find is not stale. When two thirds of ctx's time have gone, even a
// client that makes progress is reset, rather than fail the move.
func (r *Relay) AwaitChanges(ctx context.Context) error {
	current, patience := r.mode.Load(), notingPatience
	if current.held {
		patience = holdPatience
	}
	deadline, bounded := ctx.Deadline()
	limit := time.Until(deadline)
	for links := r.pool.links(); ; time.Sleep(pollInterval) {
		links = slices.DeleteFunc(links, func(l *link) bool {
			number := l.changingIn.Load()
			return number == 0 || number >= current.number
		})
		if len(links) == 0 {
			return nil
		}
		if ctx.Err() != nil {
			return fmt.Errorf("waiting for commands in flight: %w", context.Cause(ctx))
		}
		left := time.Until(deadline)
		if bounded && left < limit/3 {
			patience = 0
		}
		for _, l := range links {
			switch c := l.borrower.Load(); {
			case c == nil:
			case r.isRouter(c):
				// Its link carries many clients, so a router first gets the time to reset the one that stalls.
				if c.Stalls(pollInterval, holdPatience) && bounded && left < limit/10 {
					c.Reset()
				}
			case c.Stalls(pollInterval, patience):
				c.Reset()
			}
		}
	}
}

// Hold makes new commands wait, until Release.
func (r *Relay) Hold() { r.advance(func(next *mode) { next.held = true }) }

// Resume ends a hold.
func (r *Relay) Resume() { r.advance(func(next *mode) { next.held = false }) }

// Release ends a hold, if there is one, and sends all further commands to the backend. Clients keep their connections.
// With a nil backend nothing is served: a command resets its connection.
func (r *Relay) Release(backend *Backend) {
	last := r.advance(func(next *mode) {
		if next.backend != backend {
			next.terms++
		}
		next.held, next.backend = false, backend
	})
	go r.wakeRouters()
	if former := last.backend; former != nil && former != backend {
		// It may never answer again, as when its node is lost.
		former.usedUntil.Store(last.number)
		time.AfterFunc(lingerTime, func() {
			if former != r.mode.Load().backend && former.usedUntil.Load() == last.number {
				r.disconnect(former)
			}
		})
	}
}

func (r *Relay) disconnect(backend *Backend) {
	if backend != nil && backend.lanes != nil {
		backend.lanes.disconnectIdle()
	}
	for _, l := range r.pool.links() {
		if conn := l.conn.Load(); conn != nil && conn.backend == backend {
			conn.abort()
		}
	}
}

// Drain ends every connection as client.Gate does, and resets those that are left when ctx ends.
func (r *Relay) Drain(ctx context.Context) {
	defer r.Close()
	r.gate.Drain(ctx, 0)
}

// Close drops every connection at once, and any that comes later. Listeners are for their owner to close.
func (r *Relay) Close() {
	last := r.advance(func(next *mode) { next.closed = true })
	r.gate.Reset()
	r.disconnect(last.backend)
}
