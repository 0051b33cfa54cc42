package router

import (
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
)

// A change whose client has seen it fail must not be carried out any more: the client may have written again elsewhere.
// But a client that closes may only have half-closed, and await its replies.

const (
	// longDelay may be a client's timeout.
	longDelay = 10 * time.Millisecond
	// longStall is how long a request may lie in a socket, with the close right behind it, and still be wanted. TLS's own
	// goodbye, or a quit, hides how long the client had waited before that.
	longStall = time.Second
	// A request can also wait in its client's own socket, and the close then arrives with its last bytes. That may be so
	// if it has taken longUpload to arrive, or comes after longSilence, as when the network was cut.
	longUpload, longSilence = link.Promptly / 2, 2 * link.Promptly
)

// timeOnLink is how long the call may take to reach its relay. One that is very large, or is late again and again on a
// way that is always slow, could otherwise never be in time.
func (c *call) timeOnLink() time.Duration {
	const promptBytes, plainTries, mostDoublings = 4 << 20, 2, 5
	plain := (link.Promptly - loop.Stale) * time.Duration(1+len(c.request.Data)/promptBytes)
	return plain << min(max(c.job.timesLate-plainTries, 0), mostDoublings)
}

// hasGivenUp is asked just before a job is sent.
func (s *session) hasGivenUp(j *job) bool {
	if !j.flags.Has(link.Change) || j.quiet {
		return false
	}
	if !s.conn.PeerClosed() && (j.mayBeOld || s.now().Sub(s.core.loop.Polled) > loop.Stale) {
		s.conn.Peer()
	}
	s.judgeClose()
	return s.hasSeenFailure() || j.mayBeOld && s.conn.PeerClosed()
}

func (s *session) hasSeenFailure() bool {
	return s.broken || s.timedOut || s.delayed && s.conn.PeerClosed()
}

// giveUp is for the first job, once its client has. One that only may be old may as well be from a client that has sent
// it and left, and so counts as quiet: neither an old value nor an abandoned one stays. But that delete could cost a
// later write, or free a lock, which a cache with backups must not do.
func (s *session) giveUp(j *job) {
	j.quiet = !s.hasSeenFailure() && !s.core.isBacked
	s.hangUp()
}

// noteSilence comes before the input that ends it.
func (s *session) noteSilence() {
	if len(s.jobs)+len(s.unread) > 0 {
		return
	}
	s.sentSince = time.Time{}
	if s.now().Sub(s.activeAt) >= longSilence {
		s.sentSince = s.activeAt
	}
}

// judgeClose looks once, as soon as the close is seen, at how long the client had been left with no answer. The router
// may have been stopped meanwhile, and so only the kernel knows.
func (s *session) judgeClose() {
	if s.closeJudged || !s.conn.PeerClosed() {
		return
	}
	s.closeJudged = true
	if peer := s.conn.Peer(); s.now().Sub(s.repliedAt) >= peer.SinceData {
		s.timedOut = peer.SinceData-peer.SinceAny >= 2*longDelay || peer.SinceData >= longStall // its clock is coarse
		// What has lain unread for so long is as good as sent behind a hang-up.
		if peer.SinceData >= longStall && s.now().Sub(s.heardAt) < longDelay && len(s.jobs)+len(s.unread) > 0 {
			s.hangUp()
		}
	}
}

// withdraws reports whether a call that has waited for its turn on a link is not to be sent after all.
func (s *session) withdraws(c *call) bool {
	s.delayed = s.delayed || s.now().Sub(c.queuedAt) >= longDelay
	return s.refused || s.hasGivenUp(c.job) || s.broken && !c.job.flags.Has(link.Change)
}

// withdrawUnwanted does not wait for a link to come to them, since its shard may be frozen.
func (s *session) withdrawUnwanted() {
	if s.waitingCalls == 0 || !s.conn.PeerClosed() {
		return
	}
	for _, j := range s.jobs {
		for _, c := range j.calls {
			if c.place != nil && s.isPast(c.queuedAt.Add(longDelay)) && s.withdraws(c) {
				c.link.withdraw(c)
			}
		}
	}
}
