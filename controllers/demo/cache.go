package demo

import (
	"cmp"
	"context"
	"encoding/json"

	libhandler "github.com/operator-framework/operator-lib/handler"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// errStarting stands for a cache whose status does not yet speak of the Demo's spec.
var errStarting = &verdict.WaitingError{Reason: cachev1.ReasonStarting, Message: "Waiting for the cache."}

// provide makes a Demo's Memcached match it, if the Demo may have one. It returns that as it was found, or nil.
func (r *Reconciler) provide(ctx context.Context, demo *cachev1.Demo) (*cachev1.Memcached, error) {
	name, target := client.ObjectKeyFromObject(demo), targetOf(demo)
	refusal, err := r.refusal(ctx, demo.Namespace, target.Namespace)
	if err != nil {
		return nil, err
	}
	if refusal != nil {
		return nil, cmp.Or(r.removeCaches(ctx, name, client.ObjectKey{}), verdict.Stall(refusal))
	}
	// An earlier Demo of this name may have left a cache elsewhere.
	if err := r.removeCaches(ctx, name, target); err != nil {
		return nil, err
	}
	return r.keepCache(ctx, demo, target)
}

func (r *Reconciler) keepCache(
	ctx context.Context, demo *cachev1.Demo, target client.ObjectKey,
) (*cachev1.Memcached, error) {
	existing := kube.Untyped(kube.MemcachedKind)
	if err := r.Cached.Get(ctx, target, existing); apierrors.IsNotFound(err) {
		return nil, r.createCache(ctx, demo, target)
	} else if err != nil {
		return nil, err
	}
	if demoOf(existing) != client.ObjectKeyFromObject(demo).String() {
		return nil, nameTaken(target)
	}
	if existing.GetDeletionTimestamp() != nil {
		return nil, errStarting
	}
	if err := r.protect(ctx, demo); err != nil {
		return nil, err
	}

	cache, err := kube.Decode[cachev1.Memcached](existing)
	if err != nil {
		return nil, err
	}
	have := cachev1.MemcachedSpec{Replicas: cache.Object.Spec.Replicas, Memory: cache.Object.Spec.Memory}
	readable := cache.Unreadable == nil // if not, the cache's own status says why
	if !readable || equality.Semantic.DeepEqual(have, demoSpec(demo)) {
		return cache.Object, nil
	}

	// Every other field belongs to the target namespace's people.
	patch, err := json.Marshal(cachev1.Memcached{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: existing.GetResourceVersion()}, Spec: demoSpec(demo),
	})
	if err != nil {
		return nil, err
	}
	err = r.Client.Patch(ctx, existing, client.RawPatch(types.MergePatchType, patch))
	return cache.Object, r.written(ctx, demo, existing, "Updated", err)
}

func (r *Reconciler) createCache(ctx context.Context, demo *cachev1.Demo, target client.ObjectKey) error {
	if outranked, err := r.outranked(ctx, demo); err != nil || outranked {
		return cmp.Or(err, nameTaken(target))
	}
	if err := r.Confirm(ctx, kube.DemoKind, demo); err != nil {
		return err
	}
	if err := r.protect(ctx, demo); err != nil {
		return err
	}

	cache := &cachev1.Memcached{Spec: demoSpec(demo)}
	cache.Namespace, cache.Name = target.Namespace, target.Name
	if err := libhandler.SetOwnerAnnotations(demo, cache); err != nil {
		return err
	}
	// Unlike an apply, a create cannot take over a Memcached that the informer has yet to show.
	return r.written(ctx, demo, cache, "Created", r.Client.Create(ctx, cache))
}

func (r *Reconciler) written(
	ctx context.Context, demo *cachev1.Demo, cache client.Object, verb string, err error,
) error {
	target := client.ObjectKeyFromObject(cache)
	key := resources.Key{Kind: kube.MemcachedKind.Kind, Name: target.String()}
	if err != nil {
		r.Expectations.Failed(client.ObjectKeyFromObject(demo), kube.UntypedNamed(kube.MemcachedKind, target), err)
		return kube.WriteError(key, err)
	}
	stub := kube.UntypedNamed(kube.MemcachedKind, target)
	stub.SetResourceVersion(cache.GetResourceVersion())
	r.Expectations.Wrote(client.ObjectKeyFromObject(demo), stub)
	log.FromContext(ctx).Info(verb, "object", key.String())
	return errStarting
}

// demoSpec holds the only fields that a Demo sets.
func demoSpec(demo *cachev1.Demo) cachev1.MemcachedSpec {
	return cachev1.MemcachedSpec{Replicas: demo.Spec.Replicas, Memory: demo.Spec.Memory}
}

func nameTaken(target client.ObjectKey) error {
	return &verdict.StalledError{Poll: true, Problem: diagnosis.Problemf(cachev1.ReasonNameConflict,
		"The name %s in namespace %s belongs to another Memcached or Demo. Wait for that to go, or make a Demo with "+
			"another spec.name.", target.Name, target.Namespace)}
}
