package memcached

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// intruding passes a restored Deployment, which has no owner to wake, before its pod can start.
var intruding = predicate.NewPredicateFuncs(func(object client.Object) bool {
	return plan.Intrudes(object.GetNamespace(), &object.(*appsv1.Deployment).Spec.Template.Spec)
})

// purgeCopy gives ErrStale if there was anything to purge.
func (r *Reconciler) purgeCopy(ctx context.Context, seen *inventory) error {
	name, cache := client.ObjectKeyFromObject(seen.cache), seen.cache
	orphans, err := r.orphans(ctx, name)
	if err != nil {
		return err
	}
	orphans = slices.DeleteFunc(orphans, func(o client.Object) bool {
		return seen.owned[resources.KeyOf(o)] != nil || !resources.IsOrphanOf(cache, o)
	})
	if seen.paused() {
		cache = nil
	}
	purge := plan.PurgeOf(cache, slices.AppendSeq(orphans, maps.Values(seen.owned)),
		slices.Concat(seen.allPods(), seen.routerPods))
	if purge.IsEmpty() {
		return nil
	}
	if err := r.purge(ctx, name, purge); err != nil {
		return err
	}
	for _, object := range slices.Concat(purge.Deployments, purge.Records) {
		r.Expectations.Deleted(name, object)
	}
	if purge.Afresh {
		r.Events.Eventf(cache, nil, corev1.EventTypeWarning, eventStartedEmpty, "Restore",
			"The cache's objects were restored from another cache, so it starts empty, with a handover key of its own.")
	}
	return verdict.ErrStale
}

// purgeOrphans is for a name that no Memcached has, as when a restore has yet to come to it.
func (r *Reconciler) purgeOrphans(ctx context.Context, name client.ObjectKey) error {
	orphans, err := r.orphans(ctx, name)
	if err != nil {
		return err
	}
	byShard, pods, err := r.pods.Of(ctx, name)
	if err != nil {
		return err
	}
	for _, ofShard := range byShard {
		pods = append(pods, ofShard...)
	}
	return r.purge(ctx, name, plan.PurgeOf(nil, orphans, pods))
}

// orphans were made for a cache of this name, and have no owner.
func (r *Reconciler) orphans(ctx context.Context, name client.ObjectKey) (all []client.Object, _ error) {
	for _, kind := range resources.Kinds() {
		err := r.Cached.List(ctx, kind.List, client.InNamespace(name.Namespace), client.UnsafeDisableDeepCopy,
			client.MatchingFields{byOwner: orphanOf(name.Name)})
		if err != nil {
			return nil, err
		}
		_ = meta.EachListItem(kind.List, func(o runtime.Object) error { // fails only for what is no list
			all = append(all, o.(client.Object))
			return nil
		})
	}
	return all, nil
}

func (r *Reconciler) purge(ctx context.Context, cache client.ObjectKey, purge plan.Purge) error {
	if purge.IsEmpty() {
		return nil
	}
	if err := r.discard(ctx, purge.Deployments...); err != nil {
		return err
	}
	// A restored ReplicaSet has no owner either.
	var sets appsv1.ReplicaSetList
	err := r.Live.List(ctx, &sets, client.InNamespace(cache.Namespace), client.MatchingLabels(resources.Managed))
	if err != nil {
		return fmt.Errorf("listing ReplicaSets: %w", err)
	}
	for _, set := range sets.Items {
		if cacheName(&set) == cache.Name && purge.Ends(set.Namespace, &set.Spec.Template.Spec) {
			if err := r.discard(ctx, &set); err != nil {
				return err
			}
		}
	}
	for _, pod := range purge.Pods {
		if err := deletePod(ctx, r.Client, pod, 0); err != nil {
			return err
		}
	}
	return r.discard(ctx, purge.Records...)
}

func (r *Reconciler) discard(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		err := r.Client.Delete(ctx, resources.Blank(object), client.Preconditions{UID: new(object.GetUID())})
		if client.IgnoreNotFound(err) != nil {
			return kube.WriteError(resources.KeyOf(object), err)
		}
		log.FromContext(ctx).Info("Deleted what was restored from another cache", "object", resources.KeyOf(object).String())
	}
	return nil
}
