package memcached

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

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
		if err := r.PatchStatus(ctx, kube.MemcachedKind, before, after); err != nil {
			return 0, err
		}
		r.announce.status(ctx, before, after)
		r.announce.moves(ctx, after, moves)
		r.announce.unheard(before, after, s)
		s.Cache = after
	}
	r.recent.DropDepartures(after, s.Recent)
	return 0, nil
}
