package router

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/contract"
)

const (
	maxWidth = 4
	// maxWait bounds the wait for a key that is between two shards, and for a shard that is between two pods.
	maxWait = 3 * time.Second
	// A link is dialled again soon while commands wait for it, and less often once they fail.
	redialSoon, redialLater = 5 * time.Millisecond, 200 * time.Millisecond
)

// slot is one of the links to each shard.
type slot struct {
	binary bool
	index  int
}

// The detours are the links for requests that are sent one at a time. Their session waits for nothing else, so those
// links never wait for a session that waits for another. Reads have their own, since a move may keep changes waiting.
const (
	readDetour = maxWidth + iota
	changeDetour
	slotsPerProtocol
)

// probe is the link that is kept even with no client, to hear of the shard.
var probe = slot{}

// table is the router's view. It never changes, but is replaced, so a batch sends each key over one link.
type table struct {
	layout   contract.Layout
	shards   []*shard
	outdated chan struct{}
}

type shard struct {
	// member lasts for as long as the layouts have the shard.
	*member
	links [2][slotsPerProtocol]*link
	// failing are the slots that are down. With any, all its commands fail at once: one that was given up on a broken link
	// could otherwise land after a later one on another.
	failing []slot
}

type member struct {
	number int
	ctx    context.Context
	remove context.CancelFunc
	// kept are the slots that are being kept open. The router's mutex guards it.
	kept map[slot]bool
}

func (s *shard) at(slot slot) **link {
	if slot.binary {
		return &s.links[1][slot.index]
	}
	return &s.links[0][slot.index]
}

func (s *shard) isDown() bool    { return len(s.failing) > 0 }
func (s *shard) isReached() bool { return *s.at(probe) != nil && !s.isDown() }

func (t *table) count(test func(*shard) bool) (n int) {
	for _, s := range t.shards {
		if test(s) {
			n++
		}
	}
	return n
}

// find returns the link to the shard that holds a key. With none, down says that there is no use in waiting.
func (r *Router) find(t *table, h holdings.Hash, slot slot) (found *link, down bool) {
	if len(t.shards) == 0 {
		return nil, true
	}
	giver, taker := h.Candidates(t.layout)
	for _, number := range [...]int{taker, giver} {
		l, isDown := r.linkTo(t.shards[number], slot)
		if l != nil && l.holdings.Holds(h) {
			return l, false
		}
		// A giver that has started empty has surrendered, and no taker is granted until the move begins.
		down = down || isDown || l != nil && number == giver && t.layout.Step == contract.Announced
	}
	// The other may hold the key, and be between two links.
	redialling := func(s *shard) bool { return *s.at(slot) == nil && !s.isDown() }
	return nil, down && !redialling(t.shards[giver]) && !redialling(t.shards[taker])
}

// linkTo has the link opened, if it never was.
func (r *Router) linkTo(s *shard, slot slot) (l *link, down bool) {
	if s.isDown() {
		return nil, true
	}
	if l = *s.at(slot); l == nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.keepOpen(s.member, slot)
	}
	return l, false
}

// Learn takes a layout from any source, however old.
func (r *Router) Learn(layout contract.Layout) {
	if !layout.After(r.table.Load().layout) {
		return
	}
	r.change(func(t *table) {
		if !layout.After(t.layout) {
			return
		}
		slog.Info("Layout", "layout", layout)
		t.layout = layout
		for ; len(t.shards) > layout.Shards(); t.shards = t.shards[:len(t.shards)-1] {
			t.shards[len(t.shards)-1].remove()
		}
		for len(t.shards) < layout.Shards() {
			m := &member{number: len(t.shards), kept: map[slot]bool{}}
			m.ctx, m.remove = context.WithCancel(r.ctx)
			t.shards = append(t.shards, &shard{member: m})
			r.keepOpen(m, probe)
		}
	})
}

func (r *Router) change(edit func(*table)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	last := r.table.Load()
	next := &table{layout: last.layout, shards: slices.Clone(last.shards), outdated: make(chan struct{})}
	edit(next)
	r.table.Store(next)
	close(last.outdated)
}

func (r *Router) setLink(m *member, at slot, l *link, down bool) {
	r.change(func(t *table) {
		if m.number < len(t.shards) && t.shards[m.number].member == m {
			s := *t.shards[m.number]
			*s.at(at), s.failing = l, slices.DeleteFunc(slices.Clone(s.failing), func(other slot) bool { return other == at })
			if down {
				s.failing = append(s.failing, at)
			}
			t.shards[m.number] = &s
		}
	})
}

// keepOpen needs the mutex.
func (r *Router) keepOpen(m *member, slot slot) {
	if !m.kept[slot] {
		m.kept[slot] = true
		go r.redial(m, slot)
	}
}

// redial keeps one link open. A shard that has said goodbye gets some time to answer again, before it counts as down.
// So does one that is known to be up, since a link is first needed when others have ended.
func (r *Router) redial(m *member, slot slot) {
	downAt := time.Now()
	if slot != probe {
		downAt = downAt.Add(maxWait)
	}
	for wasDown := false; m.ctx.Err() == nil; {
		l, err := r.dial(m, slot)
		if err == nil {
			r.setLink(m, slot, l, false)
			err = l.run(m.ctx)
			r.setLink(m, slot, nil, err != nil)
			l.finishRest(err == nil)
			if wasDown, downAt = false, time.Now(); err == nil {
				downAt = downAt.Add(maxWait)
				continue
			} else if !errors.Is(err, errNotInUse) {
				r.metrics.brokenLinks.Inc()
			}
		}
		if time.Now().Before(downAt) {
			time.Sleep(redialSoon)
			continue
		}
		if r.setLink(m, slot, nil, true); !wasDown && m.ctx.Err() == nil {
			slog.Warn("A shard is down", "shard", m.number, "error", err)
		}
		wasDown = true
		time.Sleep(redialLater)
	}
}

func (r *Router) dial(m *member, slot slot) (*link, error) {
	conn, answer, err := r.options.Directory.CallOwner(m.ctx, m.number, peer.Hello{
		Purpose: peer.ToRoute, Layout: r.table.Load().layout, Link: fmt.Sprint(r.name, slot), Binary: slot.binary,
	})
	if err != nil {
		return nil, err
	}
	if r.Learn(answer.State.Latest); !answer.Accepted {
		conn.Cut()
		return nil, errors.New("its memcached does not answer")
	}
	r.swallows.Store(answer.Swallows)
	l := newLink(conn.Stream(), slot.binary, answer)
	l.isFenced = func() bool { return r.options.Directory.IsFenced(answer) }
	return l, nil
}
