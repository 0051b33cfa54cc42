package relay

import (
	"time"

	"github.com/example/memcached-operator/internal/agent/client"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

func (s *session) take(size int) {
	s.input, s.delay.paced = s.input[size:], false
	s.taken++
}

func (s *session) takeValue(left *int) (part []byte) {
	part, s.input = protocol.CutValue(s.input, left)
	return part
}

// receive exchanges the batch, and waits for more input. missing is how much the next request lacks, if that is known.
func (s *session) receive(missing int) error {
	if err := s.exchange(); err != nil {
		return err
	}
	if len(s.input) == 0 {
		s.delay = delay{}
	}
	needsRoom := len(s.input) >= ownBytes || len(s.input)+missing > ownBytes
	if s.link != nil && !s.keepsLink(needsRoom) {
		s.returnLink()
	}
	if s.link == nil && needsRoom {
		s.borrowLink()
		return nil
	}

	buffer := s.own[:]
	if s.link != nil {
		buffer = s.link.input
	}
	at := client.Position{BetweenRequests: len(s.input) == 0 && s.taken > 0, InValue: missing > 0}
	kept := copy(buffer, s.input)
	n, err := s.client.Await(buffer[kept:], at)
	s.input, s.filled = buffer[:kept+n], kept+n == len(buffer)
	return err
}

// keepsLink lets a pipeline go on in the link's larger buffer, unless it is the turn of others.
func (s *session) keepsLink(needsRoom bool) bool {
	moreHasArrived := s.filled && len(s.input) > 0
	return (needsRoom || moreHasArrived) && (!s.link.served || !s.relay.pool.crowded())
}

// readValue waits for more of a value that is being passed on, which no drain interrupts.
func (s *session) readValue() error {
	n, err := s.client.Read(s.link.input, time.Time{})
	s.input, s.filled = s.link.input[:n], n == len(s.link.input)
	return err
}

func (s *session) borrowLink() {
	var waitedSince time.Time
	s.link, waitedSince = s.relay.pool.borrow(s.client, s.parser.Binary())
	if !waitedSince.IsZero() && (s.mode.moving() || s.relay.mode.Load().moving()) {
		s.delay.begin(waitedSince)
	}
	s.yieldToCopy()
}

// returnLink takes the input along, so that a session that waits keeps nobody else waiting.
func (s *session) returnLink() {
	if s.link != nil {
		s.input = append(s.own[:0], s.input...)
		s.relay.pool.giveBack(s.link)
		s.link = nil
	}
}
