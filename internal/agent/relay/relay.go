// Package relay stands between clients and memcached, so that a handover can learn which keys change, pause the
// clients, and send them on to a successor.
//
// Each client connection is a session, which holds next to no memory while it is idle. For each batch of requests it
// borrows a link, a connection to the backend with its buffers, from a bounded pool. It ends the batch with a no-op,
// whose reply shows that every command has finished, quiet ones included, and that the link is free for the next.
// For speed, a lone text get may instead go in a lane, with those of other sessions.
package relay

import (
	"cmp"
	"net"
	"sync"
	"sync/atomic"

	"github.com/example/memcached-operator/internal/agent/client"
	"github.com/example/memcached-operator/internal/agent/usage"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const defaultLinks = 256

// Login says how clients must log in. Its zero value lets everyone in.
type Login = protocol.Login

// Limits are those on clients' connections.
type Limits = client.Limits

// The protocols of a Login.
const (
	SASL = protocol.SASL
	Text = protocol.Text
)

// Options are a relay's settings.
type Options struct {
	Limits
	Login Login
	// Links is how many connections to the backend the clients share. Zero means 256.
	Links int
	// Extstore means that memcached has one.
	Extstore bool
}

// Relay serves one shard's clients. Its methods are safe for concurrent use.
type Relay struct {
	login Login
	gate  *client.Gate
	mode  atomic.Pointer[mode]
	pool  *pool
	usage *usage.Table

	mu sync.Mutex // guards routers, and each change of mode
	// routers are their links, with the Terms of each.
	routers map[*client.Conn]Terms
}

// New returns a relay that serves nothing until Release gives it a backend.
func New(options Options) *Relay {
	r := &Relay{
		login: options.Login, gate: client.NewGate(options.Limits),
		pool:  newPool(cmp.Or(options.Links, defaultLinks), options.Extstore),
		usage: usage.New(), routers: map[*client.Conn]Terms{},
	}
	r.mode.Store(&mode{number: 1, terms: 1, over: make(chan struct{})})
	return r
}

// Serve accepts clients, with or without TLS, until the listener is closed. Their connections live on after that.
func (r *Relay) Serve(listener net.Listener) error {
	return r.gate.Serve(listener, func(c *client.Conn) { newSession(r, c, r.login).run() })
}

// ServeForwarded serves a link from the shard's old pod, until it ends. Its clients were admitted there, so it needs
// no login, and does not count toward MaxConnections. It must have a CloseWrite method.
func (r *Relay) ServeForwarded(conn net.Conn) {
	r.gate.ServePeer(conn, func(c *client.Conn) { newSession(r, c, Login{}).run() })
}

// Connections is the number of clients' open connections.
func (r *Relay) Connections() int { return r.gate.Connections() }

// Refused is the number of clients that were turned away at MaxConnections.
func (r *Relay) Refused() int { return r.gate.Refused() }

// LinksNeeded is how many links to a successor the open connections would use if all were busy. Routers dial their own.
func (r *Relay) LinksNeeded() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return min(len(r.gate.Open())-len(r.routers), r.pool.size())
}

// IdleTimes returns a function that says for how many seconds a key had not been used at this moment, if it knows.
func (r *Relay) IdleTimes() func(key []byte) (seconds int64, known bool) { return r.usage.IdleTimes() }
