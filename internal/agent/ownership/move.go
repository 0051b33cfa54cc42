package ownership

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/faults"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

// peersAtOnce bounds the takers of one gift, and the givers that a taker lets in.
const peersAtOnce = 16

// someOf picks at random, so that shards that are down keep no others waiting.
func someOf(peers []int) []int {
	peers = slices.Clone(peers)
	rand.Shuffle(len(peers), func(i, j int) { peers[i], peers[j] = peers[j], peers[i] })
	return peers[:min(len(peers), peersAtOnce)]
}

// progress is how a giver has fared since it last surrendered.
type progress struct {
	epoch    int64
	owed     int
	since    time.Time
	failures int
	failedAt time.Time
}

// startJob begins the shard's next piece of work in a move, unless one is running. It runs beside the loop, which a
// leaving pod needs meanwhile.
func (p *Pod) startJob() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.working || p.holdings == nil || len(p.unpublished) > 0 {
		return
	}
	job := p.nextJob(time.Now())
	if job == nil {
		return
	}
	ctx, done, ok := p.term.admit()
	p.working = ok
	if !ok {
		return
	}
	before := p.holdingsState()
	go func() {
		job(ctx)
		done()
		p.mutex.Lock()
		defer p.mutex.Unlock()
		// A job that has changed nothing is tried again only at the next tick.
		p.working = false
		if !reflect.DeepEqual(before, p.holdingsState()) {
			p.wake()
		}
	}()
}

// nextJob needs the lock.
func (p *Pod) nextJob(now time.Time) func(context.Context) {
	var owed, awaited []int
	layout, sweep, timing := p.holdings.State().Layout, p.holdings.Sweep(), p.options.Timing
	if p.holdings.InMove(layout.Epoch) {
		owed, awaited = p.holdings.Due(), p.holdings.Awaited()
	}
	if p.progress.epoch != layout.Epoch || p.progress.owed != len(owed) {
		p.progress = progress{epoch: layout.Epoch, owed: len(owed), since: now}
	}
	deadline := p.progress.since.Add(timing.Timeout)
	rested := now.Sub(p.progress.failedAt) >= min(time.Duration(p.progress.failures)*tick, timing.Stall())

	switch {
	case len(owed) > 0 && !now.Before(deadline):
		return func(context.Context) {
			slog.Warn("The move has made no progress in time, so its keys pass empty", "takers", owed)
			_ = p.updateHoldings(func(m *holdings.Machine) { m.Surrender(layout.Epoch, owed, 0) })
		}
	case len(owed) > 0 && rested:
		return func(ctx context.Context) {
			if err := p.giveKeys(ctx, layout, owed, deadline); err != nil {
				slog.Warn("Could not give keys, and serving them on", "takers", owed, "error", err)
				_ = p.update(func() { p.progress.failures, p.progress.failedAt = p.progress.failures+1, time.Now() })
			}
		}
	case sweep != nil:
		return func(ctx context.Context) { p.sweep(ctx, sweep) }
	case len(awaited) > 0:
		return func(ctx context.Context) { p.askGivers(ctx, layout, awaited) }
	}
	return nil
}

func (p *Pod) giveKeys(ctx context.Context, layout contract.Layout, owed []int, deadline time.Time) error {
	shards, takers, err := p.callTakers(ctx, layout, someOf(owed))
	if len(takers) == 0 {
		return cmp.Or(err, errors.New("no taker is ready"))
	}
	own := p.options.Directory.Self().Shard
	var g *gift
	g = &gift{
		pod: p, takers: takers,
		part: &part{share: float64(len(takers)) / float64(layout.To), takerOf: func(key []byte) int {
			if route := holdings.HashOf(key).Route(layout, own); route.Giver == own {
				return slices.Index(shards, route.Taker)
			}
			return -1 // a leftover
		}},
		deadlines: func() role.Deadlines { return role.Deadlines{CopyBy: deadline, Overtime: p.options.Timing.Stall()} },
		surrender: func(contract.Outcome, *steps.Order) bool {
			return p.holdings != nil && p.holdings.Surrender(layout.Epoch, shards, g.copied)
		},
		reach: func(step steps.Step) bool {
			slog.Info("Move step", "step", step, "takers", shards)
			faults.Stall(string(p.options.Dir), "Move"+string(step))
			return true
		},
	}
	outcome, failure := g.give(ctx)
	g.finish(outcome, failure)
	if failure != nil {
		return failure
	}
	slog.Info("Gave keys", "takers", shards, "result", outcome.Result, "seconds", outcome.Seconds,
		"pauseSeconds", outcome.PauseSeconds)
	return nil
}

// callTakers returns those that are ready, with their shards by the same index.
func (p *Pod) callTakers(
	ctx context.Context, layout contract.Layout, owed []int,
) (shards []int, takers []taker, failure error) {
	hello := peer.Hello{Purpose: peer.ToGive, Layout: layout, Giver: p.options.Directory.Self().Shard}
	ready, failures := make([]taker, len(owed)), make([]error, len(owed))
	var calling sync.WaitGroup
	for i, shard := range owed {
		calling.Go(func() {
			conn, answer, err := p.options.Directory.CallOwner(ctx, shard, hello)
			failures[i] = err
			if err != nil {
				return
			}
			p.Learn(answer.State.Latest)
			if answer.Accepted {
				ready[i] = taker{conn, transfer.Clock{Unix: answer.Unix, At: time.Now()}}
			} else {
				conn.Cut()
			}
		})
	}
	calling.Wait()
	for i, t := range ready {
		if t.conn != nil {
			shards, takers = append(shards, owed[i]), append(takers, t)
		}
	}
	return shards, takers, cmp.Or(failures...)
}

func (p *Pod) sweep(ctx context.Context, sweep *holdings.Sweep) {
	faults.Stall(string(p.options.Dir), "Sweeping")
	deleted, err := 0, p.settle(ctx)
	if err == nil {
		deleted, err = p.deleteLeftovers(ctx, sweep)
	}
	if err == nil {
		err = p.passOn(ctx, chore{Sweep: sweep})
	}
	if err != nil {
		slog.Warn("Could not delete leftovers", "error", err)
		return
	}
	slog.Info("Deleted leftovers", "items", deleted)
	_ = p.updateHoldings(func(m *holdings.Machine) { m.Swept(sweep) })
}

func (p *Pod) deleteLeftovers(ctx context.Context, sweep *holdings.Sweep) (deleted int, err error) {
	if faults.On(string(p.options.Dir), "keep-leftovers") {
		return 0, nil
	}
	return p.options.Memcached.Delete(ctx, func(key []byte) bool { return sweep.Deletes(holdings.HashOf(key)) })
}

// askGivers finds those that have surrendered with no copy, or whose grant was lost.
func (p *Pod) askGivers(ctx context.Context, layout contract.Layout, givers []int) {
	var asking sync.WaitGroup
	for _, giver := range someOf(givers) {
		asking.Go(func() {
			conn, answer, err := p.options.Directory.CallOwner(ctx, giver, peer.Hello{Purpose: peer.ToAsk, Layout: layout})
			if err == nil {
				conn.Cut()
				_ = p.updateHoldings(func(m *holdings.Machine) { m.Observe(*answer.State) })
			}
		})
	}
	asking.Wait()
}
