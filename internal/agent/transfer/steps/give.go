// Package steps is how items pass from a pod that serves them to another: note the keys that change, copy, catch up,
// hold the clients, surrender, grant. A handover takes these steps for a whole shard, and a move for some of its keys.
package steps

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/contract"
)

const (
	// MaxPause leaves 100 ms for the grant, and with that stays well under gomemcache's timeout of 500 ms.
	MaxPause = 300 * time.Millisecond
	// A pause that is too short lets the clients go on, and is tried again. After shortPauses each is twice the last.
	shortPauses = 3
	maxPauses   = 6
	// confirmTimeout is for an order that gives the other side nothing to do.
	confirmTimeout = time.Second
)

// Sender is what Rounds need of their pod.
type Sender interface {
	// Deadline is when the copy must end.
	Deadline() time.Time
	// Confirm sends an order, and returns how many items the successor then holds.
	Confirm(o Order, within time.Duration) (items int64, err error)
}

// Owner is what a giver needs of its pod.
type Owner interface {
	Sender
	// Follow begins to note the keys that change. It returns when every change that it has missed has finished.
	Follow(ctx context.Context, pace relay.Pace) (ChangeLog, error)
	// Open begins a copy to the successor.
	Open(ctx context.Context) (Contents, error)

	// Hold makes clients' changes wait, until Resume.
	Hold()
	Resume()
	// Surrender passes the point of no return, and saves the outcome to report if the agent gets no further.
	Surrender(unconfirmed contract.Outcome) error
	// Reach logs a step. It is false only at Held, where a test's fault can skip the last round.
	Reach(Step) bool
}

// Items are the owner's, on their way to another pod. See transfer.Source.
type Items interface {
	CopyAll(ctx context.Context, between func() error) error
	CopyKeys(keys []string) error
	DeleteKeys(keys []string) error
	Dropped() int64
}

// Contents are all that a successor takes over.
type Contents interface {
	Items
	// PendingFlush is in how many seconds a delayed flush_all falls due, or 0. It returns ErrFlushDue if one has.
	PendingFlush() (int64, error)
}

// ChangeLog is one reader of the keys that clients change.
type ChangeLog interface {
	// Pressing reports whether Take is due.
	Pressing() bool
	// Take returns the keys noted since the last call, once their commands have finished, and sets the pace for the next.
	Take(ctx context.Context, pace relay.Pace) (relay.Changes, error)
	Close()
}

// giver is the owner's side of one attempt at a handover.
type giver struct {
	owner Owner
	// stall is how long the successor waits for a sign of life.
	stall    time.Duration
	began    time.Time
	outcome  contract.Outcome
	contents Contents
	rounds   *Rounds
}

// Give passes the items on. An error means that the pod has not surrendered, and serves on.
func Give(ctx context.Context, o Owner, stall time.Duration) (contract.Outcome, error) {
	g := &giver{owner: o, stall: stall, began: time.Now(), outcome: contract.Outcome{Result: contract.Moved}}
	barrier, cancel := context.WithTimeout(ctx, stall/2)
	defer cancel()
	changes, err := o.Follow(barrier, FirstPace)
	if err != nil {
		return g.outcome, err
	}
	defer changes.Close()
	if err = g.copy(ctx, changes); err == nil {
		err = g.switchOver(ctx)
	}
	return g.outcome, err
}

// copy brings the successor to within a round of the owner, while clients are served.
func (g *giver) copy(ctx context.Context, changes ChangeLog) (err error) {
	g.owner.Reach(Noting)
	if g.contents, err = g.owner.Open(ctx); err != nil {
		return err
	}
	g.rounds = NewRounds(g.owner, changes, g.contents, g.stall)
	if g.outcome, err = g.rounds.CopyAll(ctx, func() { g.owner.Reach(Copying) }); err != nil {
		return err
	}
	g.owner.Reach(Copied)
	return nil
}

func (g *giver) switchOver(ctx context.Context) error {
	for try := 1; try <= maxPauses; try++ {
		if err := g.rounds.CatchUp(ctx); err != nil {
			return err
		}
		g.owner.Reach(CaughtUp)
		if err := g.pause(ctx, MaxPause<<max(0, try-shortPauses)); !errors.Is(err, errNoPause) {
			return err
		}
	}
	return errNoPause
}

// pause holds the clients, makes the successor the same as the owner, and grants it the shard. If that takes longer
// than the limit, the clients go on at once, and the round ends as any other.
func (g *giver) pause(ctx context.Context, limit time.Duration) error {
	paused := time.Now()
	g.owner.Hold()
	release := sync.OnceFunc(g.owner.Resume)
	defer release()
	timer := time.AfterFunc(limit, release)
	err := g.lastRound(ctx)
	switch inTime := timer.Stop(); {
	case err != nil:
		return err
	case !inTime:
		return errNoPause
	}
	if shed := g.rounds.shed(); shed > 0 && g.outcome.Result == contract.Moved {
		g.outcome.Result, g.outcome.Reason = contract.Partial, contract.TooBusy
		g.outcome.Detail = fmt.Sprintf("up to %d large values were left behind, as they were set faster than "+
			"they could be copied", shed)
	}
	return g.grant(paused)
}

func (g *giver) lastRound(ctx context.Context) error {
	if g.owner.Reach(Held) {
		if _, err := g.rounds.Run(ctx); err != nil {
			return err
		}
	}
	flushIn, err := g.contents.PendingFlush()
	if err == nil {
		last := Order{Verb: VerbSync, FlushIn: flushIn, Copy: 1 + rand.N[holdings.CopyID](math.MaxUint32)}
		g.outcome.Items, err = g.owner.Confirm(last, g.stall)
	}
	return err
}

// grant surrenders first. If the grant is then lost, the shard has no owner until one claims it.
func (g *giver) grant(paused time.Time) error {
	unconfirmed := Fail(contract.Interrupted, "the successor did not confirm that it had taken over").Outcome()
	if err := g.owner.Surrender(unconfirmed); err != nil {
		return err
	}
	g.owner.Reach(Surrendered)

	stamp := func() {
		g.outcome.Seconds, g.outcome.PauseSeconds = time.Since(g.began).Seconds(), time.Since(paused).Seconds()
	}
	stamp()
	defer stamp()
	if _, err := g.owner.Confirm(Order{Verb: VerbGrant, Outcome: g.outcome}, confirmTimeout); err != nil {
		g.outcome = unconfirmed
		g.outcome.Detail += fmt.Sprintf(": %v", err)
	}
	return nil
}
