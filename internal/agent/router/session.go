package router

import (
	"container/list"
	"errors"
	"io"
	"net/netip"
	"time"

	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// departedJobBytes is what each job of a client that has left is charged, for all that keeps track of it.
const departedJobBytes = 2 << 10

// session serves one client. Whatever happens has advance run, which looks at all of its state.
type session struct {
	core   *core
	conn   *loop.Conn
	task   loop.Task
	parser protocol.Parser
	input
	sending
	starving

	// jobs are the requests that have been parsed and not yet answered. Of those, the first are sent.
	jobs []*job
	sent int
	// parsed and delivered count the jobs.
	parsed, delivered uint64
	// ownOnly sends every key to the pod's own shard.
	ownOnly bool
	// address is the client's. A released agent that passes its clients on has none.
	address netip.Addr
	// login is the last that it has got in with.
	login credentials.Digest
	// released is set for the link of a released router.
	released *ReleasedLink

	requests, replies share
	// kept is the memory of the jobs' requests, waiting that of their replies, and reserved that for replies to come.
	kept, waiting, reserved int
	// parked and closing are its places in those lists of its core.
	parked, closing *list.Element

	// heardAt, wroteAt and activeAt are when it last received, wrote, or did either.
	heardAt, wroteAt, activeAt time.Time
	drainAt, hungUpAt          time.Time
	// repliedAt is when its last job ended.
	repliedAt time.Time
	// triedAt is when its socket was last tried with no event.
	triedAt time.Time
	// departed means that it has given its slot back, and with that its allowance for requests.
	hasSlot, departed bool
	// ended means that no more input comes, and broken that no output goes either.
	ended, broken bool
	// resets is set once the client is to be reset, behind what it can be sent at once.
	resets, over bool
}

func (c *core) open(socket loop.Socket, mustLogIn bool) *session {
	s := &session{
		core: c, ownOnly: !c.hashes(), activeAt: c.loop.Now,
		requests: share{budget: &c.router.requests, allowance: contract.OwnRequestBytes},
		replies:  share{budget: &c.router.replies, allowance: contract.OwnReplyBytes},
	}
	s.client = uint32(len(c.sessions))
	if len(c.clients) > 0 {
		s.client, c.clients = c.clients[len(c.clients)-1], c.clients[:len(c.clients)-1]
	}
	var login protocol.Login
	if mustLogIn {
		login = s.logIn
	}
	s.parser = *protocol.NewParser(login)
	s.newRound()
	s.task.Run, s.conn, c.sessions[s] = s.advance, c.loop.Open(socket, s), struct{}{}
	c.loop.Soon(&s.task)
	if c.router.draining.Load() {
		s.leaveAt(c.loop.Now)
	}
	return s
}

func (s *session) now() time.Time { return s.core.loop.Now }

func (s *session) wakeBy(at time.Time) { s.core.loop.By(&s.task, at) }

// isPast reports whether a time has come. If not, the session is woken then.
func (s *session) isPast(at time.Time) bool {
	if s.now().Before(at) {
		s.wakeBy(at)
		return false
	}
	return true
}

func (s *session) park() {
	if s.parked == nil {
		s.parked = s.core.parked.PushBack(s)
	}
}

func (s *session) unpark() {
	if s.parked != nil {
		s.core.parked.Remove(s.parked)
		s.parked = nil
	}
}

func (s *session) Progressed() {
	s.wroteAt = s.now()
	if s.closing != nil {
		s.core.closing.MoveToBack(s.closing)
	}
	if len(s.jobs)+len(s.unread)+s.replies.taken > 0 || s.conn.PeerClosed() || s.quits || s.resets || s.isLeaving() ||
		s.hasIdled() {
		s.core.loop.Soon(&s.task)
	}
}

func (s *session) Ended(err error) {
	s.ended, s.broken = true, s.broken || !errors.Is(err, io.EOF)
	s.core.loop.Soon(&s.task)
}

func (s *session) advance() {
	if s.over {
		return
	}
	s.judgeClose()
	s.withdrawUnwanted()
	for s.deliver(); ; {
		s.parse()
		s.dispatch()
		if !s.deliver() {
			break
		}
	}
	if len(s.jobs)+len(s.unread) == 0 {
		s.delayed, s.refused, s.paused = false, false, false
		s.unblock()
	}
	s.account()
	s.followDrain()
	s.conn.Limit(s.makeRoom())
	s.police()
	s.followClose()
	s.standInLine()
}

func (s *session) heldRequests() int {
	held := max(cap(s.buffer)+s.kept, s.granted)
	if s.departed {
		held += len(s.jobs) * departedJobBytes
	}
	return held
}

func (s *session) heldReplies() int { return s.conn.Held() + s.waiting + s.reserved }

func (s *session) account() {
	if s.requests.set(s.heldRequests()) {
		s.core.wakeFirst(forRequests)
	}
	if s.replies.set(s.heldReplies()) {
		s.core.wakeFirst(forSmallReplies)
		s.core.wakeFirst(forLargeReplies)
	}
}

// isBehind reports whether the client has enough to read for now.
func (s *session) isBehind() bool { return s.conn.Unsent() >= contract.OwnReplyBytes }
