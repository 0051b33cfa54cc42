package move

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/faults"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/shards"
	"github.com/example/memcached-operator/internal/contract"
)

const retryInterval = 200 * time.Millisecond

// Run answers routers and other shards on the listener, and does the shard's work in each move, until ctx ends.
func (m *Mover) Run(ctx context.Context, listener net.Listener) {
	go peer.Serve(ctx, listener, m.options.Directory.Identity(m.options.Shard), m.answer)
	var giving progress
	for ticks := time.Tick(retryInterval); ctx.Err() == nil; {
		m.inTurn(func(ctx context.Context) { m.work(ctx, &giving) })
		select {
		case <-ticks:
		case <-m.changed:
		case <-ctx.Done():
		}
	}
}

// progress is how a giver has fared since it last surrendered.
type progress struct {
	epoch    int64
	owed     int
	since    time.Time
	failures int
	failedAt time.Time
}

func (m *Mover) work(ctx context.Context, p *progress) {
	var (
		layout        contract.Layout
		sweep         *holdings.Sweep
		owed, awaited []int
	)
	_ = m.update(func(machine *holdings.Machine) {
		if layout, sweep = machine.State().Layout, machine.Sweep(); machine.InMove(layout.Epoch) {
			owed, awaited = machine.Owed(), machine.Awaited()
		}
	})
	if p.epoch != layout.Epoch || p.owed != len(owed) {
		*p = progress{epoch: layout.Epoch, owed: len(owed), since: time.Now()}
	}

	switch {
	case len(owed) > 0 && time.Since(p.since) >= m.options.Timing.Timeout:
		slog.Warn("The move has made no progress in time, so its keys pass empty", "takers", owed)
		_ = m.update(func(machine *holdings.Machine) { machine.Surrender(layout.Epoch, owed) })
	case len(owed) > 0 && time.Since(p.failedAt) >= min(time.Duration(p.failures)*retryInterval, m.options.Timing.Stall()):
		if err := m.give(ctx, layout, owed, p.since.Add(m.options.Timing.Timeout)); err != nil {
			slog.Warn("Could not give keys, and serving them on", "takers", owed, "error", err)
			p.failures, p.failedAt = p.failures+1, time.Now()
		}
	case sweep != nil:
		m.sweep(ctx, sweep)
	case len(awaited) > 0:
		m.askGivers(ctx, layout, awaited)
	}
}

func (m *Mover) sweep(ctx context.Context, sweep *holdings.Sweep) {
	faults.Stall(m.options.Dir, "Sweeping")
	// A change that was admitted before a surrender must not land behind the sweep.
	barrier, cancel := context.WithTimeout(ctx, m.options.Timing.Stall())
	defer cancel()
	deleted, err := 0, m.relay.AwaitChanges(barrier)
	if err == nil && !faults.On(m.options.Dir, "keep-leftovers") {
		deleted, err = m.options.Memcached.Delete(ctx, func(key []byte) bool { return sweep.Deletes(holdings.HashOf(key)) })
	}
	if err != nil {
		slog.Warn("Could not delete leftovers", "error", err)
		return
	}
	slog.Info("Deleted leftovers", "items", deleted)
	_ = m.update(func(machine *holdings.Machine) { machine.Swept(sweep) })
}

// askGivers finds those that have surrendered with no copy, or whose grant was lost.
func (m *Mover) askGivers(ctx context.Context, layout contract.Layout, givers []int) {
	var asking sync.WaitGroup
	for _, giver := range someOf(givers) {
		asking.Go(func() {
			conn, answer, err := m.options.Directory.Call(ctx, giver, shards.Call{Purpose: shards.ToAsk, Layout: layout})
			if err == nil {
				conn.Cut()
				_ = m.update(func(machine *holdings.Machine) { machine.Observe(*answer.State) })
			}
		})
	}
	asking.Wait()
}
