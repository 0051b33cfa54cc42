//go:build agent

package router_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bradfitz/gomemcache/memcache"

	"github.com/example/memcached-operator/tests/internal/must"
)

// workload is what gomemcache clients do, each one request after another.
type workload struct {
	clients int
	// keysPerGet is at least 1. With 1, every tenth request is a set.
	keysPerGet       int
	keys, valueBytes int
	// writesOnly makes every request a set.
	writesOnly bool
}

func key(i int) string { return fmt.Sprintf("key:%08d", i) }

func connect(b *testing.B, servers []string) *memcache.Client {
	client := memcache.New(servers...)
	client.Timeout = time.Minute
	b.Cleanup(func() { _ = client.Close() })
	return client
}

// requests returns a client's round trip. The keys are made beforehand, so that it costs no more than it must.
func (w workload) requests(client *memcache.Client, seed int, value []byte) (roundTrip func() error) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	requests := make([][]string, 100)
	for i := range requests {
		for first, n := random.IntN(w.keys), 0; n < w.keysPerGet; n++ {
			requests[i] = append(requests[i], key((first+n*97)%w.keys))
		}
	}
	done := seed
	return func() error {
		done++
		switch keys := requests[done%len(requests)]; {
		case len(keys) > 1:
			items, err := client.GetMulti(keys)
			if err == nil && len(items) != len(keys) {
				return memcache.ErrCacheMiss
			}
			return err
		case done%10 == 0 || w.writesOnly:
			return client.Set(&memcache.Item{Key: keys[0], Value: value})
		default:
			_, err := client.Get(keys[0])
			return err
		}
	}
}

// round is one run of a workload.
type round struct {
	perSecond, count float64
	p99              time.Duration
}

// prepare fills a contender, and connects. The result runs the workload for a while.
func (w workload) prepare(b *testing.B, c contender) func(time.Duration) round {
	filler, value := connect(b, c.servers(0)), make([]byte, w.valueBytes)
	var filling sync.WaitGroup
	const fillers = 16
	filler.MaxIdleConns = fillers
	for first := range fillers {
		filling.Go(func() {
			for i := first; i < w.keys; i += fillers {
				if err := filler.Set(&memcache.Item{Key: key(i), Value: value}); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	filling.Wait()
	must.Succeed(b, filler.Close())
	clients := make([]func() error, w.clients)
	for i := range clients {
		clients[i] = w.requests(connect(b, c.servers(i)), i, value)
		must.Succeed(b, clients[i]()) // one by one, since thousands at once would overflow a backlog
	}

	return func(duration time.Duration) round {
		var running sync.WaitGroup
		var stop atomic.Bool
		latencies := make([][]time.Duration, len(clients))
		start := time.Now()
		time.AfterFunc(duration, func() { stop.Store(true) })
		for i, roundTrip := range clients {
			running.Go(func() {
				for !stop.Load() {
					began := time.Now()
					if err := roundTrip(); err != nil {
						b.Error(err)
						break
					}
					latencies[i] = append(latencies[i], time.Since(began))
				}
			})
		}
		running.Wait()
		took, all := time.Since(start), slices.Concat(latencies...)
		if b.Failed() {
			b.FailNow()
		}
		slices.Sort(all)
		return round{float64(len(all)) / took.Seconds(), float64(len(all)), all[len(all)*99/100]}
	}
}
