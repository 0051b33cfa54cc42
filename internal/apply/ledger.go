package apply

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Ledger remembers each owner's last writes until the cache shows them. Acting on an older view would
// repeat a write, or undo a step of a rollout. controller-runtime's read-your-writes option does not
// serve: it is wrong when several namespaces are watched.
//
// Calls for one owner must not overlap, which a controller's queue ensures.
type Ledger struct {
	cached, live client.Reader
	scope        labels.Selector
	pending      sync.Map // of []write, by the owner's name
}

type write struct {
	object  client.Object // with only its kind, name, UID and version
	deleted bool
}

// NewLedger returns a Ledger for a cache of the objects in scope, and the API server behind it.
func NewLedger(cached, live client.Reader, scope labels.Selector) *Ledger {
	return &Ledger{cached: cached, live: live, scope: scope}
}

// Wrote notes an object as the API server returned it.
func (l *Ledger) Wrote(owner types.NamespacedName, stored client.Object) { l.add(owner, stored, false) }

// Deleted notes an object as it was before its deletion.
func (l *Ledger) Deleted(owner types.NamespacedName, object client.Object) {
	l.add(owner, object, true)
}

func (l *Ledger) add(owner types.NamespacedName, object client.Object, deleted bool) {
	note := blank(object)
	note.SetUID(object.GetUID())
	note.SetResourceVersion(object.GetResourceVersion())
	l.pending.Store(owner, append(l.writes(owner), write{object: note, deleted: deleted}))
}

func (l *Ledger) writes(owner types.NamespacedName) []write {
	stored, _ := l.pending.Load(owner)
	writes, _ := stored.([]write)
	return writes
}

// CaughtUp reports whether the cache shows all of an owner's writes, and then forgets them.
func (l *Ledger) CaughtUp(ctx context.Context, owner types.NamespacedName) (bool, error) {
	for writes := l.writes(owner); len(writes) > 0; writes = writes[1:] {
		if shown, err := l.shown(ctx, writes[0]); err != nil || !shown {
			l.pending.Store(owner, writes)
			return false, err
		}
	}
	l.pending.Delete(owner)
	return true, nil
}

func (l *Ledger) shown(ctx context.Context, w write) (bool, error) {
	key, seen := client.ObjectKeyFromObject(w.object), blank(w.object)
	err := l.cached.Get(ctx, key, seen)
	switch {
	case apierrors.IsNotFound(err) && w.deleted:
		return true, nil
	case apierrors.IsNotFound(err):
		// It has yet to arrive, unless someone has deleted it or taken off its labels since.
		if err := l.live.Get(ctx, key, seen); err != nil {
			return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
		}
		return !l.scope.Matches(labels.Set(seen.GetLabels())), nil
	case err != nil:
		return false, err
	case w.deleted:
		return seen.GetUID() != w.object.GetUID() || seen.GetDeletionTimestamp() != nil, nil
	}
	order, err := resourceversion.CompareResourceVersion(seen.GetResourceVersion(), w.object.GetResourceVersion())
	return order >= 0, err
}
