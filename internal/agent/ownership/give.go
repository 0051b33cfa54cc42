package ownership

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

// gift is one attempt to pass items on: the whole shard to a successor, or some keys to other shards. Its takers share
// one listing of the shard, and one pause.
type gift struct {
	pod    *Pod
	takers []taker
	// part is nil if the whole shard goes to the one taker. memory is then that taker's room for items.
	part   *part
	memory int64

	deadlines func() role.Deadlines
	// surrender is part of an update. It fills in what the grant is to carry, and fails if it is too late.
	surrender func(unconfirmed contract.Outcome, grant *steps.Order) bool
	// reach is Reach of steps.Owner.
	reach func(steps.Step) bool

	source *transfer.Source
	grant  steps.Order
	// copied names the last pause.
	copied holdings.CopyID
	// commit keeps the takers' connections open from now on, unless they have been cut.
	commit func() bool
}

type taker struct {
	conn  *peer.Conn
	clock transfer.Clock
}

// part is about a share of the keys. takerOf gives the index of each one's taker, or -1 for a key that stays.
type part struct {
	share   float64
	takerOf func(key []byte) int
}

// give runs the steps, and the caller ends them with finish. The end of ctx interrupts them only until the surrender:
// after that, a grant that did not arrive would cost the items.
func (g *gift) give(ctx context.Context) (contract.Outcome, *steps.Failure) {
	for _, t := range g.takers {
		t.conn.Stall = g.pod.options.Timing.Stall()
	}
	g.commit = context.AfterFunc(ctx, g.cut)
	outcome, err := steps.Give(ctx, g, g.pod.options.Timing.Stall())
	if err != nil {
		return outcome, steps.Explain(err, contract.Interrupted)
	}
	return outcome, nil
}

// finish sends the last word.
func (g *gift) finish(outcome contract.Outcome, failure *steps.Failure) {
	last := steps.Order{Verb: steps.VerbDone, Outcome: outcome}
	if failure != nil {
		last = steps.Order{Verb: steps.VerbAbandon, Failure: failure}
	}
	for _, t := range g.takers {
		_ = peer.Send(t.conn, last)
	}
	g.cut()
}

func (g *gift) cut() {
	for _, t := range g.takers {
		t.conn.Cut()
	}
}

func (g *gift) Follow(ctx context.Context, pace relay.Pace) (steps.ChangeLog, error) {
	var only func([]byte) bool
	if g.part != nil {
		only = func(key []byte) bool { return g.part.takerOf(key) >= 0 }
	}
	return g.pod.options.Relay.Follow(ctx, pace, only)
}

func (g *gift) Open(ctx context.Context) (_ steps.Contents, err error) {
	var targets []transfer.Target
	for _, t := range g.takers {
		targets = append(targets, transfer.Target{Sink: t.conn.Data(), Clock: t.clock})
	}
	flushes := g.pod.watchFlushes()
	if memcached := g.pod.options.Memcached; g.part == nil {
		g.source, err = memcached.Read(ctx, targets[0].Sink, targets[0].Clock)
	} else {
		g.source, err = memcached.ReadPart(ctx, targets, g.part.takerOf, g.part.share)
	}
	if err == nil {
		g.source.Survivors = flushes.began
	}
	return giftContents{g.source, flushes, g}, err
}

type giftContents struct {
	*transfer.Source
	flushes
	gift *gift
}

func (c giftContents) CopyAll(ctx context.Context, between func() error) error {
	g := c.gift
	bulk := transfer.Bulk{
		Memory: g.memory, Idle: g.pod.options.Relay.IdleTimes(),
		Deadline: g.Deadline, Overtime: g.deadlines().Overtime, Between: between,
	}
	if g.part != nil {
		bulk.AskRoom = func(need transfer.Need) (float64, error) { return g.askRoom(ctx, need, between) }
	}
	return c.Source.CopyAll(ctx, bulk)
}

func (g *gift) Confirm(order steps.Order, within time.Duration) (items int64, err error) {
	g.copied = cmp.Or(order.Copy, g.copied)
	order.Outcome.Dropped /= int64(len(g.takers))
	for i, t := range g.takers {
		if order.Verb == steps.VerbGrant {
			order.Holdings, order.Epoch = g.grant.Holdings, g.grant.Epoch
			if g.part != nil {
				order.Outcome.Items = g.source.Copied(i) // the taker's own count includes its own keys
			}
		}
		t.conn.Stall = within
		err = cmp.Or(err, peer.Send(t.conn, order))
	}
	for _, t := range g.takers {
		if err == nil {
			var confirmed steps.Confirmation
			confirmed, err = peer.Read[steps.Confirmation](t.conn, nil)
			items += confirmed.Items
		}
	}
	return items, err
}

func (g *gift) Surrender(unconfirmed contract.Outcome) error {
	surrendered := false
	err := g.pod.update(func() { surrendered = g.commit() && g.surrender(unconfirmed, &g.grant) })
	if err != nil || !surrendered {
		return errors.Join(errors.New("the pod could not surrender"), err)
	}
	if g.part == nil {
		return nil
	}
	return g.pod.awaitBackups(g.pod.life) // clients stay held, since no change may follow a surrender that a backup has
}

func (g *gift) Deadline() time.Time        { return g.deadlines().CopyBy }
func (g *gift) Hold()                      { g.pod.options.Relay.Hold() }
func (g *gift) Resume()                    { g.pod.options.Relay.Resume() }
func (g *gift) Reach(step steps.Step) bool { return g.reach(step) }
