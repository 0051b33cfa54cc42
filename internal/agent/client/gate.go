// Package client admits memcached's clients and ends their connections, in the same way for a relay and a router.
package client

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	handshakeTimeout = 10 * time.Second
	acceptRetryDelay = 50 * time.Millisecond
	drainInterval    = 10 * time.Millisecond
)

// Limits are those that memcached puts on its connections.
type Limits struct {
	// MaxConnections is the number of connections past which clients are refused. Zero means no limit.
	MaxConnections int
	// QueueConnections makes those clients wait instead, as memcached's no_maxconns_fast does.
	QueueConnections bool
	// IdleTimeout closes a connection that has sent no command for so long, if it is not zero.
	IdleTimeout time.Duration
}

// Gate knows every open connection. Its methods are safe for concurrent use.
type Gate struct {
	limits               Limits
	connections, refused atomic.Int64
	draining             atomic.Bool

	mu   sync.Mutex
	open map[*Conn]struct{}
}

// NewGate returns one with no connection.
func NewGate(limits Limits) *Gate { return &Gate{limits: limits, open: map[*Conn]struct{}{}} }

// Serve accepts clients, with or without TLS, until the listener is closed. Their connections live on after that.
func (g *Gate) Serve(listener net.Listener, serve func(*Conn)) error {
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
		case !g.admit():
			g.refused.Add(1)
			_, _ = io.WriteString(Transport(conn), protocol.TooManyConnections)
			_ = Transport(conn).Close()
		default:
			go g.serveClient(conn, serve)
		}
	}
}

// admit counts a new client in, if there is room.
func (g *Gate) admit() bool {
	for g.connections.Add(1) > int64(g.limits.MaxConnections) && g.limits.MaxConnections > 0 {
		g.connections.Add(-1)
		if !g.limits.QueueConnections || g.draining.Load() {
			return false
		}
		time.Sleep(acceptRetryDelay)
	}
	return true
}

func (g *Gate) serveClient(conn net.Conn, serve func(*Conn)) {
	// A session is woken through its read deadline, which a handshake would not survive.
	if secured, ok := conn.(*tls.Conn); !ok || shakeHands(secured) == nil {
		g.track(&Conn{Net: conn, idleTimeout: g.limits.IdleTimeout}, serve)
	}
	g.connections.Add(-1)
	_ = conn.Close()
}

func shakeHands(conn *tls.Conn) error {
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	return conn.HandshakeContext(ctx)
}

// ServePeer serves another agent, to which no limit applies, and closes its connection.
func (g *Gate) ServePeer(conn net.Conn, serve func(*Conn)) {
	defer conn.Close()
	g.track(&Conn{Net: conn}, serve)
}

func (g *Gate) track(c *Conn, serve func(*Conn)) {
	g.mu.Lock()
	g.open[c] = struct{}{}
	g.mu.Unlock()

	serve(c)

	g.mu.Lock()
	delete(g.open, c)
	g.mu.Unlock()
}

// Connections is the number of clients' open connections.
func (g *Gate) Connections() int { return int(g.connections.Load()) }

// Refused is the number of clients that were turned away at MaxConnections.
func (g *Gate) Refused() int { return int(g.refused.Load()) }

// Open lists the connections that are being served, those of peers too.
func (g *Gate) Open() []*Conn {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Keys(g.open))
}

// Drain ends every connection, so that a command that expects a reply is either answered or never carried out. Each
// session serves what has arrived, hangs up, and for a while heeds only invalidations. They begin at an even pace over
// the spread. Drain returns when all have ended, or ctx has.
func (g *Gate) Drain(ctx context.Context, spread time.Duration) {
	g.draining.Store(true)
	began, first := time.Now(), g.Open()
	for ; ctx.Err() == nil; time.Sleep(drainInterval) {
		due := g.Open()
		if len(due)+g.Connections() == 0 {
			return
		}
		if elapsed := time.Since(began); elapsed < spread {
			due = first[:time.Duration(len(first))*elapsed/spread]
		}
		for _, c := range due {
			c.drain()
		}
	}
}

// Draining reports whether Drain has been called.
func (g *Gate) Draining() bool { return g.draining.Load() }

// Reset drops every connection at once.
func (g *Gate) Reset() {
	for _, c := range g.Open() {
		c.Reset()
	}
}
