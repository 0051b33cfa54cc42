package memcached

import (
	"context"
	"slices"
	"strings"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// assess tells how the first n shards stand. An edited pod template costs a dry run, since the edit may be a
// mutating webhook's.
func (p planner) assess(ctx context.Context, seen *inventory, n int, goal rollout.Goal) ([]rollout.Shard, error) {
	shards := make([]rollout.Shard, n)
	for i := range shards {
		s, deployment := &shards[i], seen.deployment(i)
		*s = rollout.Assess(seen.observation(i, goal), seen.now)
		s.NoService = seen.owned[resources.Key{Kind: "Service", Name: resources.ShardName(seen.cache, i)}] == nil
		if !s.Complete || s.Revision == nil {
			continue
		}

		change, err := p.applier.Compare(resources.Deployment(seen.cache, i, s.Revision), deployment)
		if err != nil {
			return nil, err
		}
		s.Complete = change == nil
		s.Edited = change != nil && slices.ContainsFunc(change.Drift, func(field string) bool {
			return strings.HasPrefix(field, "spec.template.")
		})
		if s.Edited && !seen.paused() {
			// Should the dry run fail, so will the repair, which then reports it.
			s.Complete, _ = p.applier.Try(ctx, change)
			s.Edited = !s.Complete
		}
	}
	return shards, nil
}

// observation gathers what is known of one shard.
func (inv *inventory) observation(shard int, goal rollout.Goal) rollout.Observation {
	o := rollout.Observation{
		Deployment: inv.deployment(shard), Pods: inv.pods[shard], Heard: inv.heard, Fenced: inv.fenced,
		Routing:   inv.routing(),
		Departure: inv.recent[shard].Departure, RetiredAt: inv.recent[shard].RetiredAt,
		StartEmpty: inv.startsEmpty(), Paused: inv.paused(),
	}
	o.Revision = rollout.RevisionOf(shard, o.Deployment, inv.revisions, goal.Target)
	o.MayRetire = goal.Mode != rollout.Freeze && rollout.Shard{Revision: o.Revision}.Runs(goal.Target)

	o.Last = released.ShardStatus(&inv.cache.Status, shard, o.Pods)
	o.Last.Name = resources.ShardName(inv.cache, shard)
	return o
}

func (inv *inventory) startsEmpty() bool {
	return inv.cache.Spec.Rollout.OnFailure == cachev1.OnFailureStartEmpty
}

// observations are those of the shards that exist, or still have a pod.
func (inv *inventory) observations() (all []rollout.Observation) {
	shards := inv.size()
	for shard := range inv.pods {
		shards = max(shards, min(shard+1, contract.MaxShards))
	}
	for shard := range shards {
		all = append(all, inv.observation(shard, rollout.Goal{}))
	}
	return all
}
