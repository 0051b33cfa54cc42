package relay

import (
	"time"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	// longDelay may be a client's timeout. A client that closes sooner may only have half-closed, and await its replies.
	longDelay = 10 * time.Millisecond

	// Each step of a copy waits its turn among the sessions, so hundreds of busy ones would starve it. From busyLinks
	// on, they leave it copyShare of each copyCycle.
	busyLinks = 64
	copyCycle = 100 * time.Millisecond
	copyShare = copyCycle / 3
)

// delay is what a move has done to a session's input.
type delay struct {
	since time.Time
	// paced means that the next request has waited for as long as the pace asks.
	paced bool
}

func (d *delay) begin(at time.Time) {
	if d.since.IsZero() {
		d.since = at
	}
}

func (d *delay) isLong() bool { return !d.since.IsZero() && time.Since(d.since) >= longDelay }

// await exchanges the batch, and waits until the mode is over or the time is up.
func (s *session) await(timeUp <-chan time.Time) error {
	if err := s.exchange(); err != nil {
		return err
	}
	s.returnLink()
	s.delay.begin(time.Now())
	select {
	case <-s.mode.over:
	case <-timeUp:
		s.delay.paced = true
	}
	return nil
}

// slowDown makes a writer wait for the copy.
func (s *session) slowDown() error {
	if s.delay.paced { // so there is no room to note its key
		return s.await(nil)
	}
	return s.await(time.After(s.mode.changes.pace.Wait))
}

// yieldToCopy comes after the wait for a link, which may have begun long before.
func (s *session) yieldToCopy() {
	if s.relay.pool.inUse() < busyLinks || s.relay.mode.Load().changes == nil {
		return
	}
	now := time.Now()
	s.delay.begin(now)
	time.Sleep(copyShare - time.Duration(now.UnixNano())%copyCycle)
}

// clientGaveUp reports whether the client closed its connection while a move kept it waiting for the reply to a change.
// It has then seen that fail, so it must not be carried out any more.
func (s *session) clientGaveUp(request *protocol.Request) bool {
	if request.Quiet {
		return false
	}
	if backend := s.mode.backend; backend.isSuccessor() && !s.link.leadsTo(backend) {
		s.delay.begin(time.Now())
		_ = s.link.connect(backend) // which may take long; sending reports a failure
	}
	return s.delay.isLong() && s.client.HasClosed()
}
