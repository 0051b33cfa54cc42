package router

import (
	"slices"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
)

// spreadFlush tells the shards that have started empty of a delayed flush_all that the others await.
func (c *core) spreadFlush() {
	var at time.Time
	for _, s := range c.shards {
		if s.flushAt.After(at) {
			at = s.flushAt
		}
	}
	if !at.After(c.loop.Now) || c.layout.Converting() { // in a conversion, each shard has clients of its own
		return
	}
	for _, s := range c.shards {
		if l := s.link; l != nil && !l.terms.Told && !s.telling {
			s.telling = true
			left := strconv.AppendInt(nil, int64(at.Sub(c.loop.Now)), 10)
			l.run(link.Request{Verb: link.InheritFlush, Flags: link.Flush, Data: left}, func(link.Reply) {
				s.telling = false
				c.loop.By(&c.flushing, c.loop.Now.Add(redialLater))
			})
		}
	}
}

// hasNoKeysYet holds for a shard that a scaling is adding, once all that could give it keys have been flushed, and none
// has. It may still be starting, and a flush_all need not wait for it.
func (c *core) hasNoKeysYet(s *shard) bool {
	layout := c.layout
	return layout.Moving() && !layout.Converts && layout.From > 0 && s.number >= layout.From &&
		!slices.ContainsFunc(c.shards[:layout.From], func(giver *shard) bool {
			if giver.link == nil || giver.link.terms.Holdings == nil {
				return true
			}
			held := giver.link.terms.Holdings
			return held.Layout.Epoch > layout.Epoch || held.Layout.Epoch == layout.Epoch &&
				(!held.Layout.Moving() || slices.Contains(held.Surrendered, s.number))
		})
}
