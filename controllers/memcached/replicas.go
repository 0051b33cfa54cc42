package memcached

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// fillInReplicas stands in for a default of the schema, which would shrink a cache to one shard when the field is taken
// out of its manifest. It cannot stay unset either: an autoscaler could then not read the scale.
func (r *Reconciler) fillInReplicas(ctx context.Context, s *plan.Snapshot) error {
	replicas := s.PresentReplicas()
	s.Cache.Spec.Replicas = &replicas
	if s.Paused() {
		return nil
	}
	stored, err := r.setReplicas(ctx, s.Cache, int(replicas))
	if err != nil {
		return err
	}
	r.Expectations.Wrote(client.ObjectKeyFromObject(stored), stored)
	return verdict.ErrStale
}

// setReplicas does so only if the cache has not changed.
func (r *Reconciler) setReplicas(ctx context.Context, cache *cachev1.Memcached, replicas int) (client.Object, error) {
	patch := fmt.Appendf(nil, `{"metadata": {"resourceVersion": %q}, "spec": {"replicas": %d}}`,
		cache.ResourceVersion, replicas)
	stored := kube.UntypedNamed(kube.MemcachedKind, client.ObjectKeyFromObject(cache))
	err := r.Client.Patch(ctx, stored, client.RawPatch(types.MergePatchType, patch))
	if apierrors.IsConflict(err) {
		return nil, verdict.ErrStale
	}
	return stored, kube.GoneOr(err)
}
