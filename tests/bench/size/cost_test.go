//go:build agent

package size_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	"golang.org/x/sync/errgroup"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

const (
	leastShare, mostMiB = 0.97, 8
	// Short rounds, and many, let both agents meet the same noise from the rest of the machine.
	rounds, roundTime = 301, 40 * time.Millisecond
	clients           = 32
)

// contender is one shard, which has all the keys.
type contender struct {
	*rig.Pod
	client *memcache.Client
	keys   int
}

func newContender(b *testing.B, keys int, samples bool) contender {
	spec := rig.Spec{Memcached: []string{"-m", fmt.Sprint(keys / 8000)}}
	if !samples {
		spec.Agent = func(o *contract.Options) { _ = os.WriteFile(filepath.Join(o.SharedDir, "no-sampling"), nil, 0o600) }
	}
	c := contender{Pod: newShard(b, spec), keys: keys}
	filler := newReplay(b, load{keyBytes: 1, valueBytes: 40}, c.Dial)
	for key := range keys {
		filler.set(key)
	}
	must.Succeed(b, filler.play(step{gets: []int{0}}))
	c.client = memcache.New(c.Address())
	c.client.Timeout, c.client.MaxIdleConns = time.Minute, clients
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

// BenchmarkCost compares an agent with one that has no curve and no top.
func BenchmarkCost(b *testing.B) {
	var misses []error
	for _, keys := range []int{1e6, 10e6} {
		b.Run(fmt.Sprint(keys, "-keys"), func(b *testing.B) {
			with, without := newContender(b, keys, true), newContender(b, keys, false)
			b.ReportMetric(0, "ns/op")
			for _, keysPerGet := range []int{1, 50} {
				shares := make([]float64, rounds)
				for i := range shares {
					if i%2 == 0 {
						shares[i] = with.rate(b, keysPerGet) / without.rate(b, keysPerGet)
					} else {
						shares[i] = 1 / without.rate(b, keysPerGet) * with.rate(b, keysPerGet)
					}
				}
				share := slices.Sorted(slices.Values(shares))[rounds/2]
				if b.ReportMetric(share, fmt.Sprint("share-of-rate/", keysPerGet, "-key")); share < leastShare {
					misses = append(misses, fmt.Errorf("%s: %.3f of the rate", b.Name(), share))
				}
			}
			if !with.Curve().Enough || without.Curve().Reads > 0 {
				b.Fatal("the two do not differ by their sampling")
			}
			added := with.Memory().Peak - without.Memory().Peak
			if b.ReportMetric(added, "added-MiB"); added > mostMiB {
				misses = append(misses, fmt.Errorf("%s: %.1f MiB", b.Name(), added))
			}
		})
	}
	must.Succeed(b, errors.Join(misses...))
}
