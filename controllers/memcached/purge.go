package memcached

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/plan"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// purgeCopy ends with ErrStale, since the snapshot still has all that was deleted.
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
	byShard, pods, err := r.pods.of(ctx, name)
	if err != nil {
		return err
	}
	for _, ofShard := range byShard {
		pods = append(pods, ofShard...)
	}
	err = r.purge(ctx, name, plan.PurgeOf(nil, orphans, pods))
	if refusal, refused := errors.AsType[*verdict.StalledError](err); refused {
		return errors.New(refusal.Message) // with no status to show it in, it is logged and retried
	}
	return err
}

// purge goes on past a refusal, since each pod that ends is one less that can harm the original.
func (r *Reconciler) purge(ctx context.Context, cache client.ObjectKey, purge plan.Purge) (err error) {
	if purge.IsEmpty() {
		return nil
	}
	for _, deployment := range purge.Deployments {
		err = errors.Join(err, r.discard(ctx, deployment))
	}
	// A restored ReplicaSet has no owner either.
	var sets appsv1.ReplicaSetList
	ours := client.MatchingLabels(resources.Managed)
	if failed := r.Live.List(ctx, &sets, client.InNamespace(cache.Namespace), ours); failed != nil {
		err = errors.Join(err, fmt.Errorf("listing ReplicaSets: %w", failed))
	}
	for _, set := range sets.Items {
		if resources.CacheOf(&set) == cache.Name && purge.Ends(set.Namespace, &set.Spec.Template.Spec) {
			err = errors.Join(err, r.discard(ctx, &set))
		}
	}
	for _, pod := range purge.Pods {
		err = errors.Join(err, r.deletePod(ctx, pod, 0))
	}
	for i := 0; i < len(purge.Records) && err == nil; i++ {
		err = r.discard(ctx, purge.Records[i])
	}
	return err
}

func (r *Reconciler) discard(ctx context.Context, object client.Object) error {
	if err := r.deleteExactly(ctx, object); err != nil {
		return err
	}
	log.FromContext(ctx).Info("Deleted what was restored from another cache", "object", resources.KeyOf(object).String())
	return nil
}
