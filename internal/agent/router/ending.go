package router

import (
	"io"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// How a session ends: by a drain, a reset for stalling, idleness, or its client's close.

const (
	// In a drain, a client is hung up on once it has sent nothing for quietTime, and at the latest after servingTime.
	quietTime, servingTime = 20 * time.Millisecond, 500 * time.Millisecond
	// salvageTime is how long its invalidations are still heard. An idle client does not notice the hang-up.
	salvageTime = 2 * time.Second

	// stallPatience is how long a client may keep shared memory with no progress, while others wait for that.
	stallPatience = time.Second
	// deadlockPatience is the same for one that has sent all that it may, and reads nothing.
	deadlockPatience = 5 * time.Second
)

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
	s.resets = true
	if !s.hungUp() {
		s.hungUpAt = s.now()
	}
	s.core.loop.Soon(&s.task)
}

// leaveAt begins its drain then, unless it has another time for that.
func (s *session) leaveAt(at time.Time) {
	if !s.isLeaving() {
		s.drainAt = at
		s.core.leaving++
		s.wakeBy(at)
	}
}

func (s *session) isLeaving() bool { return !s.drainAt.IsZero() }

func (s *session) isDraining() bool { return s.isLeaving() && s.isPast(s.drainAt) }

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
	switch {
	case !isShort && (!s.isInputFull() || s.now().Sub(since) < deadlockPatience):
		s.wakeBy(s.now().Add(2 * starvedInterval))
	case s.triedAt.Before(since.Add(stallPatience)): // a busy loop may not have come to its events yet
		s.triedAt = s.now()
		s.conn.Try()
		s.wakeBy(s.now().Add(time.Millisecond))
	case s.isPast(s.triedAt.Add(time.Millisecond)):
		s.core.stalled++
		s.reset()
		s.drop()
	}
}

// followClose ends the connection when its time has come, and the session once its jobs are done.
func (s *session) followClose() {
	c, hasIdled := s.core, s.hasIdled()
	if s.ended || s.conn.PeerClosed() && c.closing.Len() < c.maxClosing() {
		s.depart()
	}
	switch {
	case s.broken:
	case s.isToBeDropped():
		s.drop()
	case len(s.jobs) == 0 && s.conn.Flushed() && (s.ended || s.quits && !s.hungUp() || hasIdled):
		s.ended, s.broken = true, true
	}
	if !s.broken {
		c.limitClosing()
		return
	}
	s.depart()
	s.conn.Close()
	s.leaveClosing()
	if len(s.jobs) == 0 && !s.mayParse {
		s.end()
	}
}

func (s *session) isToBeDropped() bool {
	return s.resets && (s.conn.Full() || s.conn.Flushed() && !s.maySendInvalidations()) ||
		s.hungUp() && s.isPast(s.hungUpAt.Add(salvageTime))
}

// maySendInvalidations puts a reset off, which would lose the rest of a batch that other shards can carry out.
func (s *session) maySendInvalidations() bool {
	return !s.ownOnly && !s.ended && (!s.awaitsInput || !s.isPast(s.heardAt.Add(quietTime)))
}

// limitClosing resets those that have gone longest with no reply taken. It spares any that has requests yet to be read.
func (c *core) limitClosing() {
	for next := c.closing.Front(); next != nil && c.closing.Len() > c.maxClosing(); {
		s := next.Value.(*session)
		next = next.Next()
		if s.ended {
			s.drop()
			s.leaveClosing()
		}
	}
}

func (s *session) leaveClosing() {
	if s.closing != nil {
		s.core.closing.Remove(s.closing)
		s.closing = nil
	}
}

// depart frees the slot of a client that has closed, unless the budget has no room for the requests that it leaves.
func (s *session) depart() {
	if !s.hasSlot {
		return
	}
	s.departed, s.requests.allowance = true, 0
	if !s.requests.raise(s.heldRequests(), most) {
		s.departed, s.requests.allowance = false, contract.OwnRequestBytes
		return
	}
	s.freeSlot()
	s.closing = s.core.closing.PushBack(s)
}

func (s *session) freeSlot() {
	if s.hasSlot {
		s.hasSlot = false
		s.core.router.connections.Add(-1)
	}
}

// drop resets the connection now. The requests that it has brought go on.
func (s *session) drop() {
	s.conn.Reset()
	s.Ended(io.ErrClosedPipe)
}

// hasIdled has the session woken when it will have.
func (s *session) hasIdled() bool {
	timeout := s.core.router.options.IdleTimeout
	return timeout > 0 && s.hasSlot && s.missing == 0 && s.skip == 0 && s.isPast(s.activeAt.Add(timeout)) &&
		s.isPast(s.wroteAt.Add(timeout))
}

func (s *session) end() {
	c := s.core
	c.loop.Cancel(&s.task)
	c.loop.Put(s.buffer)
	s.input, s.over = input{}, true
	s.lacks = [lineCount]bool{}
	s.unpark()
	s.freeSlot()
	s.forgetLogin()
	s.account()
	c.clients = append(c.clients, s.client)
	if s.isLeaving() {
		c.leaving--
	}
	delete(c.sessions, s)
}
