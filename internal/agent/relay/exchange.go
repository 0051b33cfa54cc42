package relay

import (
	"errors"
	"io"
	"time"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// joinsBatch reports whether a request can be sent along with others. memcached closes a connection on a long line
// that does not arrive at once, so a batch is no larger than its buffer.
func (s *session) joinsBatch(request *protocol.Request) bool {
	return !goesAlone(request) && len(s.link.batch)+len(request.Head)+request.Value <= protocol.BufferSize
}

func goesAlone(request *protocol.Request) bool {
	return request.Kind == protocol.Unknown || request.Kind == protocol.Watch || request.Kind == protocol.Dump ||
		request.Value == protocol.RestOfLine || request.Size+request.Value > protocol.BufferSize
}

// forward takes a request into the batch, or exchanges it alone.
func (s *session) forward(request *protocol.Request) error {
	if s.link.served = true; s.takeLane(request) {
		return nil
	}
	l := s.link
	l.batch = append(l.batch, request.Head...)
	s.take(request.Size)
	switch value := request.Value; {
	case request.Kind == protocol.Noop:
		l.noops++
	case request.Kind == protocol.Unknown:
		return s.conclude(s.exchangeUnknown(request.Quiet))
	case request.Kind == protocol.Watch, request.Kind == protocol.Dump:
		return s.conclude(s.exchangeStream(request.Kind))
	case goesAlone(request):
		return s.conclude(s.exchangeLarge(value))
	default:
		l.batch = append(l.batch, s.takeValue(&value)...)
	}
	return nil
}

// exchange sends the batch, if there is one, and passes on its replies.
func (s *session) exchange() error {
	l := s.link
	if l == nil || len(l.batch) == 0 {
		return nil
	}
	l.batch = append(l.batch, protocol.NoopRequest(l.binary)...)
	err := l.send(s.mode.backend)
	if err == nil {
		err = l.carryReplies()
	}
	return s.conclude(err)
}

// conclude ends a batch. After a failure replies are missing, so the client must get no later ones.
func (s *session) conclude(err error) error {
	l := s.link
	defer l.finishBatch()
	if l.carried >= protocol.BufferSize {
		s.getsOverLink = getsAfterLargeReply
	}
	switch {
	case err == nil, errors.Is(err, errNoBackend), errors.Is(err, errInputEnded):
		return err
	case errors.Is(err, errClientGone):
		l.outgoing.Reset(s.client)
	default:
		if l.changingIn.Load() != 0 {
			s.mode.changes.raise(ErrBackendLost)
		}
		l.conn.Load().distrustOthers()
		l.disconnect()
	}
	s.client.HangUp()
	return nil
}

// exchangeLarge passes a value on as it arrives.
func (s *session) exchangeLarge(value int) error {
	l := s.link
	err := l.send(s.mode.backend)
	for err == nil && value != 0 {
		if len(s.input) > 0 {
			_, err = l.conn.Load().Write(s.takeValue(&value))
		} else if s.readValue() != nil {
			l.abandonValue()
			return errInputEnded
		}
	}
	if s.skip = value; err == nil {
		_, err = l.conn.Load().Write(protocol.NoopRequest(l.binary))
	}
	if err != nil {
		return err
	}
	return l.carryReplies()
}

// exchangeUnknown learns from the reply whether memcached knows the command. If so it may want a value too, and take
// the no-op for that, so nothing more is sent on the connection.
func (s *session) exchangeUnknown(quiet bool) error {
	l := s.link
	l.batch = append(l.batch, protocol.NoopRequest(l.binary)...)
	if err := l.send(s.mode.backend); err != nil {
		return err
	}
	_ = l.conn.Load().CloseWrite()
	if !protocol.IsError(l.firstReply()) {
		s.mode.changes.raise(ErrUnknownCommand)
	}
	if quiet {
		l.outgoing.Reset(io.Discard)
		defer l.outgoing.Reset(s.client)
	}
	err := l.carryReplies()
	if err == nil || errors.Is(err, errClientGone) {
		l.disconnect()
	}
	return err
}

// exchangeStream carries a dump to its end, or a watch until the client leaves or the relay drains.
func (s *session) exchangeStream(kind protocol.Kind) error {
	l := s.link
	if err := l.send(s.mode.backend); err != nil {
		return err
	}
	if kind == protocol.Dump || string(l.firstReply()) != "OK\r" {
		l.replies.ExpectDump()
		err := l.carryReplies()
		if err == nil || errors.Is(err, errClientGone) {
			l.disconnect() // memcached's crawler may not be done with it
		}
		return err
	}

	_ = s.client.Net.SetReadDeadline(time.Time{})
	go func(conn *backendConn) {
		_, _ = io.Copy(io.Discard, s.client.Net)
		conn.abort()
	}(l.conn.Load())
	_ = l.carryReplies()
	l.disconnect()
	return errInputEnded
}
