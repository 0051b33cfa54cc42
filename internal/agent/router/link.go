package router

import (
	"container/list"
	"errors"
	"math"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/contract"
)

const (
	// A link breaks when its shard has owed a reply for so long, with no byte of any.
	shardPatience = 5 * time.Second
	// A router may still reach a node that the cluster has given up, so an open link looks for a fence too.
	fenceInterval = 2 * time.Second

	// A call that weighs more than lightBytes waits its turn while a link carries heavyLoad of such. Lighter ones pass it.
	lightBytes, heavyLoad = 32 << 10, 2 << 20
	// They wait only beyond lightLoad, as when the shard has frozen. A call that waits can still be withdrawn.
	lightLoad = 4 << 20
	// callBytes is what any call weighs, for the memory that keeps track of it.
	callBytes = 256
)

var (
	errSilent    = errors.New("the shard has stopped answering")
	errOutOfStep = errors.New("the shard has answered a request that it was not sent")
	errReplaced  = errors.New("a backup has taken the shard over")
	errFenced    = errors.New("the shard's pod is fenced")
)

// call is one request to one shard, and its reply.
type call struct {
	session *session
	job     *job
	// errand gets the reply to a call of the router's own, which has no session or job. It must not keep the data.
	errand  func(link.Reply)
	link    *shardLink
	request link.Request
	// keys is the buffer for a get's.
	keys     []byte
	keyCount int
	// expected is the likely size of its reply, and reserved the memory that it has for that.
	expected, reserved int
	// place is its place in the link's queue, since queuedAt, while it waits for its turn.
	place    *list.Element
	queuedAt time.Time

	// lost means that it is to be sent again, though its link broke.
	flying, lost bool
	status       link.Status
	// reply is from the pool. So much of it has been passed on.
	reply []byte
	read  int
}

// weight counts the filler that a relay sends for a value that is too large.
func (c *call) weight() int {
	if c.request.Flags.Has(link.TooLarge) {
		return c.session.core.router.options.MaxItemBytes
	}
	return callBytes + c.expected + len(c.request.Key) + len(c.request.Data)
}

func (c *call) isHeavy() bool { return c.weight() > lightBytes }

// isRefused reports whether all or a part of it has to be sent again.
func (c *call) isRefused() bool {
	return !c.flying && (c.status >= link.Cut && !c.status.Failed())
}

// shardLink carries the calls of all a core's sessions to one relay.
type shardLink struct {
	shard *shard
	relay link.Relay
	terms link.Terms
	clock link.FarClock
	// heard is set by the first terms, and retired once it takes no new call.
	heard, retired bool
	// settled is the layout in which it has all its keys, if it is at rest.
	settled contract.Layout
	// tookOverAt is as in the terms' Takeover.
	tookOverAt time.Time
	// pass is the last in which a session sent on it.
	pass uint64

	// calls go by ID, and free are the IDs that are not in use.
	calls []*call
	free  []uint32
	// light and heavy are the weights of those calls, and queue has the calls that wait for their turn.
	light, heavy int
	queue        list.List
	task         loop.Task

	// The rest is for a link to another pod.
	conn    *loop.Conn
	replies *link.Replies
	silence loop.Silence
	fence   loop.Task
	seeker  seeker
	closed  bool
}

func newLink(s *shard) *shardLink {
	l := &shardLink{shard: s}
	l.task.Run = l.pump
	return l
}

func (l *shardLink) open(dialled Dialled) {
	lp := l.shard.core.loop
	l.relay, l.conn, l.replies = l, lp.OpenShared(dialled.Socket, l), link.NewReplies(&lp.Pool)
	l.conn.Bound(l.shard.core.linkSocketBytes())
	l.silence.Init(lp, shardPatience, func() bool { return !l.closed && (!l.heard || !l.isIdle()) },
		func() { l.Ended(errSilent) })
	l.silence.Watch()
	l.seeker = seeker{link: l, hasSuccessor: dialled.HasSuccessor}
	l.seeker.task.Run = l.seeker.look
	l.fence.Run = func() {
		lp.Go(func() func() {
			isFenced := dialled.IsFenced()
			return func() {
				if isFenced {
					l.Ended(errFenced)
				} else if !l.closed {
					lp.By(&l.fence, lp.Now.Add(fenceInterval))
				}
			}
		})
	}
	lp.By(&l.fence, lp.Now.Add(fenceInterval))
}

func (l *shardLink) isIdle() bool { return len(l.free) == len(l.calls) && l.queue.Len() == 0 }

// atRest spares a second hash of each key: in such a layout, a shard holds all that the layout gives it.
func (l *shardLink) atRest(layout contract.Layout) bool {
	return l.settled.Epoch == layout.Epoch && !layout.Moving()
}

// send keeps a session's calls in their order.
func (l *shardLink) send(c *call) {
	waits := l.light >= lightLoad
	if c.isHeavy() {
		waits = l.heavy >= heavyLoad || l.queue.Len() > 0
	}
	if !waits && c.session.waitingCalls == 0 {
		l.submit(c)
		return
	}
	c.session.waitingCalls, c.place, c.queuedAt = c.session.waitingCalls+1, l.queue.PushBack(c), c.session.now()
	l.shard.core.loop.Soon(&l.task)
}

// hasRoom is for the first in the queue. A light one has more than those that pass it, or they could keep it waiting.
func (l *shardLink) hasRoom(c *call) bool {
	if c.isHeavy() {
		return l.heavy < heavyLoad
	}
	return l.light < 2*lightLoad
}

// carry adds a call to the link's load, or with -1 takes it off.
func (l *shardLink) carry(c *call, sign int) {
	if c.isHeavy() {
		l.heavy += sign * c.weight()
	} else {
		l.light += sign * c.weight()
	}
}

func (l *shardLink) dequeue(c *call) {
	l.queue.Remove(c.place)
	c.place = nil
	c.session.waitingCalls--
}

// withdraw takes a call out of the queue, unsent.
func (l *shardLink) withdraw(c *call) {
	l.dequeue(c)
	c.session.answered(c, link.Reply{Status: link.Again})
	l.shard.core.loop.Soon(&l.task)
}

func (l *shardLink) submit(c *call) {
	if last := len(l.free) - 1; last >= 0 {
		c.request.ID, l.free = l.free[last], l.free[:last]
		l.calls[c.request.ID] = c
	} else {
		c.request.ID, l.calls = uint32(len(l.calls)), append(l.calls, c)
	}
	l.carry(c, 1)
	if j := c.job; j != nil && j.writes && !j.quiet {
		c.request.Flags |= link.Timed
		c.request.Deadline = l.clock.At(l.shard.core.loop.Now).Add(c.timeOnLink())
	}
	l.relay.Submit(&c.request)
}

// run sends an errand, ahead of any call that waits for its turn.
func (l *shardLink) run(request link.Request, done func(link.Reply)) {
	core := l.shard.core
	core.rounds++
	request.Client, request.Round, request.Terms = math.MaxUint32, core.rounds, l.terms.Number
	l.submit(&call{link: l, request: request, errand: done})
}

// pump sends the calls whose turn has come, and closes a retired link once it is idle.
func (l *shardLink) pump() {
	for l.queue.Len() > 0 {
		if c := l.queue.Front().Value.(*call); l.retired || c.session.withdraws(c) {
			l.withdraw(c)
		} else if l.hasRoom(c) {
			l.dequeue(c)
			l.submit(c)
		} else {
			break
		}
	}
	if l.retired && l.isIdle() && !l.closed {
		l.closed = true
		l.conn.Close()
	}
}

func (l *shardLink) retire() {
	l.retired = true
	l.shard.core.loop.Soon(&l.task)
}

// Submit is the relay's, for one in another pod.
func (l *shardLink) Submit(request *link.Request) {
	l.silence.Watch()
	l.seeker.watch()
	link.SendRequest(l.conn, request)
}

func (l *shardLink) Announce(terms link.Terms) {
	last, opening := l.terms, !l.heard
	l.seeker.isWaiting = false
	l.clock.Hear(terms.Clock, l.shard.core.loop.Now)
	l.terms, l.heard, l.settled = terms, true, contract.Layout{}
	l.tookOverAt = l.shard.core.loop.Now.Add(-terms.Takeover.Since)
	if held := terms.Holdings; held != nil && !held.Void && !held.Layout.Moving() {
		l.settled = held.Layout
	}
	if !l.retired {
		l.shard.hear(l, last, opening)
	}
}

func (l *shardLink) callOf(id uint32) *call {
	if int(id) >= len(l.calls) {
		return nil
	}
	return l.calls[id]
}

func (l *shardLink) Admits(id uint32, size int) bool {
	c := l.callOf(id)
	return c != nil && (c.errand != nil || c.session.admits(c, size))
}

func (l *shardLink) Answer(reply link.Reply) {
	lp, c := l.shard.core.loop, l.callOf(reply.ID)
	if c == nil {
		l.Ended(errOutOfStep)
		return
	}
	if !l.closed {
		l.clock.Hear(reply.Clock, lp.Now)
	}
	if l.conn == nil && len(reply.Data) > 0 && !l.Admits(reply.ID, len(reply.Data)) {
		lp.Put(reply.Data)
		reply = link.Reply{ID: reply.ID, Status: link.Cut, Hint: uint32(len(reply.Data))}
	}
	l.seeker.isWaiting = l.seeker.isWaiting || reply.Status == link.Later
	l.calls[reply.ID], l.free = nil, append(l.free, reply.ID)
	l.carry(c, -1)
	if c.errand != nil {
		c.errand(reply)
		lp.Put(reply.Data)
	} else {
		c.session.answered(c, reply)
	}
	if l.queue.Len() > 0 || l.retired {
		lp.Soon(&l.task)
	}
}

func (l *shardLink) Received(data []byte) {
	l.silence.Broken()
	l.seeker.hear()
	if err := l.replies.Read(data, l); err != nil {
		l.Ended(err)
	}
}

// Progressed is no sign of life: the kernel of a stopped process takes requests too.
func (l *shardLink) Progressed() {}

// Ended resets the connection, so that the kernel does not go on sending requests that have been given up.
func (l *shardLink) Ended(err error) {
	if l.closed {
		return
	}
	l.conn.Reset()
	l.closed, l.retired = true, true
	for id, c := range l.calls {
		if c != nil {
			l.Answer(link.Reply{ID: uint32(id), Status: link.Lost})
		}
	}
	l.pump()
	l.shard.lose(l, err, !l.heard)
}
