package memcached

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// purgeCopy gives ErrStale once it is done, since the snapshot then is.
func (r *Reconciler) purgeCopy(ctx context.Context, cache *cachev1.Memcached, purge plan.Purge) error {
	name := client.ObjectKeyFromObject(cache)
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
	orphans, err := r.list(ctx, resources.Kinds(), name.Namespace, orphanOf(name.Name))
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
