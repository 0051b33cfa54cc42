// Package kube is how the controllers meet the API server: what the informers hold, server-side apply that is skipped
// when it would change nothing, expectations, and when to reconcile again.
package kube

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/operator/resources"
)

// FieldManager is the name under which the operator owns fields.
const FieldManager = "memcached-operator"

// appliedAnnotation is a digest of what was last applied. Comparing fields finds one that differs, but not
// one that is no longer desired.
const appliedAnnotation = "cache.example.com/applied"

// Applier compares and writes typed objects. It is safe for concurrent use.
type Applier struct {
	client  client.Client
	schemas managedfields.TypeConverter
	matches *lru.Cache // of match, by UID
}

// NewApplier returns an Applier that writes through c.
func NewApplier(c client.Client) *Applier {
	const remembered = 1 << 15 // a forgotten match costs a comparison
	return &Applier{
		client:  client.WithFieldOwner(c, FieldManager),
		schemas: applyconfigurations.NewTypeConverter(c.Scheme()),
		matches: lru.New(remembered),
	}
}

// Change is a write that is needed.
type Change struct {
	// Desired is the object as it should be.
	Desired client.Object
	// Live is the object as it is, or nil if there is none.
	Live client.Object
	// Drift lists the fields that someone else changed. It is empty if the desired object itself has changed.
	Drift []string

	config *unstructured.Unstructured
}

// Compare returns the write that makes live, which may be nil, match desired, or nil if it does already.
func (a *Applier) Compare(desired, live client.Object) (*Change, error) {
	if live != nil {
		if pair, err := fingerprintOf(desired, live); err != nil || pair == a.lastMatch(live).pair {
			return nil, err
		}
	}
	config, err := a.config(desired)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", resources.KeyOf(desired), err)
	}
	change := &Change{Desired: desired, Live: live, config: config}
	if live == nil || live.GetAnnotations()[appliedAnnotation] != config.GetAnnotations()[appliedAnnotation] {
		return change, nil
	}
	if change.Drift, err = a.drift(change); err != nil || len(change.Drift) == 0 {
		return nil, err
	}
	return change, nil
}

// Apply makes a change and returns the object as stored.
func (a *Applier) Apply(ctx context.Context, change *Change) (client.Object, error) {
	stored, err := a.send(ctx, change)
	clashes := len(change.Drift) > 0 || apierrors.HasStatusCause(err, metav1.CauseTypeFieldValueDuplicate)
	if apierrors.IsInvalid(err) && change.Live != nil && clashes {
		if err = a.removeClashes(ctx, change); err == nil {
			stored, err = a.send(ctx, change)
		}
	}
	if err != nil {
		return nil, err
	}
	if change.Live == nil {
		// Few objects are altered on admission, so that is looked into only if this one ever seems to have drifted.
		return stored, a.remember(change.Desired, stored, "")
	}
	return stored, a.accept(change, stored)
}

// Try asks the API server what a change would do, and reports whether that is nothing.
// If so, what looked like drift is the work of a mutating webhook, and Compare accepts it from then on.
func (a *Applier) Try(ctx context.Context, change *Change) (idle bool, err error) {
	stored, err := a.send(ctx, change, client.DryRunAll)
	if err != nil || change.Live == nil {
		return false, err
	}
	before, _, err := a.difference(change.config, change.Live)
	if err != nil || stored.GetGeneration() != change.Live.GetGeneration() {
		return false, err
	}
	after, _, err := a.difference(change.config, stored)
	if err != nil || !slices.Equal(before, after) {
		return false, err
	}
	return true, a.accept(change, stored)
}

// send is a typed patch, whose answer comes as protobuf, where an unstructured apply's comes as JSON.
func (a *Applier) send(ctx context.Context, change *Change, options ...client.PatchOption) (client.Object, error) {
	config := change.config
	// Only an object known to be ours is forced. One that has taken its name since gives a conflict.
	if change.Live != nil {
		config = config.DeepCopy()
		config.SetUID(change.Live.GetUID())
		options = append(options, client.ForceOwnership)
	}
	body, err := config.MarshalJSON()
	if err != nil {
		return nil, err
	}
	// An apply refuses unknown fields in any case. The API server would parse it again only to look for duplicate keys.
	options = append(options, client.FieldValidation(metav1.FieldValidationIgnore))
	stored := resources.Blank(change.Desired)
	return stored, a.client.Patch(ctx, stored, client.RawPatch(types.ApplyPatchType, body), options...)
}

// config is the body of an apply request.
func (a *Applier) config(desired client.Object) (*unstructured.Unstructured, error) {
	kind, err := a.client.GroupVersionKindFor(desired)
	if err != nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(desired)
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	config := &unstructured.Unstructured{Object: content}
	config.SetGroupVersionKind(kind)

	data, err := config.MarshalJSON()
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(data)
	err = unstructured.SetNestedField(content, hex.EncodeToString(sum[:8]), "metadata", "annotations", appliedAnnotation)
	return config, err
}
