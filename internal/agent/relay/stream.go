package relay

import (
	"bytes"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	maxStreams = 16
	// streamBytes are read ahead of a router's asking.
	streamBytes = 32 << 10
	// A router that asks for lines gets an answer within streamPoll, so that it knows that the shard is there.
	streamPoll = time.Second
	// streamPatience is how long it may leave them, while memcached's one crawler waits.
	streamPatience = 5 * time.Second
)

// stream carries a listing or a watch, on a connection of its own. It leaves out the lines about leftovers.
type stream struct {
	port   *port
	client uint32
	conn   *loop.Conn
	lines  *protocol.Lines
	mode   *mode
	// ofPod marks a protocol.PodDump, of this prefix.
	ofPod  bool
	prefix []byte

	// ready are whole lines from the pool, and last is the one that ends the stream.
	ready, partial, last []byte
	ended                bool

	asked   bool
	id      uint32
	since   time.Time
	timeout loop.Task
}

func (p *port) beginStream(r *link.Request) {
	c := p.core
	if last := p.streams[r.Client]; last != nil {
		last.close()
	}
	if c.streams >= maxStreams {
		refusal := c.loop.Append(nil, []byte("SERVER_ERROR too many listings and watches\r\n"))
		p.answer(link.Reply{ID: r.ID, Data: refusal})
		return
	}
	socket, err := c.dial()
	if err != nil {
		p.answer(link.Reply{ID: r.ID, Status: link.Down})
		return
	}
	s := &stream{port: p, client: r.Client, lines: protocol.NewLines(r.Data), mode: c.mode}
	s.conn, s.timeout.Run = c.loop.Open(socket, s), s.answer
	if s.ofPod = r.Verb == link.ListPod; s.ofPod {
		s.prefix, _ = protocol.ReadPodDump(r.Data)
		s.conn.Write([]byte("lru_crawler metadump hash\r\n"))
	} else {
		s.conn.Write(r.Data)
	}
	p.streams[r.Client], c.streams = s, c.streams+1
	p.continueStream(r)
}

func (p *port) continueStream(r *link.Request) {
	s := p.streams[r.Client]
	if s == nil || s.asked {
		p.answer(link.Reply{ID: r.ID, Status: link.Lost})
		return
	}
	s.asked, s.id, s.since = true, r.ID, p.core.loop.Now
	s.answer()
}

func (s *stream) Received(data []byte) {
	pool := &s.port.core.loop.Pool
	data = append(s.partial, data...)
	for s.last == nil {
		head := protocol.ReadHead(data, false)
		if head.Size == 0 {
			break
		}
		line := data[:head.Size]
		if key, last := s.lines.Next(line); last {
			s.last = pool.Append(nil, line)
		} else if len(key) == 0 || s.shows(key) {
			s.ready = pool.Grow(s.ready, max(len(line)+protocol.MaxGrowth, streamBytes-len(s.ready)))
			s.ready = head.Append(s.ready, line, s.mode.offset)
		}
		data = data[head.Size:]
	}
	s.partial = bytes.Clone(data)
	s.answer()
}

// shows goes by the keys that the shard holds now, and for a listing also by those that it held when that began.
func (s *stream) shows(key []byte) bool {
	if s.ofPod {
		return bytes.HasPrefix(key, s.prefix)
	}
	now, h := s.port.core.mode, holdings.HashOf(key)
	if s.lines.Watch {
		return now.terms.Keeps(h)
	}
	return (now.terms.Keeps(h) || s.mode.terms.Keeps(h)) && (now.screen == nil || now.screen.Admits(key))
}

func (s *stream) Progressed() {}

func (s *stream) Ended(error) {
	s.conn.Close()
	s.ended = true
	s.answer()
}

func (s *stream) answer() {
	l := s.port.core.loop
	waited := l.Now.Sub(s.since)
	switch {
	case s.port.streams[s.client] != s:
		return
	case !s.asked && waited >= streamPatience:
		s.close()
		return
	case !s.asked:
	case len(s.ready) == 0 && s.last != nil:
		s.reply(link.Done, s.last)
		s.close()
		return
	case len(s.ready) == 0 && s.ended, !s.port.core.mode.terms.Owner && !s.ofPod:
		s.close()
		return
	case len(s.ready) > 0 || waited >= streamPoll:
		s.reply(link.Continued, s.ready)
		s.ready = nil
	}
	s.conn.Limit(max(streamBytes-len(s.ready), 0))
	if s.asked {
		l.By(&s.timeout, s.since.Add(streamPoll))
	} else {
		l.By(&s.timeout, s.since.Add(streamPatience))
	}
}

func (s *stream) reply(status link.Status, data []byte) {
	s.asked, s.since = false, s.port.core.loop.Now
	s.port.answer(link.Reply{ID: s.id, Status: status, Data: data})
}

func (s *stream) close() {
	if s.asked {
		s.reply(link.Lost, nil)
	}
	s.conn.Close()
	s.port.core.loop.Cancel(&s.timeout)
	s.port.core.streams--
	delete(s.port.streams, s.client)
}
