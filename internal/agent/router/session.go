package router

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/client"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	// ownBytes hold most requests, a get of fifty short keys among them.
	ownBytes = 1 << 10
	// valuePatience is how long a client may take over a large value, while the memory for those is short.
	valuePatience = time.Second
)

var (
	errUndelivered = errors.New("a change that expects no reply has failed, or a reply has broken off")
	errSlowValue   = errors.New("the client is slow to send a value")

	largeBuffers = sync.Pool{New: func() any { return new([protocol.BufferSize]byte) }}
)

// session serves one client, on one goroutine. It exchanges its batch before it waits for input, so a batch may point
// into that.
type session struct {
	router *Router
	client *client.Conn
	parser *protocol.Parser
	index  int
	batch  *batch

	// input is what has been read and not yet taken. It lies in large if that is set, and else in own.
	input []byte
	own   [ownBytes]byte
	large *[protocol.BufferSize]byte
	// filled means that the last read left no room, so that more has probably arrived.
	filled bool
	// skip is how much of a value is yet to be dropped.
	skip   int
	served bool
	// getFailed means that the reply to a get has ended in an error.
	getFailed bool
	// closedInDelay means that the client left while a command was kept waiting, and so saw the later ones fail too.
	closedInDelay bool
}

func newSession(r *Router, conn *client.Conn) *session {
	return &session{
		router: r, client: conn, parser: protocol.NewParser(r.options.Login), index: int(r.sessions.Add(1)) % r.width,
	}
}

func (s *session) run() {
	var err error
	for err == nil {
		err = s.step()
	}
	switch {
	case errors.Is(err, errUndelivered):
		s.router.metrics.resets.WithLabelValues(resetUndelivered).Inc()
		s.client.Reset()
	case errors.Is(err, errSlowValue):
		s.router.metrics.resets.WithLabelValues(resetStalled).Inc()
		s.client.Reset()
	}
}

// step takes one request, or does one thing that it needs first. An error ends the session.
func (s *session) step() error {
	if s.skip != 0 {
		if _, s.input = protocol.CutValue(s.input, &s.skip); s.skip != 0 {
			return s.receive(0)
		}
	}
	if s.batch != nil && len(s.batch.items) >= maxItems {
		return s.exchange()
	}

	request := s.parser.Next(s.input, 0)
	switch size := request.Size + request.Value; {
	case request.Kind == protocol.Incomplete:
		return s.receive(0)
	case request.Kind == protocol.Last:
		s.answer(request, request.Reply, 0)
		return errors.Join(s.exchange(), io.EOF)
	case request.Kind == protocol.Disputed && !s.router.swallows.Load():
		s.answer(request, request.Reply, 0)
	case request.Kind == protocol.Answered, request.Kind == protocol.Disputed:
		s.answer(request, request.Reply, request.Value)
	case s.client.HungUp():
		return s.salvage(request)
	case s.closedInDelay && request.Kind == protocol.Change && !request.Quiet:
		err := s.exchange()
		s.client.HangUp()
		return err
	case size > len(s.input) && size <= protocol.BufferSize:
		return s.receive(size - len(s.input))
	default:
		return s.route(request)
	}
	return nil
}

func (s *session) route(request *protocol.Request) error {
	route := s.parser.Route()
	if route.Scope == protocol.NoShard {
		s.answer(request, route.Reply, 0)
		return nil
	}
	s.take(request.Size)
	it := item{change: request.Kind != protocol.Read, quiet: request.Quiet, head: request.Head}
	switch route.Scope {
	case protocol.ManyKeys:
		it.kind, it.head = getKey, route.Command
		if request.Value == protocol.RestOfLine {
			s.input = route.Key
			return s.longGet(it)
		}
		return s.get(it, bytes.Clone(route.Key)) // which may lie in the parser's own buffer
	case protocol.AnyShard, protocol.EveryShard:
		return s.broadcast(it, route.Scope == protocol.EveryShard)
	}
	if route.Echo != nil {
		it.head, it.echo = route.Command, route.Echo
	}
	if it.hash = holdings.HashOf(route.Key); request.Value > len(s.input) {
		return s.largeValue(it, request.Value)
	}
	it.head = s.open().keep(it.head)
	it.value, s.input = s.input[:request.Value], s.input[request.Value:]
	s.add(it)
	return nil
}

// salvage drops a request that came after the hang-up, but for any invalidation in it.
func (s *session) salvage(request *protocol.Request) error {
	s.take(request.Size)
	s.skip = request.Value
	invalidation := s.parser.Invalidation()
	if invalidation == nil {
		return nil
	}
	it := item{change: true, quiet: true, head: invalidation.Head}
	if invalidation.Kind == protocol.Flush {
		return s.broadcast(it, true)
	}
	it.hash = holdings.HashOf(s.parser.Route().Key)
	s.add(it)
	return nil
}

// answer replies in the shards' place, and drops a value.
func (s *session) answer(request *protocol.Request, reply []byte, value int) {
	s.add(item{kind: ownReply, head: reply})
	s.take(request.Size)
	s.skip = value
}

func (s *session) take(size int) { s.input, s.served = s.input[size:], true }

func (s *session) open() *batch {
	if s.batch == nil {
		s.batch = s.router.batches.Get().(*batch)
		s.batch.client, s.batch.spare.client = s.client, s.client
	}
	return s.batch
}

func (s *session) add(it item) {
	b := s.open()
	b.items = append(b.items, it)
}

var endOfValues, keyTooLong = []byte(protocol.EndOfValues), []byte(protocol.KeyTooLong)

// get refuses a key that is too long itself, since memcached would then drop the replies to other clients.
func (s *session) get(it item, keys []byte) error {
	if !protocol.FitsKeys(keys) {
		s.add(item{kind: ownReply, head: keyTooLong})
		return nil
	}
	it.head = s.open().keep(it.head)
	if err := s.addKeys(it, keys); err != nil {
		return err
	}
	s.add(item{kind: getEnd, head: endOfValues})
	return nil
}

// addKeys keeps each line that a shard gets well within its buffer.
func (s *session) addKeys(it item, keys []byte) error {
	size := 0
	for it.value, keys = protocol.CutKey(keys); len(it.value) > 0; it.value, keys = protocol.CutKey(keys) {
		if size += len(it.value); len(s.open().items) >= maxItems || size > protocol.BufferSize/2 {
			size = len(it.value)
			it.head = append([]byte(nil), it.head...) // to outlast the batch
			if err := s.exchange(); err != nil {
				return err
			}
		}
		it.hash = holdings.HashOf(it.value)
		s.add(it)
	}
	return nil
}

// longGet serves one whose line is longer than the buffer, as its keys arrive.
func (s *session) longGet(it item) error {
	it.head = append([]byte(nil), it.head...)
	for {
		keys, rest, ended := protocol.CutKeys(s.input)
		if s.input = rest; !protocol.FitsKeys(keys) {
			if s.add(item{kind: getEnd, head: keyTooLong}); !ended {
				s.skip = protocol.RestOfLine
			}
			return nil
		}
		if err := s.addKeys(it, keys); err != nil {
			return err
		}
		if ended {
			s.add(item{kind: getEnd, head: endOfValues})
			return nil
		}
		if err := s.receive(1); err != nil {
			return err
		}
	}
}

// largeValue reads a value whole before it is sent, so that a slow client holds up no link, and it can be resent.
func (s *session) largeValue(it item, size int) error {
	if err := s.exchange(); err != nil {
		return err
	}
	// A shard must refuse a value that is too large, since that removes the old one. It need not see all of it.
	left := size
	if limit := s.router.options.MaxItemBytes + len(lineBreak); size > limit {
		it.head, it.standIn, size = s.parser.Resized(limit), true, limit
	}
	it.head = append([]byte(nil), it.head...)
	_ = s.router.values.Acquire(context.Background(), int64(size))
	defer s.router.values.Release(int64(size))

	if it.value = make([]byte, size); it.standIn {
		s.skip = left
	} else if err := s.readValue(it.value); err != nil {
		return err
	}
	s.add(it)
	return s.exchange()
}

func (s *session) readValue(value []byte) error {
	read := copy(value, s.input)
	s.input = nil
	for deadline := time.Now().Add(valuePatience); read < len(value); {
		n, err := s.client.Read(value[read:], deadline)
		switch read += n; {
		case errors.Is(err, os.ErrDeadlineExceeded) && !s.router.values.TryAcquire(0): // others are waiting
			return errSlowValue
		case errors.Is(err, os.ErrDeadlineExceeded):
			deadline = time.Now().Add(valuePatience)
		case err != nil:
			return err
		}
	}
	return nil
}

// receive exchanges the batch, and waits for more input. missing is how much the next request lacks, if that is known.
func (s *session) receive(missing int) error {
	if err := s.exchange(); err != nil {
		return err
	}
	buffer := s.own[:]
	if len(s.input)+max(missing, 1) > ownBytes || s.filled && (len(s.input) > 0 || s.skip != 0) {
		if s.large == nil {
			s.large = largeBuffers.Get().(*[protocol.BufferSize]byte)
		}
		buffer = s.large[:]
	}
	kept := copy(buffer, s.input)
	if s.large != nil && len(buffer) == ownBytes {
		largeBuffers.Put(s.large)
		s.large = nil
	}
	n, err := s.client.Await(buffer[kept:],
		client.Position{BetweenRequests: kept == 0 && missing == 0 && s.served, InValue: missing > 0})
	s.input, s.filled = buffer[:kept+n], kept+n == len(buffer)
	return err
}
