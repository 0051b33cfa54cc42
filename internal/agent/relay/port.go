package relay

import (
	"log/slog"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// congestedBytes of replies may wait for one link. A router asks for less, unless it did not know their size.
const congestedBytes = 4 << 20

// port is the relay's end of a link.
type port struct {
	core   *Core
	router link.Router
	// conn is nil for the router of the same loop.
	conn *loop.Conn
	// turnedAway has the round in which each client last had a request turned away.
	turnedAway map[uint32]uint32
	streams    map[uint32]*stream
	// waits means that a change has been told to come back later.
	waits, closed bool
	heldBytes     int
}

// Connect links the router of the same loop.
func (c *Core) Connect(router link.Router) link.Relay {
	p := c.newPort(router)
	p.announce()
	return p
}

func (c *Core) newPort(router link.Router) *port {
	c.follow()
	p := &port{core: c, router: router, turnedAway: map[uint32]uint32{}, streams: map[uint32]*stream{}}
	c.ports[p] = struct{}{}
	return p
}

func (p *port) announce() {
	p.waits = false
	p.router.Announce(p.core.Terms())
}

func (p *port) answer(reply link.Reply) {
	reply.Clock = link.ClockAt(p.core.loop.Now)
	p.router.Answer(reply)
}

func (p *port) congested() bool {
	return p.heldBytes > congestedBytes || p.conn != nil && p.conn.Unsent() > congestedBytes
}

func (p *port) turnsAway(client, round uint32) bool {
	if len(p.turnedAway) == 0 {
		return false
	}
	last, known := p.turnedAway[client]
	if known && last != round {
		delete(p.turnedAway, client)
	}
	return known && last == round
}

// Submit admits a request, or turns it away.
func (p *port) Submit(r *link.Request) {
	c := p.core
	if r.Flags.Has(link.Change) {
		c.relay.changing.Add(1)
		defer c.relay.changing.Add(-1)
	}
	c.follow()
	switch terms, screened := &c.mode.terms, c.isScreened(r); {
	case r.Verb == link.More:
		p.continueStream(r)
	case r.Verb == link.ListPod:
		p.beginStream(r)
	case r.Terms != terms.Number || !terms.Owner || p.turnsAway(r.Client, r.Round):
		p.turnAway(r, link.Again, 0)
	case c.mode.suspended:
		p.answer(link.Reply{ID: r.ID, Status: link.Down})
	case r.Flags.Has(link.Timed) && link.ClockAt(c.loop.Now).After(r.Deadline):
		p.turnAway(r, link.Late, 0)
	case screened, !c.mayServe():
		p.turnAway(r, link.Later, 0)
	case r.Verb == link.List:
		p.beginStream(r)
	case r.Flags.Has(link.Change) && !p.note(r): // it has been turned away
	case r.Flags.Has(link.Flush) && p.flush(r): // it is answered once the flush is done
	default:
		p.pass(r)
	}
}

func (p *port) turnAway(r *link.Request, status link.Status, wait time.Duration) {
	p.turnedAway[r.Client], p.waits = r.Round, p.waits || status == link.Later
	p.answer(link.Reply{ID: r.ID, Status: status, Hint: uint32(wait.Milliseconds())})
}

// note records a change for every reader, and reports true. If the change has to wait, it turns that away instead.
func (p *port) note(r *link.Request) bool {
	m := p.core.mode
	if m.holds > 0 || m.overdue > 0 {
		p.turnAway(r, link.Later, 0)
		return false
	}
	for _, set := range m.readers {
		if !set.admits(r) {
			p.turnAway(r, link.Later, set.pace.Wait)
			return false
		}
	}
	for _, set := range m.readers {
		set.record(r)
	}
	return true
}

var lineBreak = []byte("\r\n")

func (p *port) pass(r *link.Request) {
	c, isBinary := p.core, r.Flags.Has(link.Binary)
	if !r.Flags.Has(link.PlainSet) {
		c.relay.usage.record(r, c.loop.Now)
	}
	parts := [3][]byte{r.Data, nil, protocol.NoopRequest(isBinary)}
	switch {
	case r.Verb == link.Values: // whose reply shows its own end
		parts[1], parts[2] = r.Key, lineBreak
	case r.Flags.Has(link.Token | link.TooLarge):
		parser := &c.parser[laneOf(r.Flags)&binaryLane]
		request := parser.Next(r.Data, c.mode.offset)
		parts[0], parts[1] = request.Head, r.Data[min(request.Size, len(r.Data)):]
		if r.Flags.Has(link.TooLarge) {
			// Filler stands in for the value. A memcached with a larger limit than the router's would store that.
			size := c.server.MaxItemBytes + len(lineBreak)
			if c.server.MaxItemBytes == 0 || request.Value <= size {
				p.answer(link.Reply{ID: r.ID, Status: link.Down})
				return
			}
			parts[0], parts[1] = parser.Resized(size), make([]byte, size)
		}
	}
	c.lanes[laneOf(r.Flags)].add(c.newCall(p, r), parts)
}

// remote is the link of a router in another pod.
type remote struct {
	*port
	name        string
	requests    *link.Requests
	socketBytes int
}

// Serve takes a link from another pod. It ends any other of that name, which its router has given up, so that no
// request on that lands after one on this. So the links of one name must all go to the same core.
func (c *Core) Serve(socket loop.Socket, name string) {
	if last := c.named[name]; last != nil {
		last.Ended(nil)
	}
	r := &remote{name: name, requests: link.NewRequests(&c.loop.Pool)}
	r.port = c.newPort(r)
	r.conn, c.named[name] = c.loop.OpenShared(socket, r), r
	c.shareSocketBytes()
	r.announce()
}

// shareSocketBytes resizes the sockets whose share has changed.
func (c *Core) shareSocketBytes() {
	share := contract.LinkSocketBytes(len(c.named) * len(c.relay.cores))
	for _, r := range c.named {
		if r.socketBytes != share {
			r.socketBytes = share
			r.conn.Bound(share)
		}
	}
}

func (r *remote) Announce(terms link.Terms) { link.SendTerms(r.conn, terms) }
func (r *remote) Answer(reply link.Reply)   { link.SendReply(r.conn, reply) }
func (r *remote) Progressed()               {}

func (r *remote) Received(data []byte) {
	if err := r.requests.Read(data, r.port); err != nil {
		slog.Warn("Ending a router's link", "error", err)
		r.Ended(err)
	}
}

func (r *remote) Ended(error) {
	r.conn.Close()
	r.closed = true
	for _, s := range r.streams {
		s.close()
	}
	delete(r.core.ports, r.port)
	delete(r.core.named, r.name)
}
