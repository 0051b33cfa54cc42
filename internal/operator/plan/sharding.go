package plan

import (
	"cmp"
	"errors"
	"slices"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/plan/scaling"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// sharding is the one that the spec asks for.
func (s *Snapshot) sharding() cachev1.Sharding {
	switch spec := s.Cache.Spec; {
	case spec.Sharding != "":
		return spec.Sharding
	case spec.Router != nil:
		return cachev1.ShardingServer
	case spec.Rollout.Strategy == cachev1.RolloutReplace:
		return cachev1.ShardingClient
	}
	return cmp.Or(s.shardingInForce(), cachev1.ShardingServer)
}

// checkSharding covers the cache whose clients hash though its spec does not say so, which the schema cannot know.
func (s *Snapshot) checkSharding() error {
	const hashed = ", but the cache's clients do the hashing: set spec.sharding: Server, or remove "
	switch spec := s.Cache.Spec; {
	case s.sharding() == cachev1.ShardingServer:
	case spec.Copies > 1:
		return invalidSpec(errors.New("spec.copies is 2" + hashed + "spec.copies"))
	case spec.Autoscaling != nil:
		return invalidSpec(errors.New("spec.autoscaling is set" + hashed + "spec.autoscaling"))
	}
	return nil
}

// shardingInForce is empty for a new cache.
func (s *Snapshot) shardingInForce() cachev1.Sharding {
	if newest := s.newest(); newest != nil {
		return newest.Published.Sharding()
	}
	if first := s.deployment(0); first != nil && s.Cache.Status.Sharding == "" {
		return resources.Endpoint{Hashed: resources.HasLayout(first.Spec.Template.Labels)}.Sharding()
	}
	return s.Cache.Status.Sharding
}

// specForNow has its sharding written out. The keys change their places between pods that have a layout, and no routers
// before them or backups, so on the way from one sharding to the other it describes those.
func (s *Snapshot) specForNow() *cachev1.Memcached {
	cache := *s.Cache
	cache.Spec.Sharding = s.sharding()
	if s.isBetweenShardings() {
		cache.Spec.Sharding, cache.Spec.Rollout.Strategy = cachev1.ShardingServer, cachev1.RolloutHandover
		cache.Spec.Router, cache.Spec.Copies = nil, 1
	}
	return &cache
}

func (s *Snapshot) isBetweenShardings() bool {
	if s.sharding() == cachev1.ShardingServer {
		return s.shardingInForce() == cachev1.ShardingClient
	}
	newest := s.newest()
	return newest != nil && newest.Endpoint.HasOneAddress() && !s.keys(s.Layout().To).ClientsMayHash()
}

// conversion is how far a change of sharding has come, if there is any.
func (s *Snapshot) conversion(shards []rollout.Observation) scaling.Conversion {
	newest := s.newest()
	c := scaling.Conversion{
		ToClient:   s.sharding() == cachev1.ShardingClient && (newest == nil || !newest.Published.Routed),
		Generation: s.Cache.Generation, RouterPods: s.routers().Remain(s.Now),
		OneAddress: s.shardingInForce() != cachev1.ShardingClient,
	}
	for _, o := range shards {
		_, without := o.Layouts(s.Now)
		c.Unhashed, c.Replacing = c.Unhashed || without, c.Replacing || newest != nil && o.IsReplacing(newest, s.Now)
	}
	return c
}

// needsLayout holds for as long as any pod does.
func (s *Snapshot) needsLayout(target *resources.Revision) bool {
	return target.Endpoint.HasOneAddress() || slices.ContainsFunc(s.observations(), func(o rollout.Observation) bool {
		with, _ := o.Layouts(s.Now)
		return with
	})
}

// refuseScaling returns the size to stay at, and why, for a cache whose clients hash though its spec does not say so.
func (s *Snapshot) refuseScaling() (size int, refusal error) {
	size, wanted := s.size(), resources.Replicas(s.Cache)
	if s.newest() == nil { // and a Deployment may be lost too
		size = max(size, int(s.Cache.Status.Replicas))
	}
	if s.Cache.Spec.Sharding != "" || s.sharding() != cachev1.ShardingClient || size == wanted || min(size, wanted) == 0 {
		return wanted, nil
	}
	handover := ""
	if s.Cache.Spec.Rollout.Strategy == cachev1.RolloutReplace {
		handover = " and spec.rollout.strategy: Handover"
	}
	return size, verdict.Stall(diagnosis.Problemf(cachev1.ReasonScalingRefused,
		"The cache stays at %d shards, since its clients do the hashing, and scaling to %d could bring old values back. "+
			"To scale with the keys kept, set spec.sharding: Server%s; flush first if the cache was ever scaled with no "+
			"flush. To scale as it is, set spec.sharding: Client, and flush once every client has the new list.",
		size, wanted, handover))
}
