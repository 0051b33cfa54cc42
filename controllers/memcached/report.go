package memcached

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan"
)

// report writes the status, if it has changed, or says how long that can wait. trouble is what kept the reconcile from
// its goal, if anything.
func (r *Reconciler) report(
	ctx context.Context, s *plan.Snapshot, p plan.Plan, trouble error,
) (wait time.Duration, _ error) {
	if err := r.findDrift(ctx, s); err != nil { // the writes may have mended it
		return 0, err
	}
	before, after := s.Cache, s.Cache.DeepCopy()
	status, moves := p.Status(s, trouble)
	after.Status = status
	r.metrics.Observe(after, p.Goal.Replicas)
	if !equality.Semantic.DeepEqual(before.Status, after.Status) {
		if wait = plan.CanWait(before.Status, after.Status, s.Now); wait > 0 {
			return wait, nil
		}
		if err := r.patchStatus(ctx, before, after); err != nil {
			return 0, err
		}
		r.announce.status(ctx, before, after)
		r.announce.moves(ctx, after, moves)
		r.announce.unheard(before, after, s)
		s.Cache = after
	}
	r.recent.dropDepartures(after, s.Recent)
	return 0, nil
}

// recordFailovers comes first, since a shard serves nothing until its survivor has been told.
func (r *Reconciler) recordFailovers(ctx context.Context, s *plan.Snapshot) error {
	next := s.WithFailovers()
	if next == nil {
		return nil
	}
	if err := r.patchStatus(ctx, s.Cache, next); err != nil {
		return err
	}
	log.FromContext(ctx).Info("Recorded a failover")
	s.Cache = next
	return nil
}

// patchStatus is a compare-and-swap wherever the status may have a shard's Failover. An operator that has lost its
// lease must neither make a second record nor undo one.
func (r *Reconciler) patchStatus(ctx context.Context, before, after *cachev1.Memcached) error {
	var options []client.MergeFromOption
	if slices.ContainsFunc(slices.Concat(before.Status.Shards, after.Status.Shards), func(s cachev1.ShardStatus) bool {
		return s.Backup != nil || s.Failover != nil
	}) {
		options = append(options, client.MergeFromWithOptimisticLock{})
	}
	return r.PatchStatus(ctx, kube.MemcachedKind, before, after, options...)
}
