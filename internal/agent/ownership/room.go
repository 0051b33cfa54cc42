package ownership

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

// roomMaking is a taker's, for all the givers of a move at once. If each had room made in its turn, the items that have
// just been copied in would look the hottest.
type roomMaking struct {
	layout contract.Layout
	// each is how many bytes it expects from each giver.
	each int64
	// done is closed once room and err are set.
	done chan struct{}
	room transfer.Room
	err  error
}

// makeRoom is as in steps.Successor.
func (p *Pod) makeRoom(layout contract.Layout, need transfer.Need) (share float64, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	m := p.roomMaking
	if m == nil || isClosed(m.done) && (m.layout != layout || need.Bytes > m.each+m.each/4) {
		if m = p.beginRoomMaking(layout, need); m == nil {
			return 0, errNotOwner
		}
	}
	p.roomMaking = m
	if !isClosed(m.done) {
		return 0, nil
	}
	if m.err != nil {
		p.roomMaking = nil
	}
	return m.room.Share, m.err
}

func (p *Pod) beginRoomMaking(layout contract.Layout, need transfer.Need) *roomMaking {
	if p.holdings == nil {
		return nil
	}
	ctx, done, ok := p.term.admit()
	if !ok {
		return nil
	}
	m := &roomMaking{layout: layout, each: need.Bytes, done: make(chan struct{})}
	if !layout.Converts { // where the givers come one at a time, and this shard gives too
		need.Bytes *= int64(len(p.holdings.Awaited()))
	}
	go func() {
		defer done()
		defer close(m.done)
		m.room, m.err = p.options.Memcached.MakeRoom(ctx, need, p.options.Relay.IdleTimes())
		if m.err == nil {
			m.err = p.passOn(ctx, chore{Room: need})
		}
		if m.room.Dropped > 0 {
			slog.Warn("Dropped the coldest items, to make room for a move", "items", m.room.Dropped, "share", m.room.Share)
			_ = p.updateHoldings(func(h *holdings.Machine) { h.Drop(m.room.Dropped) })
		}
	}()
	return m
}

// askRoom returns the share of a gift that every taker has room for. between is called while they make it.
func (g *gift) askRoom(ctx context.Context, need transfer.Need, between func() error) (share float64, err error) {
	share = 1
	for _, t := range g.takers {
		for fits := 0.0; fits == 0 && !t.conn.Released() && err == nil; {
			var confirmed steps.Confirmation
			if err = peer.Send(t.conn, steps.Order{Verb: steps.VerbRoom, Need: need}); err == nil {
				confirmed, err = peer.Read[steps.Confirmation](t.conn, nil)
			}
			if fits = confirmed.Share; fits > 0 {
				share = min(share, fits)
			} else if err == nil {
				time.Sleep(10 * time.Millisecond)
				err = cmp.Or(ctx.Err(), between())
			}
		}
	}
	return share, err
}
