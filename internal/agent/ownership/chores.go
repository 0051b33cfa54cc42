package ownership

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/transfer"
)

// chore is a move's work that each copy must do for itself, since no two have evicted the same items.
type chore struct {
	Sweep *holdings.Sweep `json:"sweep,omitempty"`
	Room  transfer.Need   `json:"room,omitzero"`
}

// maxChores may wait without holding the rounds up. An owner has one of each kind at a time, unless it gives one up.
const maxChores = 16

// doChores keeps their order, so that a count says which are done.
func (p *Pod) doChores(ctx context.Context, chores <-chan chore, done *atomic.Int64) (err error) {
	for {
		select {
		case c := <-chores:
			if c.Sweep != nil {
				_, err = p.deleteLeftovers(ctx, c.Sweep)
			} else {
				_, err = p.options.Memcached.MakeRoom(ctx, c.Room, p.options.Relay.IdleTimes())
			}
			if err != nil {
				return err
			}
			done.Add(1)
		case <-ctx.Done():
			return nil
		}
	}
}

// passOn returns when every follower has done a chore too, or is one no longer. It follows the pod's own, so a
// follower that comes later has nothing to do.
func (p *Pod) passOn(ctx context.Context, c chore) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	due := map[*stream]int{}
	for _, s := range p.streams {
		s.chores, s.ordered = append(s.chores, c), s.ordered+1
		due[s] = s.ordered
	}
	// A backup that is dismissed may still take over, but only with holdings from before.
	for slices.ContainsFunc(slices.Collect(maps.Values(p.streams)), func(s *stream) bool { return s.settled < due[s] }) {
		p.options.Relay.Mark()
		p.mutex.Unlock()
		time.Sleep(tick / 10)
		p.mutex.Lock()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}
