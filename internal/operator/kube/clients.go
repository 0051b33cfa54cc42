package kube

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/operator/verdict"
)

// Clients are how a controller of one of our kinds reaches the cluster.
type Clients struct {
	Client client.Client
	// Cached reads from the informers, and Live from the API server.
	Cached, Live client.Reader
	Expectations *Expectations
	Events       events.EventRecorder
}

// NewClients takes the labels that the controller's objects need in order to be cached.
func NewClients(mgr ctrl.Manager, cached client.Reader, cachedIf labels.Selector) Clients {
	live := retryingReader{mgr.GetAPIReader()}
	return Clients{
		Client:       client.WithFieldOwner(mgr.GetClient(), FieldManager),
		Cached:       cached,
		Live:         live,
		Expectations: NewExpectations(cached, live, cachedIf),
		Events:       mgr.GetEventRecorder(FieldManager),
	}
}

// Read returns an object once the informers show all that was written for it.
func Read[T any](
	ctx context.Context, c Clients, kind schema.GroupVersionKind, name client.ObjectKey,
) (Decoded[T], error) {
	if satisfied, err := c.Expectations.Satisfied(ctx, name); !satisfied {
		return Decoded[T]{}, cmp.Or(err, verdict.ErrStale)
	}
	object := Untyped(kind)
	if err := c.Cached.Get(ctx, name, object); err != nil {
		return Decoded[T]{}, GoneOr(err)
	}
	return Decode[T](object)
}

// Confirm asks the API server whether an owner is still as the informer has it. Its objects' deletions can
// arrive before its own, and must not be repaired.
func (c Clients) Confirm(ctx context.Context, kind schema.GroupVersionKind, owner client.Object) error {
	current := &metav1.PartialObjectMetadata{}
	current.SetGroupVersionKind(kind)
	if err := c.Live.Get(ctx, client.ObjectKeyFromObject(owner), current); client.IgnoreNotFound(err) != nil {
		return err
	}
	if current.ResourceVersion != owner.GetResourceVersion() {
		return verdict.ErrStale
	}
	return nil
}

// PatchStatus writes the difference between two versions of an object.
func (c Clients) PatchStatus(
	ctx context.Context, kind schema.GroupVersionKind, before, after client.Object, options ...client.MergeFromOption,
) error {
	patch, err := client.MergeFromWithOptions(before, options...).Data(after)
	if err != nil {
		return err
	}
	name := client.ObjectKeyFromObject(before)
	result := UntypedNamed(kind, name)
	if err := c.Client.Status().Patch(ctx, result, client.RawPatch(types.MergePatchType, patch)); err != nil {
		c.Expectations.Failed(name, UntypedNamed(kind, name), err)
		return StaleOr(GoneOr(err))
	}
	c.Expectations.Wrote(name, result)
	after.SetResourceVersion(result.GetResourceVersion())
	return nil
}
