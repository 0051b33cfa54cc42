package router

import (
	"errors"
	"io"
	"time"

	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	// In a drain, a client is hung up on once it has sent nothing for quietTime, and at the latest after servingTime.
	quietTime, servingTime = 20 * time.Millisecond, 500 * time.Millisecond
	// salvageTime is how long its invalidations are still heard. An idle client does not notice the hang-up.
	salvageTime = 2 * time.Second

	// stallPatience is how long a client may keep shared memory with no progress, while others wait for that.
	stallPatience = time.Second
	// deadlockPatience is the same for one that has sent all that it may, and reads nothing.
	deadlockPatience = 5 * time.Second
	// starvedInterval is how often a session that waits for memory looks again, since other cores cannot wake it.
	starvedInterval = 20 * time.Millisecond
)

// session serves one client. Whatever happens has advance run, which looks at all of its state.
type session struct {
	core   *core
	conn   *loop.Conn
	task   loop.Task
	parser protocol.Parser
	input
	sending

	// jobs are the requests that have been parsed and not yet answered. Of those, the first are sent.
	jobs []*job
	sent int
	// parsed and delivered count the jobs.
	parsed, delivered uint64
	// ownOnly sends every key to the pod's own shard.
	ownOnly bool
	// released is set for the link of a released router.
	released *ReleasedLink

	requests, replies share
	// kept is the memory of the jobs' requests, waiting that of their replies, and reserved that for replies to come.
	kept, waiting, reserved int
	parked                  bool

	// heardAt, wroteAt and activeAt are when it last received, wrote, or did either.
	heardAt, wroteAt, activeAt time.Time
	drainAt, hungUpAt          time.Time
	hasSlot, isClosing         bool
	// ended means that no more input comes, and broken that no output goes either.
	ended, broken bool
	// resets is set once the client is to be reset, behind what it can be sent at once.
	resets, over bool
}

func (c *core) open(socket loop.Socket, login protocol.Login) *session {
	s := &session{
		core: c, parser: *protocol.NewParser(login), ownOnly: !c.hashes(), activeAt: c.loop.Now,
		requests: share{budget: &c.router.requests, allowance: contract.OwnRequestBytes},
		replies:  share{budget: &c.router.replies, allowance: contract.OwnReplyBytes},
	}
	if s.client = uint32(len(c.sessions)); len(c.clients) > 0 {
		s.client, c.clients = c.clients[len(c.clients)-1], c.clients[:len(c.clients)-1]
	}
	if c.draining {
		s.drainAt = c.loop.Now
	}
	s.newRound()
	s.task.Run, s.conn, c.sessions[s] = s.advance, c.loop.Open(socket, s), struct{}{}
	c.loop.Soon(&s.task)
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
	if !s.parked {
		s.parked, s.core.parked = true, append(s.core.parked, s)
	}
}

// starve waits for memory, and has those who keep it with no progress reset.
func (s *session) starve(b *budget) {
	b.noteShortage(s.now())
	s.park()
	s.wakeBy(s.now().Add(starvedInterval))
}

func (s *session) Progressed() {
	s.wroteAt = s.now()
	if len(s.jobs)+len(s.unread)+s.replies.taken > 0 || s.conn.PeerClosed() || s.quits || s.resets || s.core.draining {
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
}

func (s *session) heldRequests() int { return max(cap(s.buffer)+s.kept, s.granted) }
func (s *session) heldReplies() int  { return s.conn.Held() + s.waiting + s.reserved }

func (s *session) account() {
	requests, replies := s.requests.set(s.heldRequests()), s.replies.set(s.heldReplies())
	if requests || replies {
		s.core.wakeParked()
	}
}

// isBehind reports whether the client has enough to read for now.
func (s *session) isBehind() bool { return s.conn.Unsent() >= contract.OwnReplyBytes }

func (s *session) hungUp() bool { return !s.hungUpAt.IsZero() }

// hangUp half-closes the connection, behind the replies so far. Of the requests that have not been sent, or are yet to
// come, only invalidations are carried out: the client sees them fail, and may try again elsewhere.
func (s *session) hangUp() {
	if !s.hungUp() {
		s.hungUpAt = s.now()
		s.conn.CloseWrite()
		s.core.loop.Soon(&s.task)
	}
}

// reset is hangUp for a client that may wait for no reply, and so must see its next write fail.
func (s *session) reset() {
	if s.resets = true; !s.hungUp() {
		s.hungUpAt = s.now()
	}
	s.core.loop.Soon(&s.task)
}

func (s *session) isDraining() bool { return !s.drainAt.IsZero() && s.isPast(s.drainAt) }

// stopsReading means that a drain has served the client for long enough. It interrupts no large value.
func (s *session) stopsReading() bool {
	return !s.hungUp() && s.isDraining() && s.isPast(s.drainAt.Add(servingTime)) && !s.inLargeValue()
}

func (s *session) followDrain() {
	if !s.isDraining() || s.hungUp() || len(s.jobs) > 0 || !s.conn.Flushed() {
		return
	}
	between := s.delivered > 0 && len(s.unread) == 0 && s.skip == 0
	if s.stopsReading() || between && s.isPast(s.drainAt.Add(quietTime)) && s.isPast(s.activeAt.Add(quietTime)) {
		s.hangUp()
	}
}

// police resets a client that makes no progress, if others need its memory or if it never could.
func (s *session) police() {
	if s.requests.taken+s.replies.taken == 0 || s.broken {
		return
	}
	var since time.Time
	switch {
	case s.conn.Full():
		since = s.wroteAt
	case s.awaitsInput && len(s.jobs) == 0:
		if since = s.heardAt; s.activeAt.After(since) {
			since = s.activeAt
		}
	default:
		return
	}
	if !s.isPast(since.Add(stallPatience)) {
		return
	}
	isShort := s.requests.taken > 0 && s.requests.budget.isShort(s.now()) ||
		s.replies.taken > 0 && s.replies.budget.isShort(s.now())
	if isShort || s.isInputFull() && s.now().Sub(since) >= deadlockPatience {
		s.core.stalled++
		s.reset()
	} else {
		s.wakeBy(s.now().Add(2 * starvedInterval))
	}
}

// followClose ends the connection when its time has come, and the session once its jobs are done.
func (s *session) followClose() {
	c := s.core
	if s.hasSlot && (s.ended || s.conn.PeerClosed() && c.closing < contract.ClosingConnections) {
		s.freeSlot()
	}
	switch {
	case s.broken:
	case s.isToBeDropped():
		s.drop()
	case len(s.jobs) == 0 && s.conn.Flushed() && (s.ended || s.quits && !s.hungUp() || s.hasIdled()):
		s.ended, s.broken = true, true
	}
	if !s.broken {
		return
	}
	s.freeSlot()
	if s.conn.Close(); s.isClosing {
		s.isClosing = false
		c.closing--
	}
	if len(s.jobs) == 0 && !s.mayParse {
		s.end()
	}
}

func (s *session) isToBeDropped() bool {
	return s.resets && (s.conn.Flushed() || s.conn.Full()) || s.hungUp() && s.isPast(s.hungUpAt.Add(salvageTime)) ||
		s.ended && s.isClosing && len(s.jobs) > 0 && s.core.closing > contract.ClosingConnections
}

func (s *session) freeSlot() {
	if s.hasSlot {
		s.hasSlot, s.isClosing = false, true
		s.core.closing++
		s.core.router.connections.Add(-1)
	}
}

// drop resets the connection now. The requests that it has brought go on.
func (s *session) drop() {
	s.conn.Reset()
	s.Ended(io.ErrClosedPipe)
}

func (s *session) hasIdled() bool {
	timeout := s.core.router.options.IdleTimeout
	return timeout > 0 && s.hasSlot && s.missing == 0 && s.skip == 0 && s.isPast(s.activeAt.Add(timeout))
}

func (s *session) end() {
	c := s.core
	c.loop.Cancel(&s.task)
	c.loop.Put(s.buffer)
	s.input, s.over = input{}, true
	s.account()
	c.clients = append(c.clients, s.client)
	delete(c.sessions, s)
}
