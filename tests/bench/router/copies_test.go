//go:build agent

package router_test

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	"golang.org/x/sync/errgroup"

	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

// withCopies is the default cache of three shards, whose clients are spread over all its pods.
func withCopies(b *testing.B, copies int) contender {
	cache := rig.NewCache(b, options(), rig.Spec{Memcached: spec.Memcached, Copies: copies}, 3, 0)
	cache.StopOperator() // the real one waits for news, and this one asks without pause
	pods := cache.Fronts()
	c := contender{servers: func(client int) []string { return []string{pods[client%len(pods)].Address()} }}
	for _, pod := range pods {
		c.pids = append(c.pids, pod.Process().Pid)
	}
	return c
}

// BenchmarkTwoCopies gives their rate as a share of that of one.
func BenchmarkTwoCopies(b *testing.B) {
	miss := misses(b)
	for _, r := range []struct {
		name       string
		writesOnly bool
		floor      float64
	}{{"90%-reads", false, 0.6}, {"writes-only", true, 0.3}} {
		b.Run(r.name, func(b *testing.B) {
			load, two := small(32, 1), withCopies(b, 2)
			load.writesOnly = r.writesOnly
			runOne, runTwo := load.prepare(b, withCopies(b, 1)), load.prepare(b, two)
			two.profile(b)
			var shares, rates []float64
			for b.Loop() {
				const round = 300 * time.Millisecond
				one, two := runOne(round).perSecond, runTwo(round).perSecond
				shares, rates = append(shares, two/one), append(rates, two)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(rates), "two-req/s")
			if b.ReportMetric(median(shares), "two/one"); median(shares) < r.floor {
				miss(b, "%.2f of one copy is below the floor of %.2f", median(shares), r.floor)
			}
		})
	}
}

// BenchmarkHitsAfterAFailover fills a cache by a skewed load that stores what it misses. It then compares the hit rate
// of the same few requests just before a crash, and right after it.
func BenchmarkHitsAfterAFailover(b *testing.B) {
	const (
		keys, valueBytes, warmUp, probes = 400_000, 1000, 500_000, 20_000
		floor                            = 0.97
	)
	cache := rig.NewCache(b, options(), rig.Spec{Memcached: []string{"-m", "32"}, Copies: 2}, 1, 1)
	client, value := connect(b, []string{cache.Fronts()[0].Address()}), make([]byte, valueBytes)
	hitRate := func(seed uint64, requests int, stores bool) float64 {
		const clients = 16
		var hits atomic.Int64
		var running errgroup.Group
		client.MaxIdleConns = clients
		for i := range uint64(clients) {
			running.Go(func() error {
				popular := rand.NewZipf(rand.New(rand.NewPCG(seed, i)), 1.01, 1, keys)
				for range requests / clients {
					name := key(int(popular.Uint64()))
					_, err := client.Get(name)
					if err == nil {
						hits.Add(1)
					} else if errors.Is(err, memcache.ErrCacheMiss) {
						if err = nil; stores {
							err = client.Set(&memcache.Item{Key: name, Value: value})
						}
					}
					if err != nil {
						return err
					}
				}
				return nil
			})
		}
		must.Succeed(b, running.Wait())
		return float64(hits.Load()) / float64(requests)
	}
	for b.Loop() {
		hitRate(1, warmUp, true)
		before := hitRate(2, probes, false)
		owner, backup := cache.Shards()[0].Members()
		owner.KillMemcached()
		cache.Await("the backup takes over", func() bool { return backup.Report().Owner })
		after := hitRate(2, probes, false)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(before, "hits-before")
		if b.ReportMetric(after/before, "after/before"); after/before < floor {
			b.Errorf("the hit rate has fallen from %.3f to %.3f", before, after)
		}
	}
}
