// Package autoscaling decides when a cache gets another number of shards, by their curves. It is pure.
package autoscaling

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract/curve"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// scaleUpAfter is as long as a busy cache's curve takes to forget a burst.
const scaleUpAfter = 30 * time.Second

// GoalOf repeats the schema's defaults.
func GoalOf(spec *cachev1.Autoscaling) curve.Goal {
	return curve.Goal{
		MinReplicas: int(max(spec.MinReplicas, 1)), MaxReplicas: int(spec.MaxReplicas),
		AvoidableMisses: float64(cmp.Or(spec.AvoidableMissPercent, 2)) / 100,
	}
}

// IsAtRest is false during a move, a rollout or a fault. So it is for a cache that is paused, or scaled to zero.
func IsAtRest(cache *cachev1.Memcached) bool {
	status, replicas := &cache.Status, int(ptr.Deref(cache.Spec.Replicas, 0))
	ready := verdict.ConditionOf(status.Conditions, cachev1.ConditionReady)
	return status.ServiceState == cachev1.StateReady && ready.Reason == cachev1.ReasonServing &&
		status.ObservedGeneration == cache.Generation && status.Sharding == cachev1.ShardingServer &&
		replicas > 0 && len(status.Shards) == replicas && cache.DeletionTimestamp == nil &&
		!slices.ContainsFunc(status.Shards, func(s cachev1.ShardStatus) bool {
			return s.State != cachev1.ShardServing || s.Backup != nil && s.Backup.State != cachev1.BackupInSync
		})
}

// Trend is advice that has pointed the same way, without a break. Its zero value is none.
type Trend struct {
	// Generation is the cache's. Replicas is what it is to have.
	Generation int64
	Replicas   int
	Since      time.Time
}

// Change is a new number of shards.
type Change struct {
	Replicas int
	// Why gives the figures.
	Why string
}

// Decide takes a cache that has autoscaling, the curves that its shards have just given, and the last call's trend.
func Decide(cache *cachev1.Memcached, curves curve.Cache, last Trend, now time.Time) (Trend, *Change) {
	if !IsAtRest(cache) {
		return Trend{}, nil
	}
	goal, replicas := GoalOf(cache.Spec.Autoscaling), len(cache.Status.Shards)
	if within := min(max(replicas, goal.MinReplicas), goal.MaxReplicas); within != replicas {
		return Trend{}, &Change{within, fmt.Sprintf("Scaling from %d to %d shards, since spec.autoscaling allows %d to %d.",
			replicas, within, goal.MinReplicas, goal.MaxReplicas)}
	}
	isOfOthers := func(s curve.Shard) bool { return s.Shards != replicas }
	if len(curves) != replicas || slices.ContainsFunc(curves, isOfOthers) || curves.Idle() {
		return Trend{}, nil
	}

	advice := curves.Advise(replicas, goal)
	trend, wait := Trend{Generation: cache.Generation, Replicas: advice.Replicas, Since: now}, scaleUpAfter
	way := cmp.Compare(trend.Replicas, replicas)
	goesOn := last.Generation == cache.Generation && cmp.Compare(last.Replicas, replicas) == way
	switch {
	case way == 0:
		return Trend{}, nil
	case way < 0:
		wait = time.Duration(ptr.Deref(cache.Spec.Autoscaling.ScaleDownAfterSeconds, 1800)) * time.Second
		if goesOn { // it must do for the busiest moment
			trend.Replicas = max(trend.Replicas, last.Replicas)
		}
	}
	if goesOn {
		trend.Since = last.Since
	}
	if now.Sub(trend.Since) < wait {
		return trend, nil
	}
	then := curves.At(float64(trend.Replicas) / float64(replicas)).HitRate
	return trend, &Change{trend.Replicas, fmt.Sprintf(
		"Scaling from %d to %d shards. Of the last %.0f reads, %.1f%% were hits, and %.1f%% were misses that %d shards "+
			"would have avoided. With %d, those should be %.1f%% and %.1f%%, where %.0f%% may be avoidable.",
		replicas, trend.Replicas, curves.Reads(), 100*advice.Now, 100*(advice.Best-advice.Now), goal.MaxReplicas,
		trend.Replicas, 100*then, 100*(advice.Best-then), 100*goal.AvoidableMisses)}
}
