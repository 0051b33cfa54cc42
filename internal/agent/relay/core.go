package relay

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/agent/insight"
	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/memcache"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const probeInterval = 100 * time.Millisecond

// Core is a relay's part in one loop, and is for that loop's goroutine.
type Core struct {
	relay *Relay
	loop  *loop.Loop
	// mode is the last that the ports were told of.
	mode  *mode
	ports map[*port]struct{}
	// named are the links of other pods.
	named map[string]*remote
	// lanes go by laneOf.
	lanes   [4]lane
	streams int
	parser  [2]protocol.Parser

	server link.Server
	down   bool
	probe  probe
	// hasTokens means that this core has connected since it last voided the CAS tokens, and so may have given some out.
	hasTokens bool

	// admitted counts all calls, and open those that memcached may yet carry out.
	admitted uint64
	open     int
	barriers []barrier
	spare    []*call
	lag      lag
	// hits and misses count the keys of clients' reads.
	hits, misses int
	// reads are those that the curve has yet to hear of.
	reads insight.Reads
	// held are the replies that wait for the backups. release swaps it with spareHeld, to reuse the memory.
	held, spareHeld []heldReply
	// following is the method follow, bound once so that posting it allocates nothing.
	following func()
}

// barrier waits for the calls up to a number, of which so many are left.
type barrier struct {
	upTo uint64
	left int
	done func()
}

func newCore(r *Relay, l *loop.Loop) *Core {
	c := &Core{
		relay: r, loop: l, mode: r.mode.Load(), ports: map[*port]struct{}{}, named: map[string]*remote{}, down: true,
	}
	for i := range c.lanes {
		c.lanes[i].init(c, i&binaryLane != 0, i&bulkLane != 0)
	}
	for i := range c.parser {
		c.parser[i] = *protocol.NewParser(nil)
		c.parser[i].FromRouter(i == binaryLane)
	}
	c.probe, c.lag.core, c.following = probe{core: c}, c, c.follow
	c.lag.task.Run = c.lag.look
	c.probe.task.Run = c.probe.begin
	l.Post(c.probe.begin)
	return c
}

// Terms are the present ones.
func (c *Core) Terms() link.Terms {
	terms := c.mode.terms
	terms.Server, terms.Clock, terms.Told = c.server, link.ClockAt(c.loop.Now), c.mode.told
	terms.Silent = c.mode.silent > 0 || c.mode.suspended
	terms.Down, terms.Copies, terms.Backups = c.down || terms.Silent, c.relay.options.Copies, c.mode.cover.Backups
	if at := c.mode.flushAt; !at.IsZero() {
		terms.FlushIn = max(at.Sub(c.loop.Now), 0)
	}
	if t := c.mode.takeover; t.cas > 0 {
		terms.Takeover = link.Takeover{Since: c.loop.Now.Sub(t.at), Token: t.cas + uint64(c.mode.offset)}
	}
	return terms
}

// follow takes up the relay's mode. A router hears of new terms before any request is turned away by them.
func (c *Core) follow() {
	last, next := c.mode, c.relay.mode.Load()
	if next == last {
		return
	}
	c.mode = next
	if len(c.held) > 0 {
		c.release()
	}
	for p := range c.ports {
		if p.waits || next.terms != last.terms || next.news != last.news || next.cover.Backups != last.cover.Backups {
			p.announce()
		}
	}
}

func (c *Core) setDown(down bool) {
	if down {
		c.loop.By(&c.probe.task, c.loop.Now.Add(probeInterval))
	}
	if down != c.down {
		c.down = down
		for p := range c.ports {
			p.announce()
		}
	}
}

// dial connects to memcached. A loop that was kept waiting may find the next one there, and never have been refused.
func (c *Core) dial() (loop.Socket, error) {
	socket, listener, err := c.relay.options.Dial()
	if memcache.HasEnded(err) || err == nil && listener != c.relay.listener.Load() {
		c.voidTokens()
	}
	if err == nil {
		c.hasTokens = true
		c.relay.listener.Store(listener)
	}
	return socket, err
}

// voidTokens is for a memcached that may have ended. The next one counts its CAS values from 1 again.
func (c *Core) voidTokens() {
	if c.hasTokens {
		c.hasTokens = false
		c.relay.advance(func(next *mode) {
			next.offset, next.lost, next.takeover = protocol.NewCASOffset(), next.cover.Backups.Any(), takeover{}
		})
		c.relay.raise(ErrBackendLost)
		c.relay.options.Curve.Emptied()
	}
}

func (c *Core) settle(done func()) {
	c.follow()
	if c.open == 0 {
		done()
		return
	}
	c.barriers = append(c.barriers, barrier{upTo: c.admitted, left: c.open, done: done})
}

// call is a request that has been admitted.
type call struct {
	// port is nil once the router has had its answer.
	port          *port
	number        uint64
	id, room      uint32
	client, round uint32
	flags         link.Flags
	verb          link.Verb
	offset        protocol.CASOffset
	// isRead means that it asks for keys, and changes none. hits are those that have been found so far.
	isRead     bool
	keys, hits int
	// doubtful marks an mg, whose reply from extstore may be malformed.
	doubtful bool
	// data is the request, while it waits for its lane.
	data []byte
	// slots are those of its keys among the marks, if a backup is following.
	slots []uint16
	sampled
}

func (c *Core) newCall(p *port, r *link.Request) *call {
	var fresh *call
	if last := len(c.spare) - 1; last >= 0 {
		fresh, c.spare = c.spare[last], c.spare[:last]
	} else {
		fresh = &call{}
	}
	c.admitted, c.open = c.admitted+1, c.open+1
	c.lag.watch()
	if r.Flags.Has(link.Change) {
		c.relay.changing.Add(1)
	}
	*fresh = call{
		port: p, number: c.admitted, id: r.ID, room: r.Room, client: r.Client, round: r.Round, flags: r.Flags,
		verb: r.Verb, offset: c.mode.offset, keys: 1, slots: fresh.slots[:0],
		isRead: len(r.Key) > 0 && !r.Flags.Has(link.Change), sampled: fresh.sampled,
		doubtful: c.relay.options.Extstore && bytes.HasPrefix(r.Data, []byte("mg ")),
	}
	if r.Verb == link.Values {
		fresh.keys = bytes.Count(r.Key, []byte{' '})
	}
	if c.relay.options.Curve.HasBegun() {
		c.sample(fresh, r)
	}
	if c.mode.backed || c.mode.cover.Holds { // a backup whose stream has ended may still take over
		c.track(fresh, r)
	}
	return fresh
}

// answer is the one way by which memcached's replies leave the relay.
func (c *Core) answer(done *call, reply link.Reply) {
	p := done.port
	done.port, reply.ID = nil, done.id
	if p == nil || p.closed {
		c.loop.Put(reply.Data)
		return
	}
	switch {
	case reply.Status <= link.Cut && c.relay.mode.Load().lost: // it may come from the next memcached, which is empty
		c.loop.Put(reply.Data)
		reply = link.Reply{ID: done.id, Status: link.Lost}
	case done.flags.Has(link.Repeatable) && len(reply.Data) > protocol.BufferSize && p.congested():
		c.loop.Put(reply.Data)
		reply = link.Reply{ID: done.id, Status: link.Cut, Hint: uint32(len(reply.Data))}
	}
	if (reply.Status == link.Empty || reply.Status == link.Down) && c.mode.cover.Backups.Any() {
		reply.Status, p.waits = link.Later, true // one of those will serve it
	}
	if reply.Status == link.Cut || reply.Status == link.Later {
		p.turnedAway[done.client] = done.round
	}
	showsKeys := len(done.slots) > 0 && (reply.Status == link.Done || len(reply.Data) > 0)
	if !showsKeys || c.mode.unheld.covers(done) {
		p.answer(reply)
	} else {
		p.answerAfter(max(c.relay.marks.shownBy(done), c.mode.flushedIn), reply)
	}
}

// finish is for a call that memcached has carried out, or never will.
func (c *Core) finish(done *call, reply link.Reply) {
	c.answer(done, reply)
	c.open--
	if len(c.barriers) > 0 {
		for i := range c.barriers {
			if b := &c.barriers[i]; done.number <= b.upTo {
				if b.left--; b.left == 0 {
					b.done()
				}
			}
		}
		c.barriers = slices.DeleteFunc(c.barriers, func(b barrier) bool { return b.left == 0 })
	}
	c.lag.catchUp()
	if done.flags.Has(link.Change) {
		c.relay.finishChange()
	}
	c.loop.Put(done.data)
	done.data, done.sampled, c.spare = nil, done.emptied(), append(c.spare, done)
}

// probe asks memcached about itself, for as long as it is down.
type probe struct {
	core  *Core
	task  loop.Task
	conn  *loop.Conn
	reply []byte
}

func (p *probe) begin() {
	if p.conn != nil || !p.core.down {
		return
	}
	socket, err := p.core.dial()
	if err != nil {
		p.core.setDown(true)
		return
	}
	p.conn, p.reply = p.core.loop.Open(socket, p), nil
	p.conn.Write([]byte("stats settings\r\n" + protocol.DialectProbe))
	p.conn.CloseWrite()
}

func (p *probe) Received(data []byte) { p.reply = append(p.reply, data...) }
func (p *probe) Progressed()          {}

func (p *probe) Ended(error) {
	p.conn.Close()
	p.conn = nil
	settings, rest, _ := bytes.Cut(p.reply, []byte("\n"+protocol.EndOfValues))
	_, size, _ := bytes.Cut(settings, []byte("STAT item_size_max "))
	size, _, _ = bytes.Cut(size, []byte{'\r'})
	maxItemBytes, err := strconv.Atoi(string(size))
	if err != nil || len(rest) == 0 {
		p.core.setDown(true)
		return
	}
	p.core.server = link.Server{Dialect: protocol.DialectOf(rest), MaxItemBytes: maxItemBytes}
	// An open connection shows at once when memcached ends.
	p.core.setDown(!p.core.lanes[0].connect())
}
