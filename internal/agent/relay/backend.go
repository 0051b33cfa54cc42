package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/example/memcached-operator/internal/agent/client"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	dialTimeout    = 2 * time.Second
	dialRetryDelay = time.Millisecond
)

// Dial opens a connection that is ready for a client's first command. The connection must have a CloseWrite method.
type Dial func(ctx context.Context) (net.Conn, error)

// Backend is where commands go.
type Backend struct {
	dial   Dial
	offset protocol.CASOffset
	lanes  *lanes // nil for a successor, which is in use only for seconds
	// breaks counts the times that the backend has closed a connection unasked. It may have closed the idle ones too.
	breaks atomic.Int64
	// usedUntil is the number of the mode after which it was last replaced.
	usedUntil atomic.Uint64

	mu               sync.Mutex
	probed, swallows bool
}

// Memcached is a backend with CAS tokens of its own: none that a client got through another backend succeeds on it.
// Use the same one for as long as memcached runs, and a new one after it has restarted.
func Memcached(dial Dial) *Backend {
	b := &Backend{dial: dial, offset: protocol.NewCASOffset()}
	b.lanes = newLanes(b)
	return b
}

// Successor is a backend that is another relay's ServeForwarded, whose CAS tokens pass unchanged.
func Successor(dial Dial) *Backend { return &Backend{dial: dial} }

func (b *Backend) isSuccessor() bool { return b != nil && b.lanes == nil }

// halfCloser is a connection that can say that it has no more to send, and still receive.
type halfCloser interface {
	net.Conn
	CloseWrite() error
}

// backendConn is a connection to a backend.
type backendConn struct {
	halfCloser
	backend *Backend
	// breaks is the backend's count when this was dialled.
	breaks int64
}

func (c *backendConn) leadsTo(b *Backend) bool { return c.backend == b && c.breaks == b.breaks.Load() }

// distrustOthers has the connections of the same age dialled anew before their next use.
func (c *backendConn) distrustOthers() { c.backend.breaks.CompareAndSwap(c.breaks, c.breaks+1) }

func (c *backendConn) abort() { _ = client.Transport(c.halfCloser).Close() }

// connect tries again while a Unix socket has a full backlog. That refuses, where TCP would wait.
func (b *Backend) connect() (*backendConn, error) {
	for began := time.Now(); ; time.Sleep(dialRetryDelay) {
		if conn, err := b.connectOnce(); !errors.Is(err, syscall.EAGAIN) || time.Since(began) > dialTimeout {
			return conn, err
		}
	}
}

func (b *Backend) connectOnce() (*backendConn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), dialTimeout)
	defer cancel()
	conn, err := b.dial(ctx)
	if err != nil {
		return nil, err
	}
	if conn, ok := conn.(halfCloser); ok {
		return &backendConn{halfCloser: conn, backend: b, breaks: b.breaks.Load()}, nil
	}
	_ = conn.Close()
	return nil, fmt.Errorf("a %T cannot be half-closed", conn)
}

// swallowsDisputed reports whether the backend drops the value of a malformed storage command. It asks only once.
func (b *Backend) swallowsDisputed() (bool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.probed {
		return b.swallows, nil
	}
	conn, err := b.connect()
	if err != nil {
		return false, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(dialTimeout))
	if _, err := io.WriteString(conn, protocol.SwallowProbe); err != nil {
		return false, err
	}
	_ = conn.CloseWrite()
	reply, err := io.ReadAll(io.LimitReader(conn, protocol.BufferSize))
	if err != nil || len(reply) == 0 {
		return false, errors.Join(io.ErrUnexpectedEOF, err)
	}
	b.probed, b.swallows = true, protocol.Swallowed(reply)
	return b.swallows, nil
}
