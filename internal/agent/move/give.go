package move

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/faults"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/shards"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

// peersAtOnce bounds the takers of one transfer, and the givers that a taker lets in.
const peersAtOnce = 16

// someOf picks at random, so that shards that are down keep no others waiting.
func someOf(peers []int) []int {
	rand.Shuffle(len(peers), func(i, j int) { peers[i], peers[j] = peers[j], peers[i] })
	return peers[:min(len(peers), peersAtOnce)]
}

// giving is one attempt to pass keys on. Its takers share one listing of the shard, and one pause.
type giving struct {
	*Mover
	layout   contract.Layout
	deadline time.Time
	// takers, conns and targets go by the same index.
	takers  []int
	conns   []*peer.Conn
	targets []transfer.Target
	source  *transfer.Source
}

func (m *Mover) give(ctx context.Context, layout contract.Layout, owed []int, deadline time.Time) error {
	g := &giving{Mover: m, layout: layout, deadline: deadline}
	if err := g.call(ctx, someOf(slices.Clone(owed))); len(g.takers) == 0 {
		return cmp.Or(err, errors.New("no taker is ready"))
	}
	outcome, err := steps.Give(ctx, g, leavingKeys{m.relay, g}, m.options.Timing.Stall(), nil)
	last := steps.Order{Verb: steps.VerbDone, Outcome: outcome}
	if err != nil {
		last = steps.Order{Verb: steps.VerbAbandon, Failure: steps.Explain(err, contract.Interrupted)}
	}
	for _, conn := range g.conns {
		_ = peer.Send(conn, last)
	}
	if err == nil {
		slog.Info("Gave keys", "takers", g.takers, "result", outcome.Result, "seconds", outcome.Seconds,
			"pauseSeconds", outcome.PauseSeconds)
	}
	return err
}

// call finds the takers that are ready. Their connections end with ctx.
func (g *giving) call(ctx context.Context, takers []int) (failure error) {
	var calling sync.WaitGroup
	var mutex sync.Mutex
	for _, taker := range takers {
		calling.Go(func() {
			conn, answer, err := g.options.Directory.Call(ctx, taker,
				shards.Call{Purpose: shards.ToGive, Layout: g.layout, Giver: g.options.Shard, UID: g.options.UID})
			mutex.Lock()
			defer mutex.Unlock()
			if failure = cmp.Or(failure, err); err != nil {
				return
			}
			context.AfterFunc(ctx, conn.Cut)
			if g.Learn(answer.State.Latest); answer.Accepted {
				conn.Stall = g.options.Timing.Stall()
				g.takers, g.conns = append(g.takers, taker), append(g.conns, conn)
				g.targets = append(g.targets,
					transfer.Target{Sink: conn.Data(), Clock: transfer.Clock{Unix: answer.Unix, At: time.Now()}})
			}
		})
	}
	calling.Wait()
	return failure
}

// targetOf is -1 for a key that stays, and for a leftover.
func (g *giving) targetOf(key []byte) int {
	giver, taker := holdings.HashOf(key).Candidates(g.layout)
	if giver != g.options.Shard {
		return -1
	}
	return slices.Index(g.takers, taker)
}

type leavingKeys struct {
	*relay.Relay
	giving *giving
}

func (l leavingKeys) StartNoting(ctx context.Context, pace relay.Pace) error {
	return l.StartNotingOnly(ctx, pace, func(key []byte) bool { return l.giving.targetOf(key) >= 0 })
}

func (g *giving) Open(ctx context.Context) (_ steps.Contents, err error) {
	share := float64(len(g.takers)) / float64(g.layout.To)
	g.source, err = g.options.Memcached.ReadPart(ctx, g.targets, g.targetOf, share)
	return leavingItems{g.source, g}, err
}

type leavingItems struct {
	*transfer.Source
	giving *giving
}

func (l leavingItems) CopyAll(ctx context.Context, between func() error) error {
	return l.Source.CopyAll(ctx, transfer.Bulk{
		Idle: l.giving.relay.IdleTimes(), Deadline: l.giving.Deadline, Overtime: l.giving.options.Timing.Stall(),
		Between: between,
	})
}

func (g *giving) Deadline() time.Time { return g.deadline }

func (g *giving) Confirm(order steps.Order, within time.Duration) (items int64, err error) {
	for i, conn := range g.conns {
		if conn.Stall = within; order.Verb == steps.VerbGrant {
			order.Outcome.Items = g.source.Copied(i)
		}
		err = cmp.Or(err, peer.Send(conn, order))
	}
	for _, conn := range g.conns {
		if err == nil {
			_, err = peer.Receive[steps.Confirmation](conn, nil)
		}
	}
	return 0, err
}

func (g *giving) Hold()    { g.relay.Hold() }
func (g *giving) Release() { g.relay.Resume() }

func (g *giving) Surrender(contract.Outcome) error {
	surrendered := false
	err := g.update(func(machine *holdings.Machine) { surrendered = machine.Surrender(g.layout.Epoch, g.takers) })
	if err != nil || !surrendered {
		return errors.Join(errors.New("the shard could not surrender"), err)
	}
	return nil
}

func (g *giving) Reach(step steps.Step) bool {
	slog.Info("Move step", "step", step, "takers", g.takers)
	faults.Stall(g.options.Dir, "Move"+string(step))
	return true
}

// Routers dial their own links, and keys that pass empty do so without these steps.
func (*giving) DialAhead(context.Context, func() error) error { return nil }
func (*giving) FlushDelay(context.Context) int64              { return 0 }
