package curve

import "github.com/example/memcached-operator/internal/contract"

const (
	// smallest is where a curve begins, as a multiple of the present size.
	smallest = 0.125
	// A smaller cache must still do at this share of its size. Without that margin, the curve's own error could have a
	// steady load scale it in and out for ever.
	margin = 0.9
)

// Goal is what a cache's size is chosen for.
type Goal struct {
	MinReplicas, MaxReplicas int
	// AvoidableMisses is the share of reads that may miss, and would not at MaxReplicas.
	AvoidableMisses float64
}

// DefaultGoal is for a cache that has no autoscaling.
func DefaultGoal(replicas int) Goal {
	return Goal{MinReplicas: 1, MaxReplicas: min(4*replicas, contract.MaxShards), AvoidableMisses: 0.02}
}

// Advice is a number of shards, and the figures behind it.
type Advice struct {
	Replicas int
	// These are the hit rates at the present size, and at the Goal's MaxReplicas.
	Now, Best float64
	// IsFilling means that too many keys are new to tell whether fewer shards would do.
	IsFilling bool
}

// Advise picks the fewest shards that meet the goal. With too little data, that is as many as there are.
func (c Cache) Advise(replicas int, goal Goal) Advice {
	size := func(shards int) float64 { return float64(shards) / float64(max(replicas, 1)) }
	best := c.At(size(goal.MaxReplicas))
	a := Advice{Replicas: replicas, Now: c.At(1).HitRate, Best: best.HitRate}
	a.IsFilling = best.Filling > goal.AvoidableMisses
	if c.Enough() {
		// A gain that has been measured is sure, but a loss may be yet to show.
		fits := func(size float64) bool { return best.HitRate-c.At(size).HitRate <= goal.AvoidableMisses }
		staysFit := func(size float64) bool {
			return size >= smallest && best.HitRate+best.Filling-c.At(size).HitRate <= goal.AvoidableMisses
		}
		for a.Replicas < goal.MaxReplicas && !fits(size(a.Replicas)) {
			a.Replicas++
		}
		for a.Replicas <= replicas && a.Replicas > goal.MinReplicas && staysFit(margin*size(a.Replicas-1)) {
			a.Replicas--
		}
	}
	return a
}
