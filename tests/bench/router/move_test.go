//go:build agent

package router_test

import (
	"fmt"
	"testing"

	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

// BenchmarkMove gives what going from three shards to four takes, at two sizes.
func BenchmarkMove(b *testing.B) {
	for _, keys := range []int{200_000, 2_000_000} {
		b.Run(fmt.Sprint(keys, "-keys"), func(b *testing.B) {
			for b.Loop() {
				cache := rig.NewCache(b, options(), spec, 3, 1)
				must.Succeed(b, (&history.Stock{Keys: keys}).Fill(b.Context(), cache.Dial))
				before := cache.Pod(0).Memory().Peak
				cache.Scale(4)
				cache.AwaitRest()
				taken := cache.Pod(3).Report().Holdings.Taken
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(taken.Items), "moved")
				b.ReportMetric(taken.Seconds, "seconds")
				b.ReportMetric(taken.PauseSeconds*1000, "pause-ms")
				b.ReportMetric(cache.Pod(0).Memory().Peak-before, "giver-MiB")
			}
		})
	}
}
