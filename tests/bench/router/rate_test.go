//go:build agent

package router_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/rig"
)

// race is a workload on one cache of ours, and on others that it is judged by.
type race struct {
	name string
	workload
	shapes []rig.Shape
	// floor is the least share of twemproxy's rate, or for a shard that is alone of memcached's.
	floor float64
	// delay is added each way between a proxy and its shards, by a TCP proxy in this process.
	delay time.Duration
	// round is short by default, so that contenders that take turns meet the same noise from the rest of the machine.
	round time.Duration
	// noDirect is for a case that says nothing about clients that hash, or where they would run out of descriptors.
	noDirect bool
}

func small(clients, keysPerGet int) workload {
	return workload{clients: clients, keysPerGet: keysPerGet, keys: 10_000, valueBytes: 100}
}

// BenchmarkRate runs a round on each contender in each iteration, and gives the medians.
func BenchmarkRate(b *testing.B) {
	miss := misses(b)
	for _, r := range []race{
		{name: "1-key", workload: small(32, 1), shapes: rig.Routed, floor: 0.8},
		{name: "50-keys", workload: small(32, 50), shapes: rig.Routed, floor: 0.85},
		{name: "1-key", workload: small(32, 1), shapes: []rig.Shape{rig.Alone}, floor: 0.65},
		{name: "50-keys", workload: small(32, 50), shapes: []rig.Shape{rig.Alone}, floor: 0.65},
		{name: "1-connection", workload: small(1, 1), shapes: rig.Shapes},
		{name: "5000-connections", workload: small(5000, 1), shapes: rig.Routed, round: time.Second, noDirect: true},
		{
			name: "1MB-values", shapes: rig.Shapes,
			workload: workload{clients: 32, keysPerGet: 1, keys: 100, valueBytes: 1_000_000},
		},
		{name: "1ms-links", workload: small(32, 1), shapes: rig.Routed, delay: time.Millisecond, noDirect: true},
	} {
		for _, shape := range r.shapes {
			b.Run(r.name+"/"+string(shape), func(b *testing.B) {
				if share, rival := r.run(b, shape); share < r.floor {
					miss(b, "%.2f of %s is below the floor of %.2f", share, rival, r.floor)
				}
			})
		}
	}
}

func (r race) run(b *testing.B, shape rig.Shape) (share float64, rival string) {
	shards := 3
	if shape == rig.Alone {
		shards = 1
	}
	own, front := ours(b, shape, shards, r.delay)
	contenders := []contender{own}
	if shape != rig.Alone {
		contenders = append(contenders, twemproxy(b, shards, r.delay))
	}
	if !r.noDirect {
		contenders = append(contenders, direct(b, shards))
	}

	type results struct {
		run                      func(time.Duration) round
		rates, shares, p99s, cpu []float64
	}
	all, duration := make([]results, len(contenders)), cmp.Or(r.round, 300*time.Millisecond)
	for i, c := range contenders {
		all[i].run = r.prepare(b, c)
		all[i].run(duration)
	}
	own.profile(b)
	for n := 0; b.Loop(); n++ {
		for i, c := range contenders {
			of, before := &all[i], c.cpuSeconds(b)
			result := of.run(duration)
			of.cpu = append(of.cpu, (c.cpuSeconds(b)-before)*1e6/result.count)
			of.rates, of.p99s = append(of.rates, result.perSecond), append(of.p99s, float64(result.p99.Microseconds()))
			of.shares = append(of.shares, all[0].rates[n]/result.perSecond)
		}
	}

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(all[0].rates), "ours-req/s")
	b.ReportMetric(front.Memory().Peak, "ours-MiB")
	for i, c := range contenders {
		if b.ReportMetric(median(all[i].p99s), c.name+"-p99-µs"); i > 0 {
			b.ReportMetric(median(all[i].shares), "ours/"+c.name)
		}
		if len(c.pids) > 0 {
			b.ReportMetric(median(all[i].cpu), c.name+"-cpu-µs/req")
		}
	}
	return median(all[1].shares), contenders[1].name
}
