package memcached

import (
	"context"

	networkingv1 "k8s.io/api/networking/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// ofOthers is the value in the index byOwner of the NetworkPolicies that no cache owns.
const ofOthers = "others"

// othersPolicies share their maps and slices with the informers.
func (r *Reconciler) othersPolicies(
	ctx context.Context, namespace string,
) (all []*networkingv1.NetworkPolicy, _ error) {
	var policies networkingv1.NetworkPolicyList
	err := r.Cached.List(ctx, &policies,
		client.InNamespace(namespace), client.UnsafeDisableDeepCopy, client.MatchingFields{byOwner: ofOthers})
	for i := range policies.Items {
		all = append(all, &policies.Items[i])
	}
	return all, err
}

// cachesUnder maps a cache's own policy to it, and any other to all the caches of its namespace.
func (r *Reconciler) cachesUnder(ctx context.Context, policy client.Object) []ctrl.Request {
	named := cacheOf(ctx, policy)
	if resources.IsForACache(policy) && len(named) > 0 {
		return named
	}
	caches := kube.UntypedList(kube.MemcachedKind)
	err := r.Cached.List(ctx, caches, client.InNamespace(policy.GetNamespace()), client.UnsafeDisableDeepCopy)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the caches beside a NetworkPolicy")
	}
	return append(named, kube.RequestsFor(caches)...)
}
