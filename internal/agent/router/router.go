// Package router makes a cache's shards one memcached to its clients. It holds no data.
//
// Each client connection is a session. It gathers the requests that have arrived into a batch, sends each over a link
// to the shard that holds its key, and writes the replies in order. All sessions share the links.
//
// A shard says which keys it holds as a link opens. When that changes it ends the link, and names the last request that
// it carried out. The router resends the later ones, and never any other.
package router

import (
	"context"
	"crypto/rand"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/example/memcached-operator/internal/agent/client"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// Options are a router's settings.
type Options struct {
	client.Limits
	Login protocol.Login
	// MaxItemBytes is the shards' -I.
	MaxItemBytes int
	Directory    *peer.Directory
}

// Router serves a cache's clients. Its methods are safe for concurrent use.
type Router struct {
	options Options
	gate    *client.Gate
	metrics *metrics
	// name tells its links from those of other routers.
	name string
	// width is how many links to each shard the clients of one protocol are spread over.
	width    int
	sessions atomic.Uint32
	batches  sync.Pool
	// replies and values are the memory that sessions borrow for each.
	replies, values *semaphore.Weighted
	// shortages counts the times that replies had too little left.
	shortages atomic.Uint64
	// swallows is what the shards say of protocol.Disputed requests.
	swallows atomic.Bool
	ready    atomic.Bool

	// order puts any two batches in the same order on all links. So the oldest never waits behind another, and two
	// clients with large replies cannot each hold the link that the other needs.
	order sync.Mutex

	table atomic.Pointer[table]
	mutex sync.Mutex // guards each change of table
	// ctx ends the links.
	ctx context.Context
}

// New returns a router that serves no key until it has learnt a layout. Its links end with ctx.
func New(ctx context.Context, options Options, registry prometheus.Registerer) *Router {
	r := &Router{
		options: options, gate: client.NewGate(options.Limits), name: rand.Text(), ctx: ctx,
		// A link is served by one thread at each end, and the fewer there are, the more requests share a system call.
		width:   min(max(runtime.GOMAXPROCS(0)/2, 1), maxWidth),
		replies: semaphore.NewWeighted(contract.RouterReplyBytes),
		values:  semaphore.NewWeighted(contract.RouterValueBytes(int64(options.MaxItemBytes))),
	}
	r.batches.New = func() any { return newBatch(r) }
	r.table.Store(&table{outdated: make(chan struct{})})
	r.metrics = newMetrics(r, registry)
	return r
}

// Serve accepts clients, with or without TLS, until the listener is closed. Their connections live on after that.
func (r *Router) Serve(listener net.Listener) error {
	return r.gate.Serve(listener, func(c *client.Conn) { newSession(r, c).run() })
}

// Drain ends every connection as client.Gate does, and resets those that are left when ctx ends.
func (r *Router) Drain(ctx context.Context, spread time.Duration) {
	defer r.gate.Reset()
	r.gate.Drain(ctx, spread)
}

// Ready turns true once every shard has been asked for its layout, since the router's own copy may be old, and one has
// answered. It then stays so: a shard that is down must not take the others' keys out of service.
func (r *Router) Ready() bool {
	t := r.table.Load()
	reached, tried := t.count((*shard).isReached), t.count(func(s *shard) bool { return s.isReached() || s.isDown() })
	if t.layout.Valid() && tried == len(t.shards) && (reached > 0 || tried == 0) {
		r.ready.Store(true)
	}
	return r.ready.Load()
}

// Report takes the operator's layout, and says how the router stands.
func (r *Router) Report(current contract.Layout) *contract.RouterReport {
	r.Learn(current)
	t := r.table.Load()
	return &contract.RouterReport{Layout: t.layout, Unreached: len(t.shards) - t.count((*shard).isReached)}
}
