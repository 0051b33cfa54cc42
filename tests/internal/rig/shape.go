package rig

import "testing"

// Shape is where a cache's clients meet a router.
type Shape string

// The shapes.
const (
	// Alone is one shard whose clients do the hashing.
	Alone Shape = "alone"
	// InEachShard is a cache in which any shard answers for any key.
	InEachShard Shape = "in-each-shard"
	// OwnRouters is a cache behind a router's pod.
	OwnRouters Shape = "own-routers"
)

// Shapes are all of them, and Routed those that can have several shards.
var (
	Shapes = []Shape{Alone, InEachShard, OwnRouters}
	Routed = Shapes[1:]
)

// Start returns a pod that answers for any key, and its cache. Alone has no cache, and always one shard.
func (shape Shape) Start(t testing.TB, options Options, spec Spec, shards int) (front *Pod, cache *Cache) {
	t.Helper()
	if shape == Alone {
		shard := New(t, options)
		front = shard.Roll(spec)
		shard.AwaitOnly(front)
		return front, nil
	}
	cache = NewCache(t, options, spec, shards, shape.Routers())
	return cache.Fronts()[0], cache
}

// Routers is what to give NewCache for a routed shape.
func (shape Shape) Routers() int {
	if shape == OwnRouters {
		return 1
	}
	return 0
}
