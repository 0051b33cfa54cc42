//go:build agent

package router_test

import (
	"slices"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/crowd"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
	"github.com/example/memcached-operator/tests/internal/server"
)

// neighbourhood is a polite client among rude ones.
type neighbourhood struct {
	name   string
	polite crowd.Polite
	rude   crowd.Neighbours
}

func neighbourhoods() []neighbourhood {
	all := []neighbourhood{
		{name: "1-at-10MBps/get", rude: crowd.Readers{Clients: 1, Values: 96, BytesPerSecond: 10e6}},
		{"300-begun-sets/set", crowd.Polite{Sets: true}, crowd.Uploaders{Clients: 300, Sent: 3, Stall: 2 * time.Second}},
	}
	for _, row := range []struct {
		name string
		crowd.Readers
	}{
		{"4-at-25MBps", crowd.Readers{Clients: 4, Values: 96, BytesPerSecond: 25e6}},
		{"30-stalled", crowd.Readers{Clients: 30, Values: 80, Stall: 2500 * time.Millisecond, Leave: true}},
		{"8-at-full-speed", crowd.Readers{Clients: 8, Values: 80, For: 1500 * time.Millisecond}},
	} {
		all = append(all, neighbourhood{name: row.name + "/get", rude: row.Readers})
		for _, style := range crowd.Styles {
			row.Style, row.SmallFirst = style, true
			all = append(all, neighbourhood{name: row.name + "/" + string(style) + "-after-small", rude: row.Readers})
		}
	}
	return all
}

// BenchmarkFairness gives a polite client's waits, and those that it has on bare memcached among the same neighbours.
func BenchmarkFairness(b *testing.B) {
	miss, memcached := misses(b), server.TCP(b, spec.Memcached...)
	must.Succeed(b, crowd.Fill(b.Context(), memcached.Dial))
	// memcached is slow to touch its pages for the first time, which would loosen the bound.
	must.Succeed(b, crowd.Uploaders{Clients: 300, Sent: 3, Stall: 3 * time.Second}.Run(b.Context(), memcached.Dial))
	onBare := map[string]waits{}
	for _, shape := range rig.Shapes {
		b.Run(string(shape), func(b *testing.B) {
			for _, n := range neighbourhoods() {
				b.Run(n.name, func(b *testing.B) {
					if _, known := onBare[n.name]; !known {
						var err error
						onBare[n.name], err = n.measure(b, memcached.Dial)
						must.Succeed(b, err)
					}
					// A cache of its own, so that no case pays for what the last one left behind.
					front, _ := shape.Start(b, options(), spec, 3)
					must.Succeed(b, crowd.Fill(b.Context(), front.Dial))
					var medians, slowest []time.Duration
					for b.Loop() {
						w, err := n.measure(b, front.Dial)
						if medians, slowest = append(medians, w.median), append(slowest, w.slowest); err != nil {
							miss(b, "%v", err)
						}
					}

					bare := onBare[n.name]
					b.ReportMetric(0, "ns/op")
					for unit, wait := range map[string]time.Duration{
						"ours-median-ms": median(medians), "ours-slowest-ms": median(slowest),
						"bare-median-ms": bare.median, "bare-slowest-ms": bare.slowest,
					} {
						b.ReportMetric(wait.Seconds()*1000, unit)
					}
					if bound := max(3*bare.slowest, 100*time.Millisecond); median(slowest) > bound {
						miss(b, "the polite client waits %v, over %v", median(slowest), bound)
					}
					if bound := max(3*bare.median, 30*time.Millisecond); median(medians) > bound {
						miss(b, "the polite client's median is %v, over %v", median(medians), bound)
					}
				})
			}
		})
	}
}

type waits struct{ median, slowest time.Duration }

func (n neighbourhood) measure(b *testing.B, dial history.Dial) (waits, error) {
	all, err := n.polite.Among(b.Context(), dial, n.rude)
	if len(all) == 0 {
		return waits{}, err
	}
	return waits{median(all), slices.Max(all)}, err
}
