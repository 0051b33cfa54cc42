package router

import (
	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// Released agents speak memcached's own protocols to a shard, so the router of its pod takes them for clients that have
// logged in elsewhere.

// releasedLinks sizes their sockets, which no relay counts. Few are busy at once.
const releasedLinks = 64

// ServeForwarded serves the clients that a released pod has left after handing its shard over.
func (r *Router) ServeForwarded(socket loop.Socket) {
	socket.Bound(contract.LinkSocketBytes(releasedLinks))
	c := r.nextCore()
	c.loop.Post(func() { c.open(socket, false) })
}

// ReleasedLink describes one from a router of v0.2.0. That sends only the keys that it was told of as the link opened.
// When those change, it expects a goodbye that counts the requests that were carried out, and sends the rest again.
type ReleasedLink struct {
	// Name is that of any earlier link that it replaces.
	Name   string
	Binary bool
	Told   *holdings.State
}

// ServeReleased serves one, in the loop that all links of its name go to.
func (r *Router) ServeReleased(loopIndex int, socket loop.Socket, l ReleasedLink) {
	socket.Bound(contract.LinkSocketBytes(releasedLinks))
	c := r.cores[loopIndex]
	c.loop.Post(func() {
		for s := range c.sessions {
			if s.released != nil && s.released.Name == l.Name {
				s.released.Told, s.quits = nil, true
				s.drop()
			}
		}
		s := c.open(socket, false)
		s.ownOnly, s.released = true, &l
		s.parser.FromRouter(l.Binary)
	})
}

// leavesReleased reports whether the link takes no further request, and says goodbye when it can. So it does after a
// long wait, since only the router can tell which of its clients have given up meanwhile.
func (s *session) leavesReleased() bool {
	s.park()
	terms := &s.core.own.local.terms
	if terms.Owner && link.SameKeys(terms.Holdings, s.released.Told) && !s.delayed && !s.isDraining() && !s.hungUp() {
		return false
	}
	switch {
	case s.flying > 0:
	case len(s.jobs) > 0 && (s.jobs[0].begun || s.jobs[0].kind == tourJob && len(s.jobs[0].calls) > 0) && !s.broken:
		s.start(s.jobs[0])
	case len(s.jobs) == 0 || s.jobs[0].kind != replyJob:
		s.write(protocol.Goodbye(s.parser.Binary(), s.delivered))
		for len(s.jobs) > 0 {
			s.popJob()
		}
		s.quits = true
		s.hangUp()
	}
	return true
}

// mayReadLeftovers holds for a get whose keys were surrendered while it was being answered. It cannot be taken back,
// and a leftover was the key's value after the get began.
func (j *job) mayReadLeftovers() bool { return j.begun && !j.flags.Has(link.Change) }
