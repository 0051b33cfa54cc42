// Package router faces a cache's clients: their protocols, logins and limits, and the hash. It holds no data.
//
// Each client connection is a session. It parses requests into jobs, sends those as calls over links that all sessions
// share, and writes the replies in order. Three rules keep one client from costing another anything:
//
//   - A link never waits for a client. A session asks only for what it has room for. A read that turns out larger is
//     cut short, and asked for again when the client has caught up. Its later changes wait until then.
//   - A client holds only what it uses, and beyond a small allowance takes that from a budget.
//   - Whatever has to wait, for a move, a link or memory, waits in its own session.
//
// Each loop of the process has a core, with its own sessions and links. A Router is what they share.
package router

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/agent/insight"
	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// Options are a router's settings.
type Options struct {
	contract.Clients
	// JudgeLogin is nil unless clients must log in. It says whether a login counts, and whether it has not been replaced.
	JudgeLogin func(credentials.Digest) (counts, isCurrent bool)
	// Own is nil unless the router is in a shard's pod.
	Own *OwnShard
	// Top, if set, gets a sample of the requests.
	Top *insight.Top
	// Dial reaches the pod that owns a shard. It may block.
	Dial func(Destination) (Dialled, error)
}

// OwnShard is the one whose relay is in the same process.
type OwnShard struct {
	Number int
	// Hashes is unset for a pod with no layout, where every key goes to this shard.
	Hashes bool
	// Connect links to the relay's part in a loop.
	Connect func(loop int, router link.Router) link.Relay
}

// Destination is where a link is to lead.
type Destination struct {
	Shard int
	// Via is a pod to try first, if the shard is the router's own.
	Via netip.Addr
	// Backups are as in the shard's last terms.
	Backups contract.Backups
	// Link is a name that the next link to this shard has too, if this one breaks.
	Link   string
	Layout contract.Layout
}

// Dialled is a new link.
type Dialled struct {
	Socket loop.Socket
	// IsFenced reports whether its pod has since been given up as lost. It may block.
	IsFenced func() bool
	// HasSuccessor reports whether one of its backups has taken over. It may block.
	HasSuccessor func(contract.Backups) bool
}

// Router may be called from any goroutine except those of its loops.
type Router struct {
	options Options
	cores   []*core

	requests, replies budget
	debts             debts
	// connections counts clients' slots, and turns has them take turns among the cores.
	connections, refused, turns atomic.Int64
	draining, ready             atomic.Bool
	listener                    atomic.Pointer[func(contract.Layout)]
	// downAt is when a report last had a shard that was down.
	downAt atomic.Pointer[time.Time]
}

// New returns a router. Unless every key goes to its own shard, it serves none until it has learnt a layout.
func New(loops []*loop.Loop, options Options) *Router {
	r := &Router{options: options}
	r.requests.limit = int64(contract.SharedRequestBytes(options.MaxItemBytes))
	r.replies.limit = int64(contract.SharedReplyBytes(options.MaxItemBytes))
	name := rand.Text()
	for i, l := range loops {
		r.cores = append(r.cores, newCore(r, l, i, fmt.Sprint(name, "/", i)))
	}
	return r
}

// Learn takes a layout from any source, however old.
func (r *Router) Learn(layout contract.Layout) {
	for _, c := range r.cores {
		c.loop.Post(func() { c.learn(layout) })
	}
}

// Share has each newer layout told to a listener, which may block.
func (r *Router) Share(listener func(contract.Layout)) { r.listener.Store(&listener) }

func (r *Router) share(layout contract.Layout) {
	if listener := r.listener.Load(); listener != nil {
		go (*listener)(layout)
	}
}

// standing is how a router stands in the worst of its cores, and what they have all counted.
type standing struct {
	layout                  contract.Layout
	shards, unreached, down int
	untried, leaving        int
	counts
}

func (r *Router) standing() (all standing) {
	for i, c := range r.cores {
		var one standing
		c.loop.Do(func() { one = c.standing() })
		if i == 0 || all.layout.After(one.layout) {
			all.layout, all.shards = one.layout, one.shards
		}
		all.unreached, all.down = max(all.unreached, one.unreached), max(all.down, one.down)
		all.untried, all.leaving = all.untried+one.untried, all.leaving+one.leaving
		all.add(one.counts)
	}
	return all
}

// Ready turns true once every shard has been asked for its layout, since the router's own copy may be old, and in a
// router's pod one has answered. It then stays so: a shard that is down must not take the others' keys out of service.
func (r *Router) Ready() bool {
	if s := r.standing(); s.layout.Valid() && s.untried == 0 &&
		(s.unreached < s.shards || s.shards == 0 || r.options.Own != nil) {
		r.ready.Store(true)
	}
	return r.ready.Load()
}

// Report takes the operator's layout, and says how the router stands.
func (r *Router) Report(current contract.Layout) *contract.RouterReport {
	r.Learn(current)
	const steadyAfter = 3 * time.Second
	s := r.standing()
	if s.down > 0 {
		r.downAt.Store(new(time.Now()))
	}
	downAt := r.downAt.Load()
	return &contract.RouterReport{
		Layout: s.layout, Unreached: s.unreached, IsCutOff: s.down > 0 && s.down == s.shards,
		IsSteady: s.unreached == 0 && (downAt == nil || time.Since(*downAt) >= steadyAfter),
	}
}

// Drain ends every connection, so that a command that expects a reply is either answered or never carried out. Each
// session serves what has arrived, hangs up, and for a while heeds only invalidations. They begin at an even pace over
// the spread. Drain returns when all have ended, and resets those that are left when ctx ends.
func (r *Router) Drain(ctx context.Context, spread time.Duration) {
	r.draining.Store(true)
	r.disconnect(ctx, spread)
}

// disconnect is Drain for the connections that are open now. The router goes on serving any others.
func (r *Router) disconnect(ctx context.Context, spread time.Duration) {
	for _, c := range r.cores {
		c.loop.Post(func() { c.drain(spread) })
	}
	const interval = 10 * time.Millisecond
	for ctx.Err() == nil && (r.standing().leaving > 0 || r.draining.Load() && r.Connections() > 0) {
		time.Sleep(interval)
	}
	for _, c := range r.cores {
		c.loop.Do(func() {
			for s := range c.sessions {
				if s.isLeaving() {
					s.conn.Reset()
					s.Ended(context.Canceled)
				}
			}
		})
	}
}
