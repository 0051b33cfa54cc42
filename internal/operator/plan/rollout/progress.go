package rollout

import "github.com/example/memcached-operator/internal/operator/resources"

// Progress counts how far the shards have come.
type Progress struct {
	Shards, Existing, Serving, Complete int
	// Arrived are on the target, with no pod left to replace.
	Arrived int
}

// ProgressOf counts the shards.
func ProgressOf(shards []Shard, target *resources.Revision) (p Progress) {
	count := func(counter *int, holds bool) {
		if holds {
			*counter++
		}
	}
	p.Shards = len(shards)
	for _, s := range shards {
		count(&p.Existing, s.Exists)
		count(&p.Serving, s.Serving)
		count(&p.Complete, s.Complete)
		count(&p.Arrived, s.Runs(target) && !s.Replacing && !s.Edited)
	}
	return p
}
