package router

import (
	"bytes"
	"cmp"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	// A session parses no further ahead than so many jobs, or bytes of them.
	maxJobs, maxKeptBytes = 256, 16 << 10
	// readAheadAfter is how long a client may read nothing, before it is taken to be busy writing.
	readAheadAfter = 10 * time.Millisecond
)

// input is what a session has received and not yet parsed.
type input struct {
	// unread lies in buffer, which is from the pool, or else in what Received was given.
	unread, buffer []byte
	// missing is how much the next request lacks, if that is known, or RestOfLine. So much of a long line has no end.
	missing, scanned int
	// sentSince, unless zero, is how early the client may have sent its next change.
	sentSince time.Time
	// skip is how much of a value or a line is yet to be dropped.
	skip int
	// granted is memory that has been set aside for a whole request.
	granted int
	// mayParse means that parse has stopped for want of room, and awaitsInput for want of input that is being read.
	mayParse, awaitsInput bool
	// quits means that the last request has been parsed.
	quits bool
}

func (s *session) Received(data []byte) {
	s.noteSilence()
	s.heardAt, s.activeAt = s.now(), s.now()
	s.core.loop.Soon(&s.task)
	if len(s.unread) == 0 {
		s.moveInput(0)
		s.unread = data
		s.parse()
		s.moveInput(len(s.unread))
		return
	}
	if len(data) > cap(s.unread)-len(s.unread) {
		s.moveInput(len(s.unread) + len(data))
	}
	s.unread = append(s.unread, data...)
}

// moveInput puts it into a buffer of this size.
func (s *session) moveInput(size int) {
	last := s.buffer
	s.buffer = nil
	if size > 0 {
		s.buffer = append(s.core.loop.Get(size), s.unread...)
	}
	s.unread = s.buffer
	s.core.loop.Put(last)
}

func (s *session) maxRequestBytes() int {
	return contract.MaxRequestBytes(s.core.router.options.MaxItemBytes)
}

func (s *session) inLargeValue() bool {
	return s.missing > 0 && len(s.unread)+s.missing > protocol.BufferSize
}

func (s *session) isInputFull() bool {
	return len(s.unread) == cap(s.unread) && cap(s.buffer) >= s.maxRequestBytes()
}

// makeRoom returns how much to read. Beyond its own small buffer, a session takes memory only as the bytes come: for a
// request that is larger, or for a client that writes all its requests before it reads a reply.
func (s *session) makeRoom() (limit int) {
	if len(s.unread) < protocol.BufferSize && !s.inLargeValue() {
		s.granted = 0
		if len(s.unread) == 0 || cap(s.buffer) > 2*protocol.BufferSize {
			s.moveInput(len(s.unread))
		}
	}
	switch room := cap(s.unread) - len(s.unread); {
	case s.ended || s.stopsReading():
	case len(s.unread) < protocol.BufferSize:
		limit = max(room, protocol.BufferSize)
	case room > 0:
		limit = room
	case len(s.unread) <= cap(s.buffer)/2:
		s.unread = append(s.buffer[:0], s.unread...)
		limit = cap(s.unread) - len(s.unread)
	case !s.mayParse, s.conn.Full() && s.isPast(s.wroteAt.Add(readAheadAfter)):
		limit = s.growInput()
	}
	if awaits := limit > 0 && !s.mayParse; awaits != s.awaitsInput {
		s.awaitsInput, s.heardAt = awaits, s.now() // the time in which nothing was read is not the client's
	}
	s.account()
	return limit
}

// growInput takes a step at a time from one half of the budget. The other goes only to sessions that it lets finish,
// or many could each hold a part of a request, and wait for ever.
func (s *session) growInput() (room int) {
	whole := s.maxRequestBytes()
	if s.missing > 0 && !s.mayParse {
		whole = len(s.unread) + s.missing
	}
	size := min(4*len(s.unread), whole)
	switch {
	case size <= len(s.unread):
		return 0
	case s.requests.raise(s.kept+size, half):
	case s.requests.raise(s.kept+whole, all):
		s.granted = s.kept + whole
	default:
		s.lacks[forRequests] = true
		return 0
	}
	s.moveInput(size)
	return cap(s.unread) - len(s.unread)
}

// parse makes jobs of the whole requests that have arrived.
func (s *session) parse() {
	s.parser.Dialect = s.core.dialect
	for s.mayParse = false; len(s.unread) > 0; {
		switch {
		case s.quits:
			s.unread = nil
		case s.skip != 0:
			_, s.unread = protocol.CutValue(s.unread, &s.skip)
		case len(s.jobs) >= maxJobs || s.kept >= maxKeptBytes || s.isBehind():
			s.mayParse = true
			return
		case !s.parseRequest():
			return
		}
	}
}

// parseRequest fails if the request is not whole.
func (s *session) parseRequest() bool {
	request := s.parser.Next(s.unread, 0)
	switch s.missing = 0; request.Kind {
	case protocol.Incomplete:
		return false
	case protocol.Answered, protocol.Last:
		s.quits = request.Kind == protocol.Last
		s.addReply(request.Reply, request.Size, request.Value)
		return true
	}
	switch route := s.parser.Route(); route.Scope {
	case protocol.NoShard:
		s.addReply(route.Reply, request.Size, request.Value)
	case protocol.OneKey:
		return s.addSingle(request, route)
	case protocol.ManyKeys:
		return s.addGet(request, route)
	default:
		j := s.addJob(tourJob, request, 0)
		j.request = s.keep(j, request.Head)
		j.tour = &tour{scope: route.Scope}
		if route.Scope == protocol.AnyShard || route.Scope == protocol.EveryShard {
			j.command = otherCommand
		}
	}
	return true
}

// addReply answers in the shards' place, and drops a value.
func (s *session) addReply(reply []byte, size, value int) {
	j := s.addJob(replyJob, &protocol.Request{Size: size}, value)
	j.request = reply
}

// addSingle takes a value whole before it is sent, so that a slow client holds up no link, and it can be sent again.
func (s *session) addSingle(request *protocol.Request, route protocol.Route) bool {
	head, value, skip := request.Head, request.Value, 0
	tooLarge := value > s.core.router.options.MaxItemBytes+len(lineBreak)
	if tooLarge || s.hungUp() {
		value, skip = 0, value
	}
	size := request.Size + value
	if size > len(s.unread) {
		s.missing, s.sentSince = size-len(s.unread), cmp.Or(s.sentSince, s.conn.ArrivedAt())
		return false
	}
	if route.Echo != nil {
		head = route.Command
	}
	whole := s.unread[:size]
	j := s.addJob(singleJob, request, skip)
	j.command, j.echo, s.unread = getCommand, route.Echo, s.unread[value:]
	if j.writes {
		j.command = changeCommand
	}
	if j.flags.Has(link.Change) {
		j.mayBeOld, s.sentSince = !s.sentSince.IsZero() && s.now().Sub(s.sentSince) >= longUpload, time.Time{}
	}
	if tooLarge {
		j.flags |= link.TooLarge
	}
	j.key = append(j.key[:0], route.Key[:min(len(route.Key), maxKeyBytes)]...)
	if bytes.Equal(head, whole[:request.Size]) {
		j.request = s.keep(j, whole)
	} else {
		j.request = s.keep(j, head, whole[request.Size:])
	}
	return true
}

// addGet refuses a key that is too long itself, since memcached would then drop the replies to other clients.
func (s *session) addGet(request *protocol.Request, route protocol.Route) bool {
	keys := route.Key
	if request.Value == protocol.RestOfLine {
		end := bytes.IndexByte(s.unread[s.scanned:], '\n')
		if end < 0 && len(s.unread) < s.maxRequestBytes() {
			s.missing, s.scanned = protocol.RestOfLine, len(s.unread)
			return false
		}
		request.Size, s.scanned = s.scanned+end+1, 0
		if end < 0 {
			s.addReply([]byte(protocol.LineTooLong), len(s.unread), protocol.RestOfLine)
			return true
		}
		keys = protocol.LongKeys(route.Command, s.unread[:request.Size])
	}
	if !protocol.FitsKeys(keys) {
		s.addReply([]byte(protocol.KeyTooLong), request.Size, 0)
		return true
	}
	j := s.addJob(getJob, request, 0)
	j.command, j.key = getCommand, append(j.key[:0], route.Command...)
	if _, rest := protocol.CutKey(keys); len(rest) > 1 {
		j.command = multigetCommand
	}
	if request.Value == protocol.RestOfLine {
		j.request = s.keep(j, keys)
	} else {
		j.request = s.keep(j, keys, nil) // a second part forces a copy: the keys may lie in the parser's buffer
	}
	return true
}

// keep gives a job its bytes. One part alone is from the input, and brings its buffer along if it fills most of that.
func (s *session) keep(j *job, parts ...[]byte) []byte {
	kept := parts[0]
	if len(parts) == 1 && len(kept) > protocol.BufferSize && 2*len(kept) > cap(s.buffer) && s.buffer != nil {
		j.buffer, s.buffer, s.granted = s.buffer, nil, 0
		s.moveInput(len(s.unread))
	} else {
		size := 0
		for _, part := range parts {
			size += len(part)
		}
		j.buffer = s.core.loop.Get(size)
		for _, part := range parts {
			j.buffer = append(j.buffer, part...)
		}
		kept = j.buffer
	}
	s.kept += cap(j.buffer)
	return kept
}
