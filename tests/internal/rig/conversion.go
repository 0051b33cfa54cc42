package rig

import (
	"context"
	"net"
	"slices"
	"testing"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/plan/scaling"
)

// NewListCache returns one whose clients do the hashing, once it serves. first is the spec of its first pods.
func NewListCache(t testing.TB, options Options, first Spec, shards int) *Cache {
	t.Helper()
	first.Unhashed = true
	c := &Cache{
		t: t, options: options.withDefaults(t), spec: first, replicas: shards,
		conversion: scaling.Conversion{ToClient: true},
	}
	c.Routers = newShard(t, c.options, "", c)
	c.addShards(shards)
	c.spec.Release, c.spec.Unhashed = "", false
	c.AwaitRest()
	return c
}

// DialShard connects as a client of the list does.
func (c *Cache) DialShard(shard int) func(context.Context) (net.Conn, error) {
	return c.Shards()[shard].Dial
}

// Convert changes the spec's sharding. The operator acts on that while the test is in Await.
func (c *Cache) Convert(toClient bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.conversion.ToClient, c.conversion.Generation = toClient, c.conversion.Generation+1
	c.atRest.Store(false)
}

func (c *Cache) reconnect() (generation int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.conversion.ToClient && c.layout.Step == contract.Done {
		return c.conversion.Generation
	}
	return 0
}

// hasList reports whether the cache needs no layout, and then drops it.
func (c *Cache) hasList(o scaling.Observation) bool {
	hashes := func(p *Pod) bool { return !p.spec.Unhashed }
	if !o.ToClient || slices.ContainsFunc(c.Fronts(), hashes) {
		return false
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.layout = contract.Layout{}
	c.atRest.Store(true)
	return true
}

// replacePods gives the next shard the kind of pod that the spec calls for.
func (c *Cache) replacePods(o scaling.Observation) {
	if o.Replacing || o.ToClient && !o.ClientsMayHash() {
		return
	}
	for _, s := range c.Shards() {
		if pods := s.Pods(); len(pods) == 1 && pods[0].spec.Unhashed != o.ToClient {
			spec := c.spec
			spec.Unhashed = o.ToClient
			s.Roll(spec)
			return
		}
	}
}
