package router

import (
	"container/list"
	"log/slog"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/agent/insight"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// core is a router's part in one loop, and is for that loop's goroutine.
type core struct {
	router *Router
	loop   *loop.Loop
	// name tells its links from those of other cores and routers.
	name  string
	first bool

	layout contract.Layout
	shards []*shard
	// own is nil unless the router is in a shard's pod.
	own     *shard
	dialect protocol.Dialect
	// isBacked means that some shard has backups, or is getting one.
	isBacked bool
	// view changes whenever a key may have another link than before, and news also when a wait may be over.
	view, news uint64
	// passes counts the sessions' turns at sending.
	passes uint64

	sessions map[*session]struct{}
	// parked are the sessions that wait for news, and lines have those that wait for memory.
	parked list.List
	lines  [lineCount]list.List
	// closing are those that are answered after their clients have closed. The one that was written to last is last.
	closing list.List
	// clients are the numbers that no session has, below the number of sessions that there once were.
	clients []uint32
	rounds  uint32
	// leaving counts the sessions that a drain is to end.
	leaving int
	// logins counts the sessions that have got in with each.
	logins       map[credentials.Digest]int
	complainedAt time.Time
	// paying runs payAll, and flushing spreadFlush.
	paying, flushing loop.Task

	picker insight.Picker

	jobs  []*job
	calls []*call
	counts
}

func newCore(r *Router, l *loop.Loop, index int, name string) *core {
	c := &core{
		router: r, loop: l, name: name, first: index == 0, sessions: map[*session]struct{}{},
		logins: map[credentials.Digest]int{}, dialect: protocol.Dialect{Swallows: true, Strict: true},
	}
	c.paying.Run, c.flushing.Run = c.payAll, c.spreadFlush
	if own := r.options.Own; own != nil {
		l.Post(func() {
			c.own = newShard(c, own.Number)
			c.own.wanted = false
			c.own.local = newLink(c.own)
			c.own.local.relay = own.Connect(index, c.own.local)
		})
	}
	return c
}

// maxClosing is the core's share of the connections that are answered after their clients have closed.
func (c *core) maxClosing() int { return contract.ClosingConnections / len(c.router.cores) }

func (c *core) linkSocketBytes() int {
	return contract.LinkSocketBytes(c.layout.Shards() * len(c.router.cores))
}

func (c *core) hashes() bool { return c.router.options.Own == nil || c.router.options.Own.Hashes }

func (c *core) learn(layout contract.Layout) {
	if !c.hashes() || !layout.After(c.layout) {
		return
	}
	c.layout = layout
	if c.first {
		slog.Info("Layout", "layout", layout)
		c.router.share(layout)
	}
	for ; len(c.shards) > layout.Shards(); c.shards = c.shards[:len(c.shards)-1] {
		c.shards[len(c.shards)-1].remove()
	}
	for _, s := range c.shards {
		if s.link != nil && s.link != s.local {
			s.link.conn.Bound(c.linkSocketBytes())
		}
	}
	for number := len(c.shards); number < layout.Shards(); number++ {
		s := c.own
		if s == nil || s.number != number {
			s = newShard(c, number)
		}
		c.shards, s.wanted = append(c.shards, s), true
		s.dial()
	}
	c.changeView()
}

func (c *core) changeView() {
	c.view++
	c.spreadNews()
}

// spreadNews wakes the sessions in the order in which they began to wait.
func (c *core) spreadNews() {
	c.news++
	for c.parked.Len() > 0 {
		s := c.parked.Front().Value.(*session)
		s.unpark()
		c.loop.Soon(&s.task)
	}
}

// find returns the link to the shard that holds a key. With none, down says that there is no use in waiting.
func (c *core) find(h holdings.Hash) (found *shardLink, down bool) {
	if len(c.shards) == 0 || c.layout.Converting() && (c.own == nil || !c.own.isInLayout()) {
		return nil, true
	}
	if l := c.shards[h.Shard(c.layout.To)].link; l != nil && l.atRest(c.layout) {
		return l, false
	}
	route, redialling := h.Route(c.layout, c.origin()), false
	for _, number := range [...]int{route.Taker, route.Giver} {
		s := c.shards[number]
		if l := s.link; l != nil && l.terms.Serves(&route) {
			return l, false
		}
		// A giver that has started empty has surrendered, and no taker is granted until the move begins.
		down = down || s.down ||
			s.link != nil && number == route.Giver && c.layout.Step == contract.Announced && !c.layout.Converts
		redialling = redialling || s.link == nil && !s.down
	}
	// The other may hold the key, and be between two links.
	return nil, down && !redialling
}

// origin is the shard that the core's clients have connected to, or -1 in a router's pod.
func (c *core) origin() int {
	if c.own == nil {
		return -1
	}
	return c.own.number
}

// giversFirst is the order of a flush_all, and of a listing. The other way round, keys could pass to a taker behind it.
func (c *core) giversFirst() []*shard {
	order := slices.Clone(c.shards)
	switch converts := c.layout.Converting() && c.own != nil && c.own.isInLayout(); {
	case converts && c.layout.ClientsHash():
		return []*shard{c.own}
	case converts:
		order[0], order[c.own.number] = c.own, order[0]
	case c.layout.Moving() && c.layout.From > c.layout.To:
		slices.Reverse(order)
	}
	return order
}

func (c *core) standing() standing {
	now := standing{layout: c.layout, shards: len(c.shards), leaving: c.leaving, counts: c.counts}
	now.replacedLogins = c.withReplacedLogins()
	for _, s := range c.shards {
		switch {
		case s.down || s.link != nil && s.link.terms.Down:
			now.unreached, now.down = now.unreached+1, now.down+1
		case s.link == nil:
			now.unreached, now.untried = now.unreached+1, now.untried+1
		}
	}
	return now
}

// drain ends the sessions that it has now.
func (c *core) drain(spread time.Duration) {
	at, step := c.loop.Now, spread/time.Duration(max(len(c.sessions), 1))
	for s := range c.sessions {
		s.leaveAt(at)
		at = at.Add(step)
	}
}

// spareObjects bounds the jobs and calls that a core keeps for reuse.
const spareObjects = 4096

func reuse[T any](spare *[]*T) *T {
	last := len(*spare) - 1
	if last < 0 {
		return new(T)
	}
	object := (*spare)[last]
	*spare = (*spare)[:last]
	return object
}

func recycle[T any](spare *[]*T, object *T) {
	if len(*spare) < spareObjects {
		*spare = append(*spare, object)
	}
}
