package curve

import (
	"math"
	"testing"
)

func TestAShardWithAHotKeyCountsByItsRateOfReads(t *testing.T) {
	shard := func(seconds, hitRate float64) Shard {
		points := []Point{{Size: 0.5}, {Size: 1, HitRate: hitRate}, {Size: 4, HitRate: 1}}
		return Shard{Reads: 60_000, Seconds: seconds, Enough: true, Points: points}
	}
	// One key has four fifths of the reads, and 8% of the others miss.
	cache := Cache{shard(30, 1-0.08/17), shard(510, 0.92), shard(510, 0.92), shard(510, 0.92)}
	if advice := cache.Advise(4, DefaultGoal(4)); advice.Replicas != 4 || math.Abs(advice.Now-0.984) > 1e-9 {
		t.Errorf("the advice is %+v, want 4 shards at a hit rate of 0.984", advice)
	}
	if unread := (Cache{{}}).At(1); unread.HitRate != 0 {
		t.Errorf("a cache with no reads has %+v", unread)
	}
}
