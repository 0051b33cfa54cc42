package plan

import (
	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// assess tells how the first n shards stand, and what each needs.
func (s *Snapshot) assess(n int, goal rollout.Goal) ([]rollout.Shard, []rollout.Remedy) {
	shards, remedies := make([]rollout.Shard, n), make([]rollout.Remedy, n)
	for i := range shards {
		shard := &shards[i]
		*shard, remedies[i] = rollout.Assess(s.observation(i, goal), s.Now)
		shard.NoService = s.owned[resources.Key{Kind: "Service", Name: resources.ShardName(s.Cache, i)}] == nil
		if drift, drifted := s.Drift[i]; drifted && shard.Complete {
			shard.Complete, shard.Edited = false, drift == Edited
		}
	}
	return shards, remedies
}

// observation gathers what is known of one shard.
func (s *Snapshot) observation(shard int, goal rollout.Goal) rollout.Observation {
	o := rollout.Observation{
		Deployment: s.deployment(shard), Second: s.deploymentNamed(resources.SecondName(s.Cache, shard)),
		Pods: s.Pods[shard], Heard: s.Heard, Fenced: s.fenced,
		Routing:   s.Layout(),
		Departure: s.Recent[shard].Departure, RetiredAt: s.Recent[shard].RetiredAt, Vanished: s.Recent[shard].Vanished,
		StartEmpty: s.startsEmpty(), Paused: s.Paused(),
	}
	o.Revision = rollout.RevisionOf(shard, o.Deployment, s.revisions, goal.Target)
	o.MayRetire = goal.Mode != rollout.Freeze && rollout.Shard{Revision: o.Revision}.Runs(goal.Target)

	o.Last = released.ShardStatus(&s.Cache.Status, shard, o.Pods)
	o.Last.Name = resources.ShardName(s.Cache, shard)
	return o
}

func (s *Snapshot) startsEmpty() bool {
	return s.Cache.Spec.Rollout.OnFailure == cachev1.OnFailureStartEmpty
}

// observations are those of the shards that exist, or still have a pod.
func (s *Snapshot) observations() (all []rollout.Observation) {
	shards := s.size()
	for shard := range s.Pods {
		shards = max(shards, min(shard+1, contract.MaxShards))
	}
	for shard := range shards {
		all = append(all, s.observation(shard, rollout.Goal{}))
	}
	return all
}
