package relay

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/agent/client"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// How a batch can fail, besides a backend that breaks. With each, its commands have finished or never will.
var (
	errClientGone = errors.New("the client takes no more replies")
	errInputEnded = errors.New("the client has stopped sending")
	errNoBackend  = errors.New("no backend is to be had")
)

// link is a connection to a backend, with the buffers of the session that has borrowed it.
type link struct {
	// input is for what the client sends beyond its session's own buffer.
	input []byte
	// batch is the requests that are yet to be sent, and noops counts the client's no-ops among them.
	batch []byte
	noops int
	// carried is the size of the batch's replies so far.
	carried int
	// served means that the borrower has passed a request on.
	served bool
	get    get

	binary   bool
	extstore bool
	replies  *protocol.Replies
	incoming *bufio.Reader
	outgoing *bufio.Writer

	// Other goroutines read these.
	conn     atomic.Pointer[backendConn]
	borrower atomic.Pointer[client.Conn]
	// changingIn is the number of the mode in which the unfinished batch first changed something, or 0.
	changingIn atomic.Uint64
}

func newLink(extstore bool) *link {
	return &link{
		extstore: extstore,
		input:    make([]byte, protocol.BufferSize),
		batch:    make([]byte, 0, protocol.BufferSize),
		get:      get{done: make(chan error, 1)},
		incoming: bufio.NewReaderSize(nil, 2*protocol.BufferSize),
		outgoing: bufio.NewWriterSize(nil, protocol.BufferSize),
	}
}

func (l *link) lendTo(c *client.Conn, binary bool) {
	if binary != l.binary {
		l.binary = binary
		l.disconnect()
	}
	l.finishBatch()
	l.served = false
	l.borrower.Store(c)
	l.outgoing.Reset(c)
}

func (l *link) finishBatch() {
	l.batch, l.noops, l.carried = l.batch[:0], 0, 0
	l.changingIn.Store(0)
}

func (l *link) leadsTo(backend *Backend) bool {
	conn := l.conn.Load()
	return conn != nil && conn.leadsTo(backend)
}

// connect makes sure that the link leads to the backend.
func (l *link) connect(backend *Backend) error {
	if l.leadsTo(backend) {
		return nil
	}
	l.disconnect()
	conn, err := backend.connect()
	if err != nil {
		return errors.Join(errNoBackend, err)
	}
	l.conn.Store(conn)
	l.incoming.Reset(conn)
	l.replies = protocol.NewReplies(l.binary, backend.offset)
	l.replies.Extstore = l.extstore
	return nil
}

func (l *link) disconnect() {
	if conn := l.conn.Swap(nil); conn != nil {
		conn.abort()
	}
}

// send writes the batch, which fits in a socket's buffer, so no reply need be read meanwhile.
func (l *link) send(backend *Backend) error {
	for again := false; ; again = true {
		if err := l.connect(backend); err != nil {
			return err
		}
		n, err := l.conn.Load().Write(l.batch)
		if err == nil || n > 0 || again {
			return err
		}
		l.disconnect() // the backend closed it while it was idle
	}
}

// carryReplies passes replies to the client, up to the end of a dump, or that to the no-op which ends the batch.
func (l *link) carryReplies() error {
	for {
		piece := l.replies.Next(buffered(l.incoming))
		if piece.Size == 0 {
			if l.outgoing.Flush() != nil {
				l.abandon()
				return errClientGone
			}
			if err := fill(l.incoming); err != nil {
				return err
			}
			continue
		}
		last := piece.Noop && l.noops == 0
		if !last {
			_, _ = l.outgoing.Write(buffered(l.incoming)[:piece.Kept]) // Flush reports a failure
			_, _ = l.outgoing.Write(piece.Token)
		}
		_, _ = l.incoming.Discard(piece.Size)
		l.carried += piece.Size
		if last || piece.EndsDump {
			return l.deliverRest()
		}
		if piece.Noop {
			l.noops--
		}
	}
}

func (l *link) deliverRest() error {
	l.changingIn.Store(0)
	if l.incoming.Buffered() > 0 || l.replies.Skipped {
		l.disconnect() // the next borrower must never get these
	}
	if l.outgoing.Flush() != nil {
		return errClientGone
	}
	return nil
}

// abandon gives up a batch whose replies nobody takes. Reading them all could take long, so memcached is made to
// close the connection, by failing its next write. It carries out nothing after that.
func (l *link) abandon() {
	defer l.disconnect()
	conn, ok := l.conn.Load().halfCloser.(*net.UnixConn)
	if !ok || l.changingIn.Load() == 0 {
		return
	}
	_ = conn.CloseRead()
	_, _ = io.Copy(io.Discard, conn)
	for noop := protocol.NoopRequest(l.binary); ; time.Sleep(pollInterval) {
		if _, err := conn.Write(noop); err != nil {
			return
		}
	}
}

// abandonValue gives up a request in mid-value, where a no-op could be taken for the missing bytes.
func (l *link) abandonValue() {
	defer l.disconnect()
	conn := l.conn.Load()
	_ = conn.CloseWrite()
	_, _ = io.Copy(io.Discard, conn)
}

// firstReply waits for the first line of the replies, and leaves it to be carried.
func (l *link) firstReply() []byte {
	for !bytes.Contains(buffered(l.incoming), []byte{'\n'}) && fill(l.incoming) == nil {
		continue
	}
	line, _, _ := bytes.Cut(buffered(l.incoming), []byte{'\n'})
	return line
}

func buffered(r *bufio.Reader) []byte {
	data, _ := r.Peek(r.Buffered())
	return data
}

// fill waits for more input.
func fill(r *bufio.Reader) error {
	_, err := r.Peek(r.Buffered() + 1)
	return err
}
