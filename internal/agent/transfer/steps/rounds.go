package steps

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/contract"
)

const (
	// roundTime is how long the noted keys of one round should take, and its large values again.
	roundTime = 75 * time.Millisecond
	// roundInterval is the longest time between rounds, which also show the successor that the owner is alive.
	roundInterval = time.Second

	minWork, maxWork = 16 * relay.KeyWork, 64 << 20
	// fewKeys need no further round before the pause.
	fewKeys = 64
	// Catching up ends when so many rounds in a row have left no less to do.
	fruitlessRounds = 4
	// maxBacklog bounds the memory for the keys of large values.
	maxBacklog = 1 << 15
)

// FirstPace lets a writer wait for half of gomemcache's timeout.
var FirstPace = relay.Pace{Work: 16 << 20, Wait: 250 * time.Millisecond}

// Rounds copy the keys that clients change. They pace the writers so that each round is short, and with it the last,
// for which clients are held. Large values that a plain set wrote last slow nobody: they are deleted on the successor,
// and copied as time allows.
type Rounds struct {
	owner   Sender
	changes ChangeLog
	items   Items
	stall   time.Duration

	pace  relay.Pace
	ended time.Time
	// rest is the time that the caller is owed for the last round.
	rest time.Duration
	// backlog is the large values that the successor lacks, and forgotten counts those that it had no room for.
	backlog   map[string]struct{}
	forgotten int
}

// NewRounds takes a change log that began with FirstPace. stall is how long the other side waits for a sign of life.
func NewRounds(o Sender, changes ChangeLog, items Items, stall time.Duration) *Rounds {
	return &Rounds{
		owner: o, changes: changes, items: items, stall: stall,
		pace: FirstPace, ended: time.Now(), backlog: map[string]struct{}{},
	}
}

// shed is how many large values would be left behind, at most.
func (r *Rounds) shed() int { return len(r.backlog) + r.forgotten }

// CopyAll sends every item, with rounds between. It calls begun once the first are on their way.
func (r *Rounds) CopyAll(ctx context.Context, begun func()) (contract.Outcome, error) {
	begun = sync.OnceFunc(begun)
	err := r.items.CopyAll(ctx, func() error {
		begun()
		return r.runIfDue(ctx)
	})
	if errors.Is(err, transfer.ErrOutOfTime) {
		return contract.Outcome{Result: contract.Partial, Reason: contract.OutOfTime, Detail: err.Error()}, nil
	} else if dropped := r.items.Dropped(); dropped > 0 && err == nil {
		return contract.Outcome{Result: contract.Partial, Reason: contract.NoRoom, Dropped: dropped}, nil
	}
	return contract.Outcome{Result: contract.Moved}, err
}

// runIfDue leaves about half of the time to the caller's own work.
func (r *Rounds) runIfDue(ctx context.Context) (err error) {
	rested := time.Since(r.ended)
	if rested >= roundInterval || rested >= r.rest && r.changes.Pressing() {
		_, err = r.Run(ctx)
	}
	return err
}

// CatchUp runs rounds for as long as they gain on the writers.
func (r *Rounds) CatchUp(ctx context.Context) error {
	fewestLarge, fewestKeys := math.MaxInt, math.MaxInt
	for fruitless := 0; fruitless < fruitlessRounds; {
		keys, err := r.Run(ctx)
		large := len(r.backlog)
		if err != nil || keys <= fewKeys && large == 0 || !time.Now().Before(r.owner.Deadline()) {
			return err
		}
		fruitless++
		if large < fewestLarge || large == 0 && keys < fewestKeys {
			fewestLarge, fewestKeys, fruitless = large, keys, 0
		}
	}
	return nil
}

// Run returns how many keys had changed, once the successor has carried out all that was sent.
func (r *Rounds) Run(ctx context.Context) (keys int, err error) {
	barrier, cancel := context.WithTimeout(ctx, r.stall/2)
	defer cancel()
	asked := time.Now()
	changed, err := r.changes.Take(barrier, r.pace)
	if err != nil {
		return 0, err
	}

	began := time.Now()
	for _, key := range changed.Keys {
		delete(r.backlog, key)
	}
	if err := r.items.CopyKeys(changed.Keys); err != nil {
		return 0, err
	}
	if _, err := r.owner.Confirm(Order{Verb: VerbSync}, r.stall); err != nil {
		return 0, err
	}
	r.pace = nextPace(r.pace, changed.Work, time.Since(began))

	err = r.copyLarge(changed.Large)
	// Among thousands of busy clients, the wait for their commands is most of a round.
	r.ended, r.rest = time.Now(), began.Sub(asked)+min(time.Since(began), 2*roundTime)
	return len(changed.Keys) + len(changed.Large), err
}

func (r *Rounds) copyLarge(changed []string) error {
	if err := r.items.DeleteKeys(changed); err != nil {
		return err
	}
	for _, key := range changed {
		if _, known := r.backlog[key]; known || len(r.backlog) < maxBacklog {
			r.backlog[key] = struct{}{}
		} else {
			r.forgotten++
		}
	}
	began := time.Now()
	for key := range r.backlog {
		if time.Since(began) >= roundTime {
			break
		}
		if err := r.items.CopyKeys([]string{key}); err != nil {
			return err
		}
		delete(r.backlog, key)
	}
	return nil
}

// nextPace goes by the time that a round took, since the work that was noted says nothing of the machine, or of the
// size of an item that was only touched. Writers that still outrun the rounds have to wait for longer.
func nextPace(pace relay.Pace, work int, took time.Duration) relay.Pace {
	switch {
	case took > roundTime:
		pace.Work = int(float64(min(pace.Work, work)) * roundTime.Seconds() / took.Seconds())
	case took < roundTime/2:
		pace.Work *= 2
	}
	return relay.Pace{Work: min(max(pace.Work, minWork), maxWork), Wait: max(FirstPace.Wait, 2*took)}
}
