package relay

import (
	"bufio"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/protocol"
)

const (
	// lanes is memcached's default number of threads, of which each connection uses one.
	lanes = 4
	// fullBatchBytes of requests, a few hundred keys, are worth a further lane. Smaller batches cost more for each get,
	// and one large one leaves the other cores idle, since memcached answers it only as a whole.
	fullBatchBytes = 5 << 10
	// maxBatchBytes fits a socket's buffer, so that a batch can be written before any reply is read.
	maxBatchBytes = 32 << 10
	batchTimeout  = time.Second

	// A session's gets go over its own link at first, and for longer after a large reply, which would break a batch.
	getsBeforeBatching  = 8
	getsAfterLargeReply = 1000
)

var errBatchFailed = errors.New("the batch failed")

// batcher sends the gets of many sessions to memcached together. Most of a request's cost is in system calls and
// wake-ups, and a batch shares those on memcached's side of the relay.
//
// It takes only gets, because they need no barrier and can be repeated: on any surprise the rest of the batch fails,
// and each session asks again over its own link. Replies are gathered whole, so no client can hold up another.
type batcher struct {
	backend *Backend

	mu      sync.Mutex
	waiting []*get
	idle    []*lane
	// backlog is the size of the waiting requests.
	backlog int
}

// get is a request in a batch.
type get struct {
	request, reply []byte
	done           chan error
}

var gets = sync.Pool{New: func() any {
	return &get{reply: make([]byte, 0, protocol.BufferSize), done: make(chan error, 1)}
}}

// lane carries one batch at a time. The next gathers meanwhile, so batches grow with the load and add no delay without.
type lane struct {
	conn     halfCloser // nil until it is needed
	in       *bufio.Reader
	out      io.Writer
	batch    []*get
	requests []byte
}

func newBatcher(backend *Backend) *batcher {
	b := &batcher{backend: backend}
	for range lanes {
		b.idle = append(b.idle, &lane{})
	}
	return b
}

// fetch sends a get and writes its reply to the client. After an error nothing has been written.
func (b *batcher) fetch(request []byte, c *client) error {
	g := gets.Get().(*get)
	defer gets.Put(g)
	g.request, g.reply = request, g.reply[:0]

	// The session drives the first batch itself, which spares a lone get any switch of goroutine.
	if l := b.enqueue(g); l != nil && b.load(l) {
		if l.carry(b.backend); b.load(l) {
			go b.drive(l)
		}
	}
	err := <-g.done
	if err == nil {
		c.turn.Lock()
		defer c.turn.Unlock()
		_, _ = c.Write(g.reply)
	}
	return err
}

// enqueue returns an idle lane if the busy ones are not enough. The caller must then drive it.
func (b *batcher) enqueue(g *get) (l *lane) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting, b.backlog = append(b.waiting, g), b.backlog+len(g.request)
	if idle := len(b.idle); idle > 0 && b.backlog >= (lanes-idle)*fullBatchBytes {
		l, b.idle = b.idle[idle-1], b.idle[:idle-1]
	}
	return l
}

// drive keeps a loaded lane busy until no get is waiting.
func (b *batcher) drive(l *lane) {
	for loaded := true; loaded; loaded = b.load(l) {
		l.carry(b.backend)
	}
}

// load moves waiting gets to the lane, or parks it if there is none.
func (b *batcher) load(l *lane) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	l.batch, l.requests = l.batch[:0], l.requests[:0]
	for _, g := range b.waiting {
		if len(l.requests) >= min(max(fullBatchBytes, b.backlog/2), maxBatchBytes) {
			break
		}
		l.batch, l.requests = append(l.batch, g), append(l.requests, g.request...)
	}
	b.waiting, b.backlog = append(b.waiting[:0], b.waiting[len(l.batch):]...), b.backlog-len(l.requests)
	if len(l.batch) == 0 {
		b.idle = append(b.idle, l)
	}
	return len(l.batch) > 0
}

// rest closes the connections of idle lanes.
func (b *batcher) rest() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, l := range b.idle {
		l.close()
	}
}

func (l *lane) carry(backend *Backend) {
	err := l.send(backend)
	for _, g := range l.batch {
		if err != nil {
			g.done <- errBatchFailed
			continue
		}
		err = l.receive(g, backend.offset)
		g.done <- err
	}
	if err != nil {
		l.close()
	}
}

func (l *lane) send(backend *Backend) error {
	if l.conn == nil {
		conn, err := backend.connectOnce() // the sessions have links of their own to fall back on
		if err != nil {
			return err
		}
		socket := quickest(conn)
		l.conn, l.in, l.out = conn, bufio.NewReaderSize(socket, 4*protocol.BufferSize), socket
	}
	_ = l.conn.SetDeadline(time.Now().Add(batchTimeout))
	_, err := l.out.Write(l.requests)
	return err
}

// receive fails on an error reply too: with that, memcached may have dropped the replies to earlier gets.
func (l *lane) receive(g *get, offset protocol.CASOffset) error {
	for {
		reply, size, ended, err := offset.AppendValues(g.reply, buffered(l.in))
		g.reply = reply
		_, _ = l.in.Discard(size)
		if ended || err != nil {
			return err
		}
		if err := fill(l.in); err != nil {
			return err
		}
	}
}

func (l *lane) close() {
	if l.conn != nil {
		_ = l.conn.Close()
		l.conn = nil
	}
}
