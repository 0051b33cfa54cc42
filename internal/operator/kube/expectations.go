package kube

import (
	"context"
	"errors"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/operator/resources"
)

// Expectations remember each owner's last writes until the informer cache shows them. Acting on an older view would
// repeat a write, or undo a step of a rollout. controller-runtime's read-your-writes option does not
// serve: it is wrong when several namespaces are watched.
//
// Calls for one owner must not overlap, which a controller's queue ensures.
type Expectations struct {
	cached, live client.Reader
	scope        labels.Selector
	pending      sync.Map // of []write, by the owner's name
}

type write struct {
	object  client.Object // with only its kind, name, UID and version
	deleted bool
	inDoubt bool
}

// NewExpectations returns Expectations for a cache of the objects in scope, and the API server behind it.
func NewExpectations(cached, live client.Reader, scope labels.Selector) *Expectations {
	return &Expectations{cached: cached, live: live, scope: scope}
}

// Wrote notes an object as the API server returned it.
func (e *Expectations) Wrote(owner types.NamespacedName, stored client.Object) {
	e.add(owner, write{object: stored})
}

// Deleted notes an object as it was before its deletion.
func (e *Expectations) Deleted(owner types.NamespacedName, object client.Object) {
	e.add(owner, write{object: object, deleted: true})
}

// Failed notes a write or deletion that gave an error. Unless that was a refusal, it may have taken effect.
func (e *Expectations) Failed(owner types.NamespacedName, object client.Object, err error) {
	if status, ok := errors.AsType[*apierrors.StatusError](err); !ok || status.Status().Code/100 != 4 {
		e.add(owner, write{object: object, inDoubt: true})
	}
}

func (e *Expectations) add(owner types.NamespacedName, w write) {
	w.object = brief(w.object)
	e.pending.Store(owner, append(e.writes(owner), w))
}

func brief(object client.Object) client.Object {
	short := resources.Blank(object)
	short.SetUID(object.GetUID())
	short.SetResourceVersion(object.GetResourceVersion())
	return short
}

func (e *Expectations) writes(owner types.NamespacedName) []write {
	stored, _ := e.pending.Load(owner)
	writes, _ := stored.([]write)
	return writes
}

// Satisfied reports whether the informer cache shows all of an owner's writes, and then forgets them.
func (e *Expectations) Satisfied(ctx context.Context, owner types.NamespacedName) (bool, error) {
	for writes := e.writes(owner); len(writes) > 0; writes = writes[1:] {
		if shown, err := e.shown(ctx, &writes[0]); err != nil || !shown {
			e.pending.Store(owner, writes)
			return false, err
		}
	}
	e.pending.Delete(owner)
	return true, nil
}

// resolve asks the API server what became of a write in doubt.
func (e *Expectations) resolve(ctx context.Context, w *write) error {
	stored := resources.Blank(w.object)
	switch err := e.live.Get(ctx, client.ObjectKeyFromObject(stored), stored); {
	case apierrors.IsNotFound(err):
		*w = write{object: w.object, deleted: true}
	case err != nil:
		return err
	default:
		w.object.SetResourceVersion(stored.GetResourceVersion())
		w.inDoubt = false
	}
	return nil
}

func (e *Expectations) shown(ctx context.Context, w *write) (bool, error) {
	if w.inDoubt {
		if err := e.resolve(ctx, w); err != nil {
			return false, err
		}
	}
	key, seen := client.ObjectKeyFromObject(w.object), resources.Blank(w.object)
	err := e.cached.Get(ctx, key, seen)
	switch {
	case apierrors.IsNotFound(err) && w.deleted:
		return true, nil
	case apierrors.IsNotFound(err):
		// It has yet to arrive, unless someone has deleted it or taken off its labels since.
		if err := e.live.Get(ctx, key, seen); err != nil {
			return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
		}
		return !e.scope.Matches(labels.Set(seen.GetLabels())), nil
	case err != nil:
		return false, err
	case w.deleted:
		return seen.GetUID() != w.object.GetUID() || seen.GetDeletionTimestamp() != nil, nil
	}
	order, err := resourceversion.CompareResourceVersion(seen.GetResourceVersion(), w.object.GetResourceVersion())
	return order >= 0, err
}
