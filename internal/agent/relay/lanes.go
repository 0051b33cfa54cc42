package relay

import (
	"bufio"
	"errors"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	// laneCount is memcached's default number of threads, of which each connection uses one.
	laneCount = 4
	// fullLaneBytes of requests, a few hundred keys, are worth a further lane. Smaller loads cost more for each get,
	// and one large one leaves the other cores idle, since memcached answers it only as a whole.
	fullLaneBytes = 5 << 10
	// maxLaneBytes fits a socket's buffer, so that all can be written before any reply is read.
	maxLaneBytes = 32 << 10
	laneTimeout  = time.Second

	// A session's gets go over its link at first, and for longer after a large reply, which would break a lane.
	getsBeforeLanes     = 8
	getsAfterLargeReply = 1000
)

var errLaneFailed = errors.New("an earlier get in the lane failed")

// lanes send the gets of many sessions to memcached together. Most of a request's cost is in system calls and
// wake-ups, and this shares those on memcached's side of the relay, which serves a quarter more single keys.
//
// They take only gets, because those need no barrier and can be repeated: on any surprise the rest fail too, and each
// session asks again over its link. Replies are gathered whole, so no client can hold up another.
type lanes struct {
	backend *Backend

	mu      sync.Mutex
	waiting []*get
	idle    []*lane
	// backlog is the size of the waiting requests.
	backlog int
}

// get is a request for the lanes. Its reply must fit the capacity that it is given.
type get struct {
	request, reply []byte
	done           chan error
}

// lane carries one load at a time. The next gathers meanwhile, so they grow with the traffic and add no delay without.
type lane struct {
	conn     *backendConn // nil until it is needed
	incoming *bufio.Reader
	gets     []*get
	requests []byte
}

func newLanes(backend *Backend) *lanes {
	ls := &lanes{backend: backend}
	for range laneCount {
		ls.idle = append(ls.idle, &lane{})
	}
	return ls
}

// takeLane serves a get through the lanes, if it is all that the client has sent, and says whether it did.
func (s *session) takeLane(request *protocol.Request) bool {
	ls, l := s.mode.backend.lanes, s.link
	if ls == nil || !request.PlainGet || len(l.batch) > 0 || request.Size < len(s.input) {
		return false
	}
	if s.getsOverLink > 0 {
		s.getsOverLink--
		return false
	}
	l.get.request, l.get.reply = request.Head, l.batch
	if ls.fetch(&l.get) != nil {
		s.getsOverLink = getsBeforeLanes
		return false
	}
	s.take(request.Size)
	if _, err := s.client.Write(l.get.reply); err != nil {
		s.client.HangUp()
	}
	return true
}

func (ls *lanes) fetch(g *get) error {
	// The session drives the first load itself, which spares a lone get any switch of goroutine.
	if l := ls.enqueue(g); l != nil && ls.load(l) {
		if l.carry(ls.backend); ls.load(l) {
			go ls.drive(l)
		}
	}
	return <-g.done
}

// enqueue returns an idle lane if the busy ones are not enough. The caller must then drive it.
func (ls *lanes) enqueue(g *get) (l *lane) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.waiting, ls.backlog = append(ls.waiting, g), ls.backlog+len(g.request)
	if idle := len(ls.idle); idle > 0 && ls.backlog >= (laneCount-idle)*fullLaneBytes {
		l, ls.idle = ls.idle[idle-1], ls.idle[:idle-1]
	}
	return l
}

// drive keeps a loaded lane busy until no get is waiting.
func (ls *lanes) drive(l *lane) {
	for loaded := true; loaded; loaded = ls.load(l) {
		l.carry(ls.backend)
	}
}

// load moves waiting gets to the lane, or parks it if there is none.
func (ls *lanes) load(l *lane) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l.gets, l.requests = l.gets[:0], l.requests[:0]
	for _, g := range ls.waiting {
		if len(l.requests) >= min(max(fullLaneBytes, ls.backlog/2), maxLaneBytes) {
			break
		}
		l.gets, l.requests = append(l.gets, g), append(l.requests, g.request...)
	}
	ls.waiting, ls.backlog = append(ls.waiting[:0], ls.waiting[len(l.gets):]...), ls.backlog-len(l.requests)
	if len(l.gets) == 0 {
		ls.idle = append(ls.idle, l)
	}
	return len(l.gets) > 0
}

// disconnectIdle closes the connections of the lanes that are not in use.
func (ls *lanes) disconnectIdle() {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range ls.idle {
		l.disconnect()
	}
}

func (l *lane) carry(backend *Backend) {
	err := l.send(backend)
	for _, g := range l.gets {
		if err != nil {
			g.done <- errLaneFailed
			continue
		}
		err = l.receive(g, backend.offset)
		g.done <- err
	}
	if err != nil {
		l.disconnect()
	}
}

func (l *lane) send(backend *Backend) error {
	if l.conn == nil {
		conn, err := backend.connectOnce() // the sessions have their links to fall back on
		if err != nil {
			return err
		}
		l.conn, l.incoming = conn, bufio.NewReaderSize(conn, 4*protocol.BufferSize)
	}
	_ = l.conn.SetDeadline(time.Now().Add(laneTimeout))
	_, err := l.conn.Write(l.requests)
	return err
}

// receive fails on an error reply too: with that, memcached may have dropped the replies to earlier gets.
func (l *lane) receive(g *get, offset protocol.CASOffset) error {
	for {
		reply, size, ended, err := offset.AppendValues(g.reply, buffered(l.incoming))
		g.reply = reply
		_, _ = l.incoming.Discard(size)
		if ended || err != nil {
			return err
		}
		if err := fill(l.incoming); err != nil {
			return err
		}
	}
}

func (l *lane) disconnect() {
	if l.conn != nil {
		l.conn.abort()
		l.conn = nil
	}
}
