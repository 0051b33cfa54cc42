// Package scaling decides a cache's next layout: as it scales, and as it changes who hashes. It is pure: no client, and
// no clock.
package scaling

import (
	"fmt"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// Observation is what is known of a cache that has a layout, or is to get one.
type Observation struct {
	// Layout is the one on record, or zero.
	Layout contract.Layout
	// Replicas is the number of shards that the spec asks for.
	Replicas int
	// Timeout is how long a step waits for what is only a courtesy.
	Timeout time.Duration
	// StartEmpty lets a cache shrink onto a shard that has no pod, and lose the keys that would go there.
	StartEmpty bool
	// Shards are those that exist, in order.
	Shards []Shard
	// Routers has the last answer of each that may be serving, which is nil until there is one.
	Routers []*contract.RouterReport
	Conversion
}

// Shard is what is known of one.
type Shard struct {
	// Holdings are its owner's, if that has been heard.
	Holdings *contract.Holdings
	// Absent means that it has no pod with contents. The next starts empty, and so has surrendered.
	Absent bool
	// Leftovers is as in its owner's report.
	Leftovers bool
}

func (o Observation) shard(i int) Shard {
	if i >= len(o.Shards) {
		return Shard{Absent: true}
	}
	return o.Shards[i]
}

// AtRest means that no agent need be asked.
func (o Observation) AtRest() bool {
	return o.Layout.Step == contract.Done && o.Layout.To == o.Replicas && len(o.Shards) <= o.Replicas &&
		o.OneAddress && !o.ToClient &&
		!slices.ContainsFunc(o.Shards, func(s Shard) bool { return s.Holdings != nil && !o.follows(s) })
}

// Decision is what follows from an Observation.
type Decision struct {
	Layout contract.Layout
	// Shards is how many must exist.
	Shards int
	// OneAddress means that clients may be given that.
	OneAddress bool
	// WaitsFor says what keeps the layout as it is, if anything.
	WaitsFor string
	// Stalled means that it has done so for long after the agents should have given up.
	Stalled bool
}

// Decide takes at most one step.
func Decide(o Observation, now time.Time) Decision {
	d, next, age := Decision{Layout: o.Layout}, o.Layout, now.Sub(time.Unix(o.Layout.Since, 0))
	o.Replicas, d.OneAddress = o.sizeForNow(), o.mayHaveOneAddress()
	switch ahead := o.newestHeard(); {
	case !o.Layout.Valid(), ahead.After(o.Layout), o.Layout.To != o.Replicas && min(o.Layout.To, o.Replicas) == 0 &&
		(!o.Layout.Moving() || o.Layout.ClientsHash()):
		// There are no keys to move, or the record is lost or out of date. The gap in epochs empties every shard that has
		// a layout.
		next = contract.Layout{Epoch: max(now.Unix(), ahead.Epoch+2), Step: contract.Done, From: o.Replicas, To: o.Replicas}
		if o.Unhashed && o.Replicas > 0 {
			next.Step, next.Converts = contract.Announced, true
		}
		d.OneAddress = !next.Converts && !o.ToClient
	case o.Layout.Converting(), o.ToClient && !o.Layout.Moving():
		next, d.WaitsFor = o.convert(age >= o.Timeout)
	case o.Layout.Step == contract.Announced:
		d.WaitsFor, next.Step = o.unawareRouters(age < o.Timeout), contract.Begun
	case o.Layout.Step == contract.Begun:
		d.WaitsFor, next.Step = o.unfinished(o.Layout.Givers(), age >= o.Timeout), contract.Done
	case o.Layout.To != o.Replicas:
		d.WaitsFor = o.unawareShards()
		next = contract.Layout{Epoch: o.Layout.Epoch + 1, Step: contract.Announced, From: o.Layout.To, To: o.Replicas}
	case !o.AtRest() && o.Replicas > 0:
		d.WaitsFor = o.unawareRouters(false)
	}
	if d.WaitsFor == "" && next != o.Layout {
		d.Layout, d.Layout.Since = next, now.Unix()
	}
	d.Stalled = o.Layout.Moving() && !o.Layout.ClientsHash() && d.WaitsFor != "" && age >= 2*o.Timeout
	d.Shards = o.shardsFor(d)
	return d
}

// shardsFor lets a shard go only once no router would look for it.
func (o Observation) shardsFor(d Decision) int {
	needed, sought := max(d.Layout.Shards(), o.Replicas), d.WaitsFor != "" || d.Layout != o.Layout
	if o.ToClient && !o.Layout.Moving() { // which waits for that shard to go
		sought = o.unawareRouters(false) != ""
	}
	if o.Replicas == 0 || !sought {
		return needed
	}
	return max(needed, min(len(o.Shards), max(o.Layout.From, o.Layout.To)))
}

// Taken sums up what the takers of the last move have said of it.
func (o Observation) Taken() (sum contract.Outcome) {
	for _, taker := range o.Layout.Takers() {
		heard := o.shard(taker).Holdings
		if heard != nil && heard.Layout.Epoch == o.Layout.Epoch && heard.Taken.Result != "" {
			sum.Add(heard.Taken)
		}
		if heard == nil || heard.Layout.Epoch != o.Layout.Epoch ||
			len(heard.Granted) < len(contract.Others(o.Layout.Givers(), taker)) {
			sum.Add(contract.Outcome{Result: contract.Empty, Reason: contract.Unreachable})
		}
	}
	return sum
}

func (o Observation) newestHeard() contract.Layout {
	newest := o.Layout
	for _, s := range o.Shards {
		if s.Holdings != nil && s.Holdings.Layout.After(newest) {
			newest = s.Holdings.Layout
		}
	}
	for _, r := range o.Routers {
		if r != nil && r.Layout.After(newest) {
			newest = r.Layout
		}
	}
	return newest
}

func (o Observation) follows(s Shard) bool {
	return s.Holdings != nil && !o.Layout.After(s.Holdings.Layout)
}

// unawareShards has every taker serve, and every giver hear from the operator that no move is under way.
func (o Observation) unawareShards() string {
	for i := range max(o.Layout.To, o.Replicas) {
		takes := o.Replicas < o.Layout.To && i < o.Replicas || o.Layout.ClientsHash()
		mustServe := i >= o.Layout.To || takes && !o.StartEmpty
		if s := o.shard(i); !o.follows(s) && (!s.Absent || mustServe) {
			return fmt.Sprintf("shard %d to serve, and say so", i)
		}
	}
	return ""
}

func (o Observation) unawareRouters(mustReachAll bool) string {
	absent := 0
	for i := range o.Layout.Shards() {
		if o.shard(i).Absent {
			absent++
		}
	}
	for _, r := range o.Routers {
		switch {
		case r == nil || o.Layout.After(r.Layout):
			return "every router to learn of the move"
		case mustReachAll && r.Unreached > absent:
			return "every router to reach every shard"
		}
	}
	return ""
}

// unfinished never gives up on a giver that may be serving. It gives up on a taker's copy once that is overdue.
func (o Observation) unfinished(givers []int, overdue bool) string {
	for _, giver := range givers {
		g := o.shard(giver)
		if g.Absent {
			continue
		}
		for _, taker := range contract.Others(o.Layout.Takers(), giver) {
			if !o.follows(g) || !slices.Contains(g.Holdings.Surrendered, taker) {
				return fmt.Sprintf("shard %d to give its keys to shard %d", giver, taker)
			}
			if t := o.shard(taker); !t.Absent && !overdue && (!o.follows(t) || !slices.Contains(t.Holdings.Granted, giver)) {
				return fmt.Sprintf("shard %d to take over the keys of shard %d", taker, giver)
			}
		}
	}
	return ""
}
