//go:build agent

package size_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	"golang.org/x/sync/errgroup"

	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

const (
	leastShare, mostMiB = 0.97, 8
	// Short rounds let both agents meet the same noise. On a virtual machine two rounds still differ by a fifth, so it
	// takes thousands to bring the standard error below half a point.
	turns, rounds, roundTime = 8, 375, 10 * time.Millisecond
	noSampling               = "no-sampling"
	clients                  = 32
)

// contender is one shard, which has all the keys.
type contender struct {
	*rig.Pod
	client *memcache.Client
	keys   int
}

func newContender(b *testing.B, keys int, samples bool) contender {
	c := contender{Pod: newShard(b, keys/8000), keys: keys}
	c.client = memcache.New(c.Address())
	c.client.Timeout, c.client.MaxIdleConns = time.Minute, clients
	c.restart(b, samples)
	filler := newReplay(b, load{keyBytes: 1, valueBytes: 40}, c.Dial)
	for key := range keys {
		filler.set(key)
	}
	must.Succeed(b, filler.play(step{gets: []int{0}}))
	return c
}

// rate is that of gomemcache clients, which ask for any keys. With one in each get, every tenth request is a set.
func (c contender) rate(b *testing.B, keysPerGet int) float64 {
	var running errgroup.Group
	var done atomic.Int64
	began := time.Now()
	for range clients {
		running.Go(func() (err error) {
			for keys := make([]string, keysPerGet); err == nil && time.Since(began) < roundTime; {
				for i := range keys {
					keys[i] = strconv.Itoa(rand.N(c.keys))
				}
				switch {
				case done.Add(1)%10 == 0 && keysPerGet == 1:
					err = c.client.Set(&memcache.Item{Key: keys[0], Value: filler[:40]})
				case keysPerGet == 1:
					_, err = c.client.Get(keys[0])
				default:
					_, err = c.client.GetMulti(keys)
				}
				if errors.Is(err, memcache.ErrCacheMiss) {
					err = nil
				}
			}
			return err
		})
	}
	must.Succeed(b, running.Wait())
	return float64(done.Load()) / time.Since(began).Seconds()
}

// restart is of the agent alone, so the keys stay.
func (c contender) restart(b *testing.B, samples bool) {
	if undo := c.Fault(noSampling); samples {
		undo()
	}
	last := c.Process()
	c.KillAgent()
	_ = c.client.Close()
	for c.Process() == last || c.client.Set(&memcache.Item{Key: "up"}) != nil || samples && c.Curve().MemoryBytes == 0 {
		time.Sleep(100 * time.Millisecond)
	}
	for range rounds / 4 {
		c.rate(b, 50)
	}
}

// shareOfRate is the median of the rounds. Neither has two in a row, since the second would be faster.
func shareOfRate(b *testing.B, with, without contender, keysPerGet int) float64 {
	shares := make([]float64, rounds)
	for i := range shares {
		shares[i] = with.rate(b, keysPerGet) / without.rate(b, keysPerGet)
	}
	return slices.Sorted(slices.Values(shares))[rounds/2]
}

// BenchmarkCost compares an agent with one that has no curve and no top. Two equal pods can differ by more than that,
// so they take turns at having them.
func BenchmarkCost(b *testing.B) {
	var misses []error
	for _, keys := range []int{1e6, 10e6} {
		b.Run(fmt.Sprint(keys, "-keys"), func(b *testing.B) {
			with, without := newContender(b, keys, true), newContender(b, keys, false)
			shares, added := map[int]float64{1: 0, 50: 0}, 0.0
			for turn := range turns {
				if turn > 0 {
					with, without = without, with
					with.restart(b, true)
					without.restart(b, false)
				}
				for keysPerGet := range shares {
					shares[keysPerGet] += shareOfRate(b, with, without, keysPerGet) / turns
				}
				if !with.Curve().Enough || without.Curve().Reads > 0 {
					b.Fatal("the two do not differ by their sampling")
				}
				added = max(added, with.Memory().Peak-without.Memory().Peak)
			}
			b.ReportMetric(0, "ns/op")
			for keysPerGet, share := range shares {
				if b.ReportMetric(share, fmt.Sprint("share-of-rate/", keysPerGet, "-key")); share < leastShare {
					misses = append(misses, fmt.Errorf("%s: %.3f of the rate", b.Name(), share))
				}
			}
			if b.ReportMetric(added, "added-MiB"); added > mostMiB {
				misses = append(misses, fmt.Errorf("%s: %.1f MiB", b.Name(), added))
			}
		})
	}
	must.Succeed(b, errors.Join(misses...))
}
