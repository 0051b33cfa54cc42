package relay

import (
	"errors"
	"log/slog"
	"syscall"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/memcache"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// A connection to memcached keeps the protocol of its first request. Bulk reads have lanes of their own, since the
// only way to stop a reply that is too large is to close its connection.
const (
	binaryLane = 1 << iota
	bulkLane
)

const (
	// laneKeys bounds the keys that a lane has asked for, each of which takes a buffer in memcached.
	laneKeys = 1024
	// After a connection has been given up, so many calls go one at a time, so that the next loss costs only its cause.
	waryCalls = 32
	// serverPatience is how long memcached may owe a reply, with no byte of it.
	serverPatience = 5 * time.Second
)

func laneOf(flags link.Flags) (index int) {
	if flags.Has(link.Binary) {
		index |= binaryLane
	}
	if flags.Has(link.Bulk) {
		index |= bulkLane
	}
	return index
}

// lane is a connection to memcached that all routers share. It carries out its calls in order.
type lane struct {
	core         *Core
	binary, bulk bool
	// conn is nil until it is needed. While it is draining, its replies cannot be trusted, and its end is awaited.
	conn     *loop.Conn
	draining bool
	silence  loop.Silence
	// silent means that memcached has stopped answering. It may yet carry out what was sent.
	silent bool
	retry  loop.Task
	// failure is the status for the calls that find no connection.
	failure link.Status

	// calls are in order. The first are sent, with so many keys and doubtful calls among them.
	calls                queue
	sent, keys, doubtful int
	wary                 int

	// reply is that to the first call so far. It lacks value bytes of an item, and partial is the start of a head.
	reply, partial []byte
	value          int
	// burst is how much the reads that share a room have taken, and last is a copy of the latest of those.
	burst int
	last  call
}

// queue is first in, first out.
type queue struct {
	all   []*call
	first int
}

func (q *queue) list() []*call { return q.all[q.first:] }

func (q *queue) push(c *call) {
	if len(q.all) == cap(q.all) && q.first >= len(q.all)/2 {
		q.all, q.first = q.all[:copy(q.all, q.list())], 0
	}
	q.all = append(q.all, c)
}

func (q *queue) pop() *call {
	q.first++
	return q.all[q.first-1]
}

func (l *lane) init(c *Core, binary, bulk bool) {
	l.core, l.binary, l.bulk = c, binary, bulk
	l.silence.Init(c.loop, serverPatience, func() bool { return len(l.calls.list()) > 0 && !l.silent }, l.fallSilent)
	l.retry.Run = l.pump
}

// connect reports whether memcached is there. With its backlog full, it is, and there is no connection yet.
func (l *lane) connect() bool {
	if l.conn != nil {
		return true
	}
	socket, err := l.core.dial()
	if errors.Is(err, syscall.EAGAIN) {
		l.core.loop.By(&l.retry, l.core.loop.Now.Add(time.Millisecond))
		return true
	} else if err != nil {
		l.failure = link.Down
		if memcache.HasEnded(err) {
			l.failure = link.Empty
		}
		return false
	}
	l.conn = l.core.loop.OpenShared(socket, l)
	return true
}

func (l *lane) add(c *call, parts [3][]byte) {
	if l.silent || !l.connect() {
		l.core.setDown(true)
		l.core.finish(c, link.Reply{Status: l.failure})
		return
	}
	l.silence.Watch()
	isNext := l.sent == len(l.calls.list())
	l.calls.push(c)
	if isNext && l.hasRoom(c) {
		l.countSent(c)
		for _, part := range parts {
			l.conn.Write(part)
		}
		return
	}
	c.data = l.core.loop.Get(len(parts[0]) + len(parts[1]) + len(parts[2]))
	c.data = append(append(append(c.data, parts[0]...), parts[1]...), parts[2]...)
}

func (l *lane) hasRoom(c *call) bool {
	switch {
	case l.conn == nil || l.draining:
		return false
	case l.sent == 0:
		return true
	case l.bulk && l.conn.Unsent() == 0: // the next load gathers meanwhile, so that a busy memcached is woken less often
		return false
	}
	// What follows a doubtful call may have to be asked for again.
	return l.wary == 0 && l.keys+c.keys <= laneKeys && (l.doubtful == 0 || c.flags.Has(link.Repeatable))
}

func (l *lane) countSent(c *call) {
	l.sent, l.keys = l.sent+1, l.keys+c.keys
	if c.doubtful {
		l.doubtful++
	}
}

// pump sends the calls that have waited.
func (l *lane) pump() {
	for l.sent < len(l.calls.list()) {
		c := l.calls.list()[l.sent]
		isUnwanted := c.port.closed || l.bulk && c.port.turnsAway(c.client, c.round)
		switch {
		case l.sent == 0 && isUnwanted:
			l.core.finish(l.calls.pop(), link.Reply{Status: link.Again})
		case !l.connect():
			l.core.setDown(true)
			l.core.finish(l.calls.pop(), link.Reply{Status: l.failure})
		case isUnwanted || !l.hasRoom(c):
			return
		default:
			l.countSent(c)
			l.conn.Give(c.data)
			c.data = nil
		}
	}
}

// finishFirst passes on the reply so far.
func (l *lane) finishFirst(status link.Status, hint int) {
	c := l.calls.pop()
	l.sent, l.keys, l.wary = l.sent-1, l.keys-c.keys, max(l.wary-1, 0)
	if c.doubtful {
		l.doubtful--
	}
	if c.isRead {
		l.core.hits += c.hits
		if status == link.Done {
			l.core.misses += c.keys - c.hits
		}
	}
	if status == link.Done && l.core.relay.options.Curve.HasBegun() {
		l.core.observe(c, l.reply)
	}
	l.core.finish(c, link.Reply{Status: status, Hint: uint32(hint), Data: l.reply})
	l.reply = nil
}

func (l *lane) Received(data []byte) {
	l.silence.Broken()
	l.setSilent(false)
	if heard := &l.core.relay.heard; !heard.Load() { // which spares the other cores' caches
		heard.Store(true)
	}
	if l.draining {
		return
	}
	conn, pool := l.conn, &l.core.loop.Pool
	if len(l.partial) > 0 {
		l.partial = pool.Append(l.partial, data)
		data = l.partial
	}
	for more := true; more && len(data) > 0 && l.conn == conn && !l.draining; {
		if l.value > 0 {
			n := min(l.value, len(data))
			l.reply, l.value, data = append(l.reply, data[:n]...), l.value-n, data[n:]
			continue
		}
		n := l.readHead(data)
		data, more = data[n:], n > 0
	}
	last := l.partial
	l.partial = nil
	if l.conn == conn && !l.draining && len(data) > 0 {
		l.partial = pool.Append(nil, data)
	}
	pool.Put(last)
	l.pump()
}

// readHead returns how much of the data it has taken, which is nothing if it needs more.
func (l *lane) readHead(data []byte) int {
	head := protocol.ReadHead(data, l.binary)
	switch {
	case head.Size == 0:
		return 0
	case l.sent == 0 || head.Kind == protocol.DroppedHead:
		l.refuseFirst(data[:head.Size])
		return 0
	}
	c := l.calls.list()[0]
	if c.doubtful && head.Kind == protocol.MetaValueHead {
		if falsely, known := protocol.StartsFalsely(data[:head.Size], data[head.Size:]); !known {
			return 0
		} else if falsely {
			return l.missFalseStart(data, 2*head.Size)
		}
	}
	switch {
	case head.Kind == protocol.NoopHead && c.verb == link.One:
		l.finishFirst(link.Done, 0)
	case l.bulk && !l.fitsRoom(c, head):
		l.finishFirst(link.Cut, head.Size+head.Value)
		l.giveUp()
	default:
		// The room for a get's last line saves a large reply from being moved for it.
		if size := head.Size + protocol.MaxGrowth + head.Value + len(protocol.EndOfValues); size > cap(l.reply)-len(l.reply) {
			l.reply = l.core.loop.Grow(l.reply, max(size, len(l.reply), min(size*c.keys, protocol.BufferSize)))
		}
		l.reply, l.value = head.Append(l.reply, data, c.offset), head.Value
		if head.Found {
			c.hits++
			c.noteHit(head, data)
		}
		if c.verb == link.Values && head.Kind != protocol.ValueHead {
			l.finishFirst(link.Done, 0)
		}
	}
	return head.Size
}

func (l *lane) fitsRoom(c *call, head protocol.Head) bool {
	if c.number != l.last.number {
		if !c.flags.Has(link.Follows) || c.port != l.last.port || c.client != l.last.client {
			l.burst = 0
		}
		l.last = *c
	}
	l.burst += head.Value
	return head.Value == 0 || l.burst <= int(c.room)
}

// refuseFirst is for an error that memcached gives in place of replies. Only a call that was alone can be its cause.
func (l *lane) refuseFirst(line []byte) {
	if l.sent == 1 {
		l.reply = l.core.loop.Append(l.reply[:0], line)
		l.finishFirst(link.Done, 0)
	}
	l.giveUp()
}

// missFalseStart answers the first call with the miss that follows a protocol.FalseStart.
func (l *lane) missFalseStart(data []byte, at int) int {
	miss := protocol.ReadHead(data[at:], false)
	if miss.Size > 0 {
		l.reply = l.core.loop.Append(l.reply, data[at:at+miss.Size])
		l.finishFirst(link.Done, 0)
		l.giveUp()
	}
	return 0
}

// giveUp ends a connection whose further replies are of no use. One that may carry changes is first left to end by
// itself, so that none of those lands after a later one.
func (l *lane) giveUp() {
	l.draining, l.wary = true, waryCalls+l.sent
	if l.bulk {
		l.Ended(nil)
	} else {
		l.conn.CloseWrite()
	}
}

// Progressed is no sign of life: the kernel takes requests for a stopped process too.
func (l *lane) Progressed() {}

func (l *lane) Ended(error) {
	l.conn.Close()
	l.core.loop.Put(l.reply)
	l.conn, l.reply, l.value = nil, nil, 0
	l.setSilent(false)
	// memcached also closes a connection that it has no buffer for. The reads that are tried again then go one at a time.
	if !l.draining {
		l.partial, l.wary = nil, waryCalls+l.sent
		l.core.setDown(true)
		if l.sent == 0 { // memcached closes an idle connection only when it ends
			l.core.voidTokens()
		}
	}
	for l.sent > 0 {
		status, c := link.Lost, l.calls.list()[0]
		if l.draining && c.flags.Has(link.Repeatable) {
			status = link.Cut
		} else if c.flags.Has(link.Change) {
			l.core.relay.raise(ErrBackendLost)
		}
		l.finishFirst(status, 0)
	}
	l.draining = false
	l.core.loop.Soon(&l.retry)
}

// fallSilent answers every call. Those that were sent stay, for their replies and for barriers.
func (l *lane) fallSilent() {
	slog.Warn("memcached has stopped answering")
	l.setSilent(l.sent > 0)
	l.core.follow()
	l.core.setDown(true)
	for _, c := range l.calls.list()[:l.sent] {
		l.core.answer(c, link.Reply{Status: link.Lost})
	}
	unsent := l.calls.list()[l.sent:]
	l.calls.all = l.calls.all[:l.calls.first+l.sent]
	for _, c := range unsent {
		c.port.turnedAway[c.client] = c.round // or a read on its way could miss this change
		l.core.finish(c, link.Reply{Status: link.Down})
	}
}

func (l *lane) setSilent(silent bool) {
	if silent == l.silent {
		return
	}
	count := -1
	l.silent, l.failure = silent, link.Down
	if silent {
		count = 1
	}
	l.core.relay.advance(func(next *mode) { next.silent += count })
}
