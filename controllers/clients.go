package controllers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/apply"
)

// clients are how a controller of one of our kinds reaches the cluster.
type clients struct {
	client       client.Client
	cached, live client.Reader
	ledger       *apply.Ledger
	events       events.EventRecorder
}

// newClients takes the labels that the controller's objects need in order to be cached.
func newClients(mgr ctrl.Manager, cached client.Reader, cachedIf labels.Selector) clients {
	live := retryingReader{mgr.GetAPIReader()}
	return clients{
		client: client.WithFieldOwner(mgr.GetClient(), apply.FieldManager),
		cached: cached,
		live:   live,
		ledger: apply.NewLedger(cached, live, cachedIf),
		events: mgr.GetEventRecorder(apply.FieldManager),
	}
}

var (
	memcachedKind = cachev1.GroupVersion.WithKind("Memcached")
	demoKind      = cachev1.GroupVersion.WithKind("Demo")
)

// raw is the form in which our own kinds are watched. A typed watch stops, for the whole cluster, at
// the first object that Go cannot decode, such as one stored under another version's schema.
func raw(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

// rawNamed is a stub for a write.
func rawNamed(kind schema.GroupVersionKind, name client.ObjectKey) *unstructured.Unstructured {
	object := raw(kind)
	object.SetNamespace(name.Namespace)
	object.SetName(name.Name)
	return object
}

func rawList(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// stored is an object as far as it could be decoded.
type stored[T any] struct {
	object *T
	// unreadable says why the spec is empty, if it could not be decoded.
	unreadable error
}

// read returns an object once the cache shows all that was written for it.
func read[T any](
	ctx context.Context, c clients, kind schema.GroupVersionKind, name client.ObjectKey,
) (stored[T], error) {
	if caughtUp, err := c.ledger.CaughtUp(ctx, name); !caughtUp {
		return stored[T]{}, cmp.Or(err, errStale)
	}
	object := raw(kind)
	if err := c.cached.Get(ctx, name, object); err != nil {
		return stored[T]{}, goneOr(err)
	}
	return decode[T](object)
}

func decode[T any](object *unstructured.Unstructured) (stored[T], error) {
	whole, unreadable := convert[T](object)
	if unreadable == nil {
		return stored[T]{object: whole}, nil
	}
	object = object.DeepCopy()
	delete(object.Object, "spec")
	rest, err := convert[T](object)
	return stored[T]{object: rest, unreadable: unreadable}, err
}

// convert goes through JSON because apimachinery's converter cuts off a number that is too large.
func convert[T any](object *unstructured.Unstructured) (*T, error) {
	data, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	typed := new(T)
	err = json.Unmarshal(data, typed)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot hold the %s; correct it", mismatch.Field, mismatch.Value)
	}
	return typed, err
}

// confirm asks the API server whether an owner is still as the cache has it. Its objects' deletions can
// arrive before its own, and must not be repaired.
func (c clients) confirm(ctx context.Context, kind schema.GroupVersionKind, owner client.Object) error {
	current := &metav1.PartialObjectMetadata{}
	current.SetGroupVersionKind(kind)
	if err := c.live.Get(ctx, client.ObjectKeyFromObject(owner), current); client.IgnoreNotFound(err) != nil {
		return err
	}
	if current.ResourceVersion != owner.GetResourceVersion() {
		return errStale
	}
	return nil
}

// patchStatus writes the difference between two versions of an object.
func (c clients) patchStatus(ctx context.Context, kind schema.GroupVersionKind, before, after client.Object) error {
	patch, err := client.MergeFrom(before).Data(after)
	if err != nil {
		return err
	}
	name := client.ObjectKeyFromObject(before)
	result := rawNamed(kind, name)
	if err := c.client.Status().Patch(ctx, result, client.RawPatch(types.MergePatchType, patch)); err != nil {
		c.ledger.Failed(name, rawNamed(kind, name), err)
		return goneOr(err)
	}
	c.ledger.Wrote(name, result)
	return nil
}

func goneOr(err error) error {
	if apierrors.IsNotFound(err) {
		return errGone
	}
	return err
}
