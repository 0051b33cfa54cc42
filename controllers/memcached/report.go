package memcached

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan"
)

// report writes the status, if it has changed. trouble is what kept the reconcile from its goal, if anything.
func (r *Reconciler) report(ctx context.Context, s *plan.Snapshot, p plan.Plan, trouble error) error {
	if err := r.findDrift(ctx, s); err != nil { // the writes may have mended it
		return err
	}
	before, after := s.Cache, s.Cache.DeepCopy()
	status, moves := p.Status(s, trouble)
	after.Status = status
	r.metrics.Observe(after, p.Goal.Replicas)
	if !equality.Semantic.DeepEqual(before.Status, after.Status) {
		if err := r.PatchStatus(ctx, kube.MemcachedKind, before, after); err != nil {
			return err
		}
		r.announce.status(ctx, before, after)
		r.announce.moves(ctx, after, moves)
		r.announce.unheard(before, after, s)
		s.Cache = after
	}
	r.recent.DropDepartures(after, s.Recent)
	return nil
}
