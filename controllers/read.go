package controllers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

var memcachedKind = cachev1.GroupVersion.WithKind("Memcached")

// rawMemcached is the form in which Memcacheds are watched. A schema admits some values that Go's types
// cannot hold, such as a maxSkew beyond 32 bits, and a typed watch would stop at the first of them, for
// every cache in the cluster.
func rawMemcached() *unstructured.Unstructured {
	raw := &unstructured.Unstructured{}
	raw.SetGroupVersionKind(memcachedKind)
	return raw
}

// storedCache is a Memcached as far as it could be decoded.
type storedCache struct {
	*cachev1.Memcached
	// unreadable says why the spec is empty, if it could not be decoded.
	unreadable error
}

// read returns a Memcached once the cache shows all that was written for it, or nil if it is going or gone.
func (r *MemcachedReconciler) read(ctx context.Context, name client.ObjectKey) (*storedCache, error) {
	if caughtUp, err := r.ledger.CaughtUp(ctx, name); !caughtUp {
		return nil, cmp.Or(err, errStale)
	}
	raw := rawMemcached()
	if err := r.cached.Get(ctx, name, raw); err != nil || raw.GetDeletionTimestamp() != nil {
		return nil, client.IgnoreNotFound(err)
	}

	cache, unreadable := decode[cachev1.Memcached](raw)
	if unreadable == nil {
		return &storedCache{Memcached: cache}, nil
	}
	delete(raw.Object, "spec")
	cache, err := decode[cachev1.Memcached](raw)
	return &storedCache{Memcached: cache, unreadable: unreadable}, err
}

// decode goes through JSON because apimachinery's converter cuts off a number that is too large.
func decode[T any](raw *unstructured.Unstructured) (*T, error) {
	data, err := raw.MarshalJSON()
	if err != nil {
		return nil, err
	}
	object := new(T)
	err = json.Unmarshal(data, object)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot hold the %s; correct it", mismatch.Field, mismatch.Value)
	}
	return object, err
}

// confirm asks the API server whether a Memcached is still as the cache has it. Its objects' deletions
// can arrive before its own, and must not be repaired.
func (r *MemcachedReconciler) confirm(ctx context.Context, cache *cachev1.Memcached) error {
	current := &metav1.PartialObjectMetadata{}
	current.SetGroupVersionKind(memcachedKind)
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(cache), current); client.IgnoreNotFound(err) != nil {
		return err
	}
	if current.ResourceVersion != cache.ResourceVersion {
		return errStale
	}
	return nil
}
