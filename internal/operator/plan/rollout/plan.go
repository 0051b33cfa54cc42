// Package rollout has plan's rules for changing a cache's pods: how each shard stands, which moves next, how many a
// drain may take, and what clients are told meanwhile. It is pure: no client, and no clock.
package rollout

import (
	"cmp"
	"slices"
	"time"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// recheckInterval is for steps that may end by time alone.
const recheckInterval = 10 * time.Second

// Mode is what may be done to a cache's pods.
type Mode uint8

const (
	// Follow takes the shards to the target.
	Follow Mode = iota
	// Freeze keeps the cache in repair as it is, since its spec cannot be followed.
	Freeze
)

// Goal is what a rollout works toward.
type Goal struct {
	Mode Mode
	// Target is the revision for every shard. It is nil for a cache that never had a usable spec.
	Target   *resources.Revision
	Replicas int
	// Pause is how long a restarted shard has to warm up before the next goes.
	Pause time.Duration

	// Routing is the cache's next layout, if it has one. While it is Scaling, or waits for its first routers, a rollout
	// only replaces pods that fail.
	Routing contract.Layout
	Scaling bool
	// OneAddress means that clients may be given that, and not a list.
	OneAddress bool
	// RoutersRolling means that not all routers are the target's yet.
	RoutersRolling bool
	// RoutersLeaving means that the target has none, and some still serve.
	RoutersLeaving bool
	// RouterHold, if set, keeps them as they are.
	RouterHold *resources.RouterHold
}

// Plan says what each shard should run after this reconcile, and how long until time alone changes
// that. It keeps nothing between calls, so a rollout survives a restart of the operator.
func Plan(
	shards []Shard, g Goal, recorded []*resources.Revision, now time.Time,
) (desired resources.Desired, wait time.Duration) {
	if g.Target == nil {
		return desired, 0
	}
	desired.Target, desired.Routing, desired.RouterHold = g.Target, g.Routing, g.RouterHold
	desired.Earlier = slices.DeleteFunc(slices.Clone(recorded), func(r *resources.Revision) bool {
		return r.Name == g.Target.Name
	})
	shards = slices.Clone(shards)
	var next []int
	if g.Mode == Follow {
		shards, wait = withoutLingering(shards)
		startNewShards(shards, g.Target)
		var pause time.Duration
		next, pause = nextShards(shards, g, now)
		wait = Sooner(wait, pause)
		for _, i := range next {
			shards[i].Revision, shards[i].Complete = g.Target, false
		}
	}
	if len(next) == 0 {
		wait = Sooner(wait, releaseRepair(shards, g, now))
	}

	return desired, Sooner(wait, describe(&desired, shards, g))
}

// describe completes what is desired from the shards as they are to be.
func describe(desired *resources.Desired, shards []Shard, g Goal) (wait time.Duration) {
	done := !g.RoutersRolling
	for i, s := range shards {
		desired.Shards = append(desired.Shards, s.Revision)
		if s.Edited {
			desired.Waiting = append(desired.Waiting, i)
		}
		done = done && s.Complete && s.Runs(g.Target)
		// A shard that lacks only a node is one that a drain has taken, and must be given back before the next goes.
		if s.Problem != nil && s.Problem.Reason != cachev1.ReasonUnschedulable && s.Pods > 0 {
			desired.Down += s.lacks()
		}
		wait = Sooner(wait, s.RecheckIn)
	}
	desired.Published = published(g, done && !slices.ContainsFunc(shards, func(s Shard) bool { return s.NoService }))
	// Until every shard has arrived, a reverted spec must find the pod that it had before. Routers keep their
	// policy, and their way to the shards, by their revision.
	if done && !g.RoutersLeaving {
		desired.Earlier = nil
	}
	if g.Scaling || g.RoutersRolling {
		wait = Sooner(wait, recheckInterval)
	}
	return wait
}

// published leaves clients their way in until every shard has arrived. Routers come first and go last, since a shard
// behind them may have no room for their clients.
func published(g Goal, arrived bool) resources.Endpoint {
	e := g.Target.Published
	if arrived {
		e = g.Target.Endpoint
	}
	e.Routed = g.OneAddress && (e.Routed || g.Target.Endpoint.Routed && !g.RoutersRolling)
	e.Hashed = g.OneAddress && !e.Routed
	return e
}

// withoutLingering holds back new shards from the first that still has a pod from before it was scaled away. That
// pod would hand over values which clients have since written to other shards. A cache with no shard starts them all
// together.
func withoutLingering(shards []Shard) ([]Shard, time.Duration) {
	first := slices.IndexFunc(shards, func(s Shard) bool { return s.Lingering })
	if first < 0 || slices.ContainsFunc(shards[first:], func(s Shard) bool { return s.Exists || s.Revision != nil }) {
		return shards, 0
	}
	if !shards[0].Exists && shards[0].Revision == nil {
		return nil, shards[first].RecheckIn
	}
	return shards[:first], shards[first].RecheckIn
}

// startNewShards gives them the target, unless that is failing while another revision, no less strict, works.
func startNewShards(shards []Shard, target *resources.Revision) {
	start := target
	if slices.ContainsFunc(shards, func(s Shard) bool { return s.Runs(target) && s.Problem != nil }) {
		works := func(s Shard) bool {
			return s.Complete && s.Revision != nil && s.Revision.Endpoint.AsStrictAs(target.Endpoint)
		}
		if i := slices.IndexFunc(shards, works); i >= 0 {
			start = shards[i].Revision
		}
	}
	for i, s := range shards {
		if s.Revision == nil && !s.Exists {
			shards[i].Revision = start
		}
	}
}

// nextShards picks the shards that move to the target now: one, unless they have nothing to lose.
func nextShards(shards []Shard, g Goal, now time.Time) (next []int, wait time.Duration) {
	var outdated []int
	busy := false
	for i, s := range shards {
		if !s.Runs(g.Target) {
			outdated = append(outdated, i)
		}
		busy = busy || s.Edited || s.Runs(g.Target) && !s.Complete
	}

	// A successor that fails is replaced at once: it may hold the very quota that another shard waits
	// for. Shards that are down move together, but not onto a target that has yet to prove itself.
	for _, i := range outdated {
		if s := shards[i]; s.Problem != nil && (s.Serving && s.Replacing || !busy) {
			next = append(next, i)
		}
	}
	if len(next) > 0 || busy || g.Scaling || len(outdated) == 0 {
		return next, 0
	}

	first := slices.MinFunc(outdated, func(a, b int) int { return cmp.Compare(turn(shards[a]), turn(shards[b])) })
	if wait = pauseLeft(shards, first, g.Pause, now); wait > 0 {
		return nil, wait
	}
	return []int{first}, 0
}

// releaseRepair lets one shard that was edited by hand go back to its revision, which restarts it. Unlike
// a step of a rollout, that does not wait for a failing shard or a usable spec.
func releaseRepair(shards []Shard, g Goal, now time.Time) (wait time.Duration) {
	next := slices.IndexFunc(shards, func(s Shard) bool { return s.Edited })
	changingPods := func(s Shard) bool { return s.Exists && !s.Complete && !s.Edited && s.Problem == nil }
	if next < 0 || slices.ContainsFunc(shards, changingPods) {
		return 0
	}
	wait = pauseLeft(shards, next, g.Pause, now)
	shards[next].Edited = wait > 0
	return wait
}

// pauseLeft is how long the next shard must wait for the others to warm up. A first step never waits.
func pauseLeft(shards []Shard, next int, pause time.Duration, now time.Time) (left time.Duration) {
	underWay := slices.ContainsFunc(shards, func(s Shard) bool {
		return s.Revision != shards[next].Revision && !s.Runs(shards[next].Revision) || s.Edited != shards[next].Edited
	})
	for i, s := range shards {
		if pause > 0 && underWay && i != next {
			// The time of readiness was rounded down to the second.
			left = max(left, s.ReadyAt.Add(pause+time.Second).Sub(now))
		}
	}
	return left
}

// turn puts first a shard that is already between two pods, so that no second one joins it.
func turn(s Shard) int {
	switch {
	case s.Replacing:
		return 0
	case !s.Complete:
		return 1
	}
	return 2
}

// Sooner returns the shorter of two waits, where zero means none.
func Sooner(a, b time.Duration) time.Duration {
	if a <= 0 || b > 0 && b < a {
		return max(b, 0)
	}
	return a
}
