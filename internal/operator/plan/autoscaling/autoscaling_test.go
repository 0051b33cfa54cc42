package autoscaling

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract/curve"
)

// world is a cache of four shards, which may have two to twelve.
type world struct {
	*cachev1.Memcached
	curves curve.Cache
}

// needing has even reads of so many shards' worth of keys.
func needing(shards float64) world {
	cache := &cachev1.Memcached{
		Spec: cachev1.MemcachedSpec{
			Replicas: new(int32(4)), Autoscaling: &cachev1.Autoscaling{MinReplicas: 2, MaxReplicas: 12},
		},
		Status: cachev1.MemcachedStatus{
			ServiceState: cachev1.StateReady, Sharding: cachev1.ShardingServer, ObservedGeneration: 1,
			Conditions: []metav1.Condition{{Type: cachev1.ConditionReady, Reason: cachev1.ReasonServing}},
			Shards:     slices.Repeat([]cachev1.ShardStatus{{State: cachev1.ShardServing}}, 4),
		},
	}
	cache.Generation = 1
	points := []curve.Point{{}, {Size: shards / 4, HitRate: 1}}
	return world{cache, slices.Repeat(curve.Cache{{Shards: 4, Reads: 5000, Enough: true, Points: points}}, 4)}
}

func (w world) but(change func(w *world)) world {
	change(&w)
	return w
}

// play gives each world so many rounds, ten seconds apart, until there is a change.
func play(rounds int, worlds ...world) (change *Change, after time.Duration) {
	var trend Trend
	for _, w := range worlds {
		for range rounds {
			if trend, change = Decide(w.Memcached, w.curves, trend, time.Unix(0, 0).Add(after)); change != nil {
				return change, after
			}
			after += 10 * time.Second
		}
	}
	return nil, 0
}

func TestAChangeFollowsAdviceThatHasLasted(t *testing.T) {
	spec := func(shards float64, spec cachev1.Autoscaling) []world {
		return []world{needing(shards).but(func(w *world) { w.Spec.Autoscaling = &spec })}
	}
	hasty := cachev1.Autoscaling{MaxReplicas: 9, ScaleDownAfterSeconds: new(int32)}
	lax := cachev1.Autoscaling{MaxReplicas: 12, AvoidableMissPercent: 35}
	unheard := needing(1).but(func(w *world) { w.curves = nil })
	edited := needing(1).but(func(w *world) { w.Generation, w.Status.ObservedGeneration = 2, 2 })
	for name, c := range map[string]struct {
		rounds   int
		worlds   []world
		replicas int
		after    time.Duration
	}{
		"out":                         {9, []world{needing(8.5)}, 9, 30 * time.Second},
		"out, to the latest advice":   {2, []world{needing(5.5), needing(8.5)}, 9, 30 * time.Second},
		"out, to the most":            {9, []world{needing(20)}, 12, 30 * time.Second},
		"in":                          {999, []world{needing(2.5)}, 3, 30 * time.Minute},
		"in, to the fewest":           {999, []world{needing(0.1)}, 2, 30 * time.Minute},
		"in, for the busiest moment":  {70, []world{needing(1), needing(2.5), needing(1)}, 3, 30 * time.Minute},
		"in, from the last peak":      {120, []world{needing(1), needing(3.9), needing(1), needing(1)}, 2, 70 * time.Minute},
		"in, from the last silence":   {120, []world{needing(1), unheard, needing(1), needing(1)}, 2, 70 * time.Minute},
		"in, from the last edit":      {120, []world{needing(1), edited, edited}, 2, 50 * time.Minute},
		"in, at once":                 {9, spec(0.8, hasty), 1, 0},
		"with more misses allowed":    {9, spec(10, lax), 7, 30 * time.Second},
		"up to a new minimum at once": {9, spec(1, cachev1.Autoscaling{MinReplicas: 6, MaxReplicas: 9}), 6, 0},
		"down to a new maximum":       {9, spec(9, cachev1.Autoscaling{MaxReplicas: 3}), 3, 0},
	} {
		if change, after := play(c.rounds, c.worlds...); change == nil || change.Replicas != c.replicas || after != c.after {
			t.Errorf("%s: %+v after %v, want %d after %v", name, change, after, c.replicas, c.after)
		}
	}
}

func TestNothingChanges(t *testing.T) {
	missing := cachev1.Backup{State: cachev1.BackupMissing}
	for name, change := range map[string]func(*world){
		"on too little data":     func(w *world) { w.curves[1].Enough = false },
		"when idle":              func(w *world) { w.curves[1].Idle = true },
		"with a shard unheard":   func(w *world) { w.curves = w.curves[1:] },
		"by another layout":      func(w *world) { w.curves[1].Shards = 3 },
		"in a move or a rollout": func(w *world) { w.Status.ServiceState = cachev1.StatePending },
		"in ERROR":               func(w *world) { w.Status.ServiceState = cachev1.StateError },
		"ahead of the status":    func(w *world) { w.Generation++ },
		"while paused":           func(w *world) { w.Status.Conditions[0].Reason = cachev1.ReasonPaused },
		"with a shard down":      func(w *world) { w.Status.Shards[1].State = cachev1.ShardDown },
		"with a backup missing":  func(w *world) { w.Status.Shards[1].Backup = &missing },
		"where clients hash":     func(w *world) { w.Status.Sharding = cachev1.ShardingClient },
		"at zero":                func(w *world) { w.Spec.Replicas, w.Status.Shards = new(int32), nil },
	} {
		for _, shards := range []float64{1, 9} {
			if change, _ := play(999, needing(shards).but(change)); change != nil {
				t.Errorf("%s: %+v", name, change)
			}
		}
	}
	filling := needing(1).but(func(w *world) { w.curves[0].Points[1].Filling = 0.03 })
	for name, c := range map[string]struct {
		rounds int
		worlds []world
	}{
		"at the right size":       {999, []world{needing(4.05)}},
		"if fewer would just fit": {999, []world{needing(2.95)}},
		"while it fills":          {999, []world{filling}},
		"for bursts":              {3, []world{needing(9), needing(4), needing(9), needing(1), needing(9)}},
	} {
		if change, _ := play(c.rounds, c.worlds...); change != nil {
			t.Errorf("%s: %+v", name, change)
		}
	}
}

func TestAChangeGivesItsFigures(t *testing.T) {
	const want = "Scaling from 4 to 8 shards. Of the last 20000 reads, 49.4% were hits, and 50.6% were misses that 12 " +
		"shards would have avoided. With 8, those should be 98.8% and 1.2%, where 2% may be avoidable."
	if change, _ := play(9, needing(8.1)); change.Why != want {
		t.Error(change.Why)
	}
}
