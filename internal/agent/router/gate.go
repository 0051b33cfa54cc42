package router

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	handshakeTimeout = 10 * time.Second
	acceptRetryDelay = 50 * time.Millisecond
)

// Listen opens a port for Serve. A backlog of zero is the system's largest.
func Listen(address string, backlog int) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return listener, loop.Bound(listener.(*net.TCPListener), contract.ClientSocketBytes, backlog)
}

// Serve accepts clients, with TLS unless that is nil, until the listener is closed. Their connections live on.
func (r *Router) Serve(listener net.Listener, secure *tls.Config) error {
	for {
		conn, err := listener.Accept()
		var failure interface{ Temporary() bool }
		switch {
		case errors.Is(err, net.ErrClosed):
			return nil
		case errors.As(err, &failure) && failure.Temporary(): // such as a lack of descriptors
			time.Sleep(acceptRetryDelay)
		case err != nil:
			return err
		case !r.takeSlot():
			r.refused.Add(1)
			_, _ = io.WriteString(conn, protocol.TooManyConnections)
			_ = conn.Close()
		case secure == nil:
			r.join(conn)
		default:
			go r.shakeHands(tls.Server(loop.NewTransport(conn), secure))
		}
	}
}

// takeSlot counts a new client in, if there is room.
func (r *Router) takeSlot() bool {
	for most := int64(r.options.MaxConnections); r.connections.Add(1) > most && most > 0; {
		r.connections.Add(-1)
		if !r.options.QueueConnections || r.draining.Load() {
			return false
		}
		time.Sleep(acceptRetryDelay)
	}
	return true
}

func (r *Router) shakeHands(conn *tls.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	if conn.HandshakeContext(ctx) != nil {
		r.connections.Add(-1)
		_ = conn.Close()
		return
	}
	r.join(conn)
}

func (r *Router) join(conn net.Conn) {
	from, _ := conn.RemoteAddr().(*net.TCPAddr)
	socket, err := loop.Detach(conn)
	if err != nil {
		r.connections.Add(-1)
		return
	}
	socket.Bound(contract.ClientSocketBytes)
	r.admit(socket, from.AddrPort().Addr().Unmap())
}

// admit is for a client that has a slot.
func (r *Router) admit(socket loop.Socket, from netip.Addr) {
	c := r.nextCore()
	c.loop.Post(func() {
		s := c.open(socket, r.options.JudgeLogin != nil)
		s.hasSlot, s.address = true, from
	})
}

func (r *Router) nextCore() *core { return r.cores[r.turns.Add(1)%int64(len(r.cores))] }

// Connections is the number of clients' open connections.
func (r *Router) Connections() int { return int(r.connections.Load()) }

// Refused is the number of clients that were turned away at MaxConnections.
func (r *Router) Refused() int { return int(r.refused.Load()) }
