//go:build agent

package relay_test

import (
	"context"
	"crypto/tls"
	"math"
	"net"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/insight"
	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/router"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/server"
)

type dial func(context.Context) (net.Conn, error)

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := router.Listen("127.0.0.1:0", 0)
	must.Succeed(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func dialer(listener net.Listener) dial {
	return func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", listener.Addr().String())
	}
}

// pod is the data path of a shard whose clients do the hashing.
type pod struct {
	*relay.Relay
	router    *router.Router
	address   string
	dial      dial
	links     net.Listener
	successor atomic.Pointer[pod]
	via       netip.Addr
}

// flush stands in for the agent's, which uses up a CAS token, and so would put two servers out of step.
func flush(memcached *server.Server, delay time.Duration) error {
	conn, err := transfer.Server{Socket: memcached.Address, Stall: patience}.OpenBinary(context.Background())
	if err != nil {
		return err
	}
	defer conn.Close()
	if delay > 0 {
		return nil // no test lasts that long
	}
	return conn.FlushAll()
}

// startPod returns one that owns its shard.
func startPod(t *testing.T, options router.Options, memcached *server.Server) *pod {
	t.Helper()
	l, err := loop.Start()
	must.Succeed(t, err)
	loops := []*loop.Loop{l}
	p := &pod{links: listen(t), via: netip.MustParseAddr("192.0.2.0")}
	p.Relay = relay.New(loops, relay.Options{
		Curve: insight.NewCurve(time.Now()),
		Dial:  func() (loop.Socket, int64, error) { return loop.DialUnix(memcached.Address) },
		Flush: func(order relay.FlushOrder) { go func() { order.Done(flush(memcached, order.Delay)) }() },
	})
	p.Own(nil)
	for described := false; !described; {
		l.Do(func() { described = !p.Core(0).Terms().Down })
	}

	options.MaxItemBytes = max(options.MaxItemBytes, 1<<20)
	options.Own = &router.OwnShard{Connect: func(loop int, r link.Router) link.Relay { return p.Core(loop).Connect(r) }}
	options.Dial = func(router.Destination) (dialled router.Dialled, err error) {
		owner := p
		for next := p.successor.Load(); next != nil; next = next.successor.Load() {
			owner = next
		}
		conn, err := dialer(owner.links)(context.Background())
		if dialled.IsFenced = func() bool { return false }; err == nil {
			dialled.Socket, err = loop.Detach(conn)
		}
		return dialled, err
	}
	p.router = router.New(loops, options)
	go func() {
		for conn, err := p.links.Accept(); err == nil; conn, err = p.links.Accept() {
			name := conn.RemoteAddr().String()
			if socket, err := loop.Detach(conn); err == nil {
				l.Post(func() { p.Core(0).Serve(socket, name) })
			}
		}
	}()
	clients := p.serve(t, nil)
	p.address, p.dial = clients.Addr().String(), dialer(clients)
	t.Cleanup(func() { p.Disown(netip.Addr{}) })
	return p
}

func startShard(t *testing.T, options router.Options, args ...string) (*pod, *server.Server) {
	t.Helper()
	s := server.Unix(t, args...)
	return startPod(t, options, s), s
}

func (p *pod) serve(t *testing.T, secure *tls.Config) net.Listener {
	listener := listen(t)
	go func() { _ = p.router.Serve(listener, secure) }()
	return listener
}

var fullSpeed = relay.Pace{Work: math.MaxInt}

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func (p *pod) follow(t *testing.T) *relay.ChangeReader {
	t.Helper()
	reader, err := p.Follow(bounded(t), fullSpeed, nil)
	must.Succeed(t, err)
	return reader
}

// pause holds the changes, and waits for those in flight.
func (p *pod) pause(t *testing.T) {
	t.Helper()
	p.Hold()
	must.Succeed(t, p.Settle(bounded(t)))
}

// handTo sends the pod's clients on, over a new link.
func (p *pod) handTo(successor *pod) {
	successor.successor.Store(nil)
	p.successor.Store(successor)
	p.via = p.via.Next()
	p.Disown(p.via)
	successor.Own(nil)
	p.Resume()
}
