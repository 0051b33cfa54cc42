package relay

import (
	"errors"
	"io"
	"net"

	"github.com/example/memcached-operator/internal/agent/client"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// ownBytes hold most requests, a get of fifty short keys among them.
const ownBytes = 1 << 10

// session serves one client, on one goroutine. It gathers the requests that have arrived into a batch, and exchanges
// that for its replies before it waits for anything.
type session struct {
	relay  *Relay
	client *client.Conn
	parser *protocol.Parser
	// mode is the one in which the batch was gathered.
	mode *mode
	// link is nil while the session is idle.
	link *link

	// input is what has been read and not yet taken. It lies in own or the link, or else, for a wait, in a copy.
	input []byte
	own   [ownBytes]byte
	// filled means that the last read left no room, so that more has probably arrived.
	filled bool
	// skip is how much of a value is yet to be dropped.
	skip int

	// taken counts the requests.
	taken uint64
	delay delay
	// getsOverLink is how many of the next gets stay out of the lanes.
	getsOverLink int
	// terms are set for a router's link.
	terms Terms
}

func newSession(r *Relay, conn *client.Conn, login Login) *session {
	return &session{relay: r, client: conn, parser: protocol.NewParser(login), getsOverLink: getsBeforeLanes}
}

func (s *session) run() {
	var err error
	for err == nil {
		err = s.step()
	}
	if errors.Is(err, errNoBackend) {
		s.client.Reset()
	}
	if s.link != nil {
		s.relay.pool.giveBack(s.link)
	}
}

// step takes one request, or does one thing that it needs first. An error ends the session.
func (s *session) step() error {
	if current := s.relay.mode.Load(); current != s.mode {
		err := s.exchange()
		s.mode = current
		return err
	}
	if s.mode.closed {
		return net.ErrClosed
	}
	// Only a router can tell which of its clients have given up on a command that was kept waiting.
	if s.terms != 0 && (s.termsHaveEnded() || s.delay.isLong()) {
		return s.sayGoodbye()
	}
	if s.skip != 0 {
		if s.takeValue(&s.skip); s.skip != 0 {
			return s.receive(0)
		}
	}

	request := s.parser.Next(s.input, s.mode.casOffset())
	switch size := request.Size + request.Value; {
	case request.Kind == protocol.Incomplete:
		return s.receive(0)
	case request.Kind == protocol.Answered:
		return s.answer(request, request.Value)
	case request.Kind == protocol.Last:
		return errors.Join(s.answer(request, 0), io.EOF)
	case s.client.HungUp() && request.Kind != protocol.Disputed:
		return s.salvage(request)
	case size > len(s.input) && size <= protocol.BufferSize && request.Kind != protocol.Disputed:
		// What fits the buffer is passed on whole, so that a slow client holds up no barrier.
		return s.receive(size - len(s.input))
	}
	_, err := s.pass(request)
	return err
}

// salvage drops a request that came after the hang-up, but for any invalidation in it. Its client has seen it fail,
// or will, and may have tried again elsewhere.
func (s *session) salvage(request *protocol.Request) (err error) {
	taken := true
	if invalidation := s.parser.Invalidation(); invalidation != nil {
		taken, err = s.pass(invalidation)
	} else {
		s.take(request.Size)
	}
	if taken {
		s.skip = request.Value
	}
	return err
}

// pass takes a request for the backend, unless it first has to wait, after which the request must be parsed again.
func (s *session) pass(request *protocol.Request) (taken bool, err error) {
	switch {
	case s.mode.held:
		return false, s.await(nil)
	case s.mode.backend == nil:
		return false, errNoBackend
	case request.Kind == protocol.Disputed:
		return true, s.refuse(request)
	case s.link == nil:
		s.borrowLink()
	case len(s.link.batch) > 0 && !s.joinsBatch(request):
		return false, s.exchange()
	}

	if needsBarrier(request) {
		switch {
		case s.clientGaveUp(request):
			err := s.exchange()
			s.client.HangUp()
			return false, err
		case !s.mode.changes.admits(request, s.delay.paced):
			return false, s.slowDown()
		case !s.markBatch():
			return false, nil
		}
		s.mode.changes.record(request)
	}
	if !request.PlainSet {
		s.relay.usage.Record(request)
	}
	return true, s.forward(request)
}

// needsBarrier reports whether a barrier has to wait for a request. A get that is streamed counts, since its last keys
// could otherwise be sent after a move and be looked up in the old copy.
func needsBarrier(request *protocol.Request) bool {
	switch request.Kind {
	case protocol.Change, protocol.Flush, protocol.Unknown:
		return true
	}
	return request.Value == protocol.RestOfLine
}

// markBatch has barriers wait for the batch. It fails if the mode is over: either a barrier sees the mark, or this
// sees the barrier's mode.
func (s *session) markBatch() bool {
	before := s.link.changingIn.Swap(s.mode.number)
	if s.relay.mode.Load() != s.mode {
		s.link.changingIn.Store(before)
		return false
	}
	return true
}

// answer replies in the backend's place, after the backend's replies to earlier requests, and drops a value.
func (s *session) answer(request *protocol.Request, value int) error {
	if err := s.exchange(); err != nil {
		return err
	}
	if _, err := s.client.Write(request.Reply); err != nil {
		s.client.HangUp()
	}
	s.take(request.Size)
	s.skip = value
	return nil
}

func (s *session) refuse(request *protocol.Request) error {
	swallows, err := s.mode.backend.swallowsDisputed()
	switch {
	case err != nil:
		return errors.Join(err, s.exchange())
	case swallows:
		return s.answer(request, request.Value)
	}
	return s.answer(request, 0)
}
