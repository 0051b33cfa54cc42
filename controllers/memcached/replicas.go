package memcached

import (
	"cmp"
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
	return cmp.Or(r.setReplicas(ctx, s.Cache, int(replicas)), verdict.ErrStale)
}

// setReplicas does so only if the cache has not changed.
func (r *Reconciler) setReplicas(ctx context.Context, cache *cachev1.Memcached, replicas int) error {
	name := client.ObjectKeyFromObject(cache)
	patch := fmt.Appendf(nil, `{"metadata": {"resourceVersion": %q}, "spec": {"replicas": %d}}`,
		cache.ResourceVersion, replicas)
	result := kube.UntypedNamed(kube.MemcachedKind, name)
	if err := r.Client.Patch(ctx, result, client.RawPatch(types.MergePatchType, patch)); apierrors.IsConflict(err) {
		return verdict.ErrStale
	} else if err != nil {
		return kube.GoneOr(err)
	}
	r.Expectations.Wrote(name, result)
	return nil
}
