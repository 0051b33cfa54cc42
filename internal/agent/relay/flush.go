package relay

import (
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// FlushOrder is a flush_all.
type FlushOrder struct {
	Delay time.Duration
	// Inherited means that it is only for contents that have had none.
	Inherited bool
	// Done may be called from any goroutine, and does not block.
	Done func(error)
}

// Screen keeps requests from the keys that a flush may have missed. Admits must not block.
type Screen interface{ Admits(key []byte) bool }

// Screen makes requests wait until the screen admits their keys. nil lifts it.
func (r *Relay) Screen(screen Screen) { r.advance(func(next *mode) { next.screen = screen }) }

// Retry lets the requests that wait try again.
func (r *Relay) Retry() { r.advance(func(*mode) {}) }

// AwaitFlush says that the contents have been told of a flush_all. Unless at is zero, requests wait from then on, until
// the next call.
func (r *Relay) AwaitFlush(at time.Time) {
	r.advance(func(next *mode) { next.flushAt, next.told = at, true })
}

// Flushed leaves every copy that is under way in doubt, and has all replies wait until the backups have flushed too.
func (r *Relay) Flushed() {
	r.advance(func(next *mode) { next.flushedIn = next.number })
	r.raise(ErrFlushed)
	r.options.Curve.Emptied()
}

// isScreened shows the screen every key, so that one look at memcached can clear them all.
func (c *Core) isScreened(r *link.Request) (screened bool) {
	m := c.mode
	if m.screen == nil && m.flushAt.IsZero() {
		return false
	}
	isDue := !m.flushAt.IsZero() && !c.loop.Now.Before(m.flushAt)
	for key := range keysOf(r) {
		screened = m.screen != nil && !m.screen.Admits(key) || screened || isDue
	}
	return screened
}

// flush reports whether it has taken a request over. No barrier waits for that, so it is answered only if it could
// still be admitted when it is done.
func (p *port) flush(r *link.Request) bool {
	c, request := p.core, *r
	order := FlushOrder{Inherited: r.Verb == link.InheritFlush}
	var reply []byte
	if order.Inherited {
		nanoseconds, _ := strconv.ParseInt(string(r.Data), 10, 64)
		order.Delay = time.Duration(nanoseconds)
	} else if delay, done, ok := protocol.ReadFlush(r.Flags.Has(link.Binary), r.Data, c.loop.Now); ok {
		order.Delay, reply = delay, done
	} else {
		return false
	}
	request.Data = nil
	order.Done = func(err error) { c.loop.Post(func() { p.answerFlush(&request, reply, err) }) }
	c.relay.options.Flush(order)
	return true
}

func (p *port) answerFlush(r *link.Request, reply []byte, err error) {
	c := p.core
	c.follow()
	switch {
	case p.closed:
	case err != nil:
		p.answer(link.Reply{ID: r.ID, Status: link.Lost})
	case r.Terms != c.mode.terms.Number:
		p.turnAway(r, link.Again, 0)
	case p.note(r):
		p.answerAfter(c.mode.number, link.Reply{ID: r.ID, Data: append(c.loop.Get(len(reply)), reply...)})
	}
}
