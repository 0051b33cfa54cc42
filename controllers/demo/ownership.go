package demo

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	libhandler "github.com/operator-framework/operator-lib/handler"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// demoFinalizer keeps a Demo until its cache has been deleted.
const demoFinalizer = "cache.example.com/demo"

const (
	// byTarget finds Demos by the namespace of their cache, and by its namespace/name.
	byTarget = "target"
	// byDemo finds Memcacheds by the namespace/name of their Demo.
	byDemo = "demo"
)

func addDemoIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	err := indexer.IndexField(ctx, kube.Untyped(kube.DemoKind), byTarget, func(object client.Object) []string {
		demo, err := kube.Decode[cachev1.Demo](object.(*unstructured.Unstructured))
		if err != nil || demo.Unreadable != nil {
			return nil
		}
		target := targetOf(demo.Object)
		return []string{target.Namespace, target.String()}
	})
	if err != nil {
		return err
	}
	return indexer.IndexField(ctx, kube.Untyped(kube.MemcachedKind), byDemo, func(cache client.Object) []string {
		return []string{demoOf(cache)}
	})
}

// targetOf names a Demo's Memcached.
func targetOf(demo *cachev1.Demo) client.ObjectKey {
	return client.ObjectKey{
		Namespace: cmp.Or(demo.Spec.TargetNamespace, demo.Namespace), Name: cmp.Or(demo.Spec.Name, demo.Name),
	}
}

// demoOf returns the namespace/name of the Demo that a Memcached belongs to, if any.
func demoOf(cache client.Object) string {
	annotations := cache.GetAnnotations()
	if annotations[libhandler.TypeAnnotation] == kube.DemoKind.GroupKind().String() {
		return annotations[libhandler.NamespacedNameAnnotation]
	}
	return ""
}

// outranked reports whether another Demo has a better claim to a name that is free: it holds the name and
// is about to restore its cache, or neither does and it is older.
func (r *Reconciler) outranked(ctx context.Context, demo *cachev1.Demo) (bool, error) {
	rivals := kube.UntypedList(kube.DemoKind)
	if err := r.Cached.List(ctx, rivals, client.MatchingFields{byTarget: targetOf(demo).String()}); err != nil {
		return false, err
	}
	return slices.ContainsFunc(rivals.Items, func(item unstructured.Unstructured) bool {
		rival, err := kube.Convert[cachev1.Demo](&item)
		return err == nil && outranks(rival, demo)
	}), nil
}

func outranks(rival, demo *cachev1.Demo) bool {
	holds := func(d *cachev1.Demo) bool {
		return len(d.Status.Servers) > 0 || d.Status.ObservedGeneration > 0 && d.Status.ServiceState != cachev1.StateError
	}
	// A Demo that could not have the name anyway must not keep it from others.
	reason := verdict.ConditionOf(rival.Status.Conditions, cachev1.ConditionReady).Reason
	hopeless := rival.Status.ServiceState == cachev1.StateError && reason != cachev1.ReasonNameConflict && !holds(rival)
	switch {
	case rival.DeletionTimestamp != nil, hopeless:
		return false
	case holds(rival) != holds(demo):
		return holds(rival)
	}
	return rival.CreationTimestamp.Before(&demo.CreationTimestamp)
}

// removeCaches deletes the Memcacheds that name a Demo, but for one to keep. It goes by the Demo's name
// alone, so it also serves once the Demo is gone.
func (r *Reconciler) removeCaches(ctx context.Context, demo, keep client.ObjectKey) error {
	caches := kube.UntypedList(kube.MemcachedKind)
	if err := r.Cached.List(ctx, caches, client.MatchingFields{byDemo: demo.String()}); err != nil {
		return err
	}
	for i := range caches.Items {
		cache := &caches.Items[i]
		if client.ObjectKeyFromObject(cache) == keep || cache.GetDeletionTimestamp() != nil {
			continue
		}
		// The version guards the annotations: someone may just have taken the cache over.
		err := r.Client.Delete(ctx, cache, client.Preconditions{ResourceVersion: new(cache.GetResourceVersion())})
		if err != nil {
			return fmt.Errorf("deleting Memcached %s: %w", client.ObjectKeyFromObject(cache), kube.StaleOr(err))
		}
		r.Expectations.Deleted(demo, cache)
		log.FromContext(ctx).Info("Deleted", "object", "Memcached "+client.ObjectKeyFromObject(cache).String())
	}
	return nil
}

func (r *Reconciler) finalize(ctx context.Context, demo *cachev1.Demo) error {
	if err := r.removeCaches(ctx, client.ObjectKeyFromObject(demo), client.ObjectKey{}); err != nil {
		return err
	}
	return r.editFinalizers(ctx, demo, controllerutil.RemoveFinalizer)
}

// protect adds the finalizer, unless the operator has only Roles. Those go with their namespace, so it
// could lose the right to remove the finalizer, and the namespace would never finish deleting. The cache
// is then deleted just after its Demo, rather than just before.
func (r *Reconciler) protect(ctx context.Context, demo *cachev1.Demo) error {
	if !r.Scope.ClusterWide() {
		return r.editFinalizers(ctx, demo, controllerutil.RemoveFinalizer)
	}
	return r.editFinalizers(ctx, demo, controllerutil.AddFinalizer)
}

func (r *Reconciler) editFinalizers(
	ctx context.Context, demo *cachev1.Demo, edit func(client.Object, string) bool,
) error {
	name := client.ObjectKeyFromObject(demo)
	object := kube.UntypedNamed(kube.DemoKind, name)
	object.SetResourceVersion(demo.ResourceVersion)
	object.SetFinalizers(demo.Finalizers)
	patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if !edit(object, demoFinalizer) {
		return nil
	}
	if err := r.Client.Patch(ctx, object, patch); err != nil {
		return kube.StaleOr(err)
	}
	r.Expectations.Wrote(name, object)
	demo.ResourceVersion, demo.Finalizers = object.GetResourceVersion(), object.GetFinalizers()
	return nil
}
