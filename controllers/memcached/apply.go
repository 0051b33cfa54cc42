package memcached

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// errPaused stands for the writes that the pause annotation forbids.
var errPaused = &verdict.WaitingError{
	Reason: cachev1.ReasonPaused, Message: "The cache differs from its spec. " + rollout.HowToResume,
}

// noAddressError is the refusal of a shard's Service. Clients are then told of no new server.
type noAddressError struct{ error }

func (e noAddressError) Unwrap() error { return e.error }

func lacksAddress(err error) bool {
	_, lacks := errors.AsType[noAddressError](err)
	return lacks
}

// writer changes the objects that a cache owns.
type writer struct {
	kube.Clients
	find          finder
	applier       *kube.Applier
	announce      announcer
	clusterDomain string
}

// applyAndPrune writes the objects that differ from the desired ones, and deletes the surplus.
func (w writer) applyAndPrune(
	ctx context.Context, seen *inventory, goal rollout.Goal, desired resources.Desired,
) (err error) {
	// A revision's data cannot change, so the repair of one is to make it again.
	if damaged := seen.damagedRevision(); damaged != nil && !seen.paused() {
		return cmp.Or(w.delete(ctx, seen, damaged), verdict.ErrStale)
	}
	if desired.Credentials, err = w.find.credentials(ctx, seen, desired.Published); err != nil {
		return err
	}
	desired.HasPodMonitors, desired.HandoverKey = seen.hasPodMonitors, seen.handoverKey()
	desired.Fenced, desired.ClusterDomain = slices.Concat(seen.fenced, desired.Fenced), w.clusterDomain
	if routers := seen.routers().Deployment; routers != nil {
		desired.Routers = ptr.Deref(routers.Spec.Replicas, 0)
	}
	objects := resources.Build(seen.cache, desired)
	changes, err := w.changes(seen, objects)
	surplus := surplus(seen, goal, objects)
	switch {
	case err != nil, len(changes) == 0 && len(surplus) == 0:
		return err
	case seen.paused():
		return errPaused
	}
	if err := w.Confirm(ctx, kube.MemcachedKind, seen.cache); err != nil {
		return err
	}

	defer w.announce.layout(seen, seen.routing())
	refusals, err := w.applyAll(ctx, seen, goal, desired, changes)
	// A refusal does not stop the pruning: the surplus may be what fills the quota.
	for i := 0; i < len(surplus) && err == nil; i++ {
		err = w.delete(ctx, seen, surplus[i])
	}
	return errors.Join(refusals, err)
}

// applyAll goes on past a refused object, so that the rest stay in repair. It stops at any other error, and at a
// refused revision, which no shard may get ahead of.
func (w writer) applyAll(
	ctx context.Context, seen *inventory, goal rollout.Goal, desired resources.Desired, changes []*kube.Change,
) (refusals, stop error) {
	var missing []client.Object
	for _, change := range changes {
		key := resources.KeyOf(change.Desired)
		var err error
		switch object := change.Desired.(type) {
		case *appsv1.Deployment:
			if slices.ContainsFunc(missing, func(needed client.Object) bool {
				return resources.WaitsFor(seen.cache, object, change.Live == nil, needed)
			}) {
				continue
			}
		case *corev1.Secret:
			if lacksAddress(refusals) && object.Name == resources.BindingName(seen.cache) {
				change, err = w.credentialsOnly(seen, desired)
			}
		}
		if change != nil {
			err = w.write(ctx, seen, goal, change)
		}
		if err == nil {
			continue
		}

		err = kube.WriteError(key, err)
		if _, refused := errors.AsType[*verdict.StalledError](err); !refused || key.Kind == "ControllerRevision" {
			return refusals, err
		}
		if change.Live == nil {
			missing = append(missing, change.Desired)
		}
		if key.Kind == "Service" && change.Desired.GetLabels()[cachev1.ShardLabel] != "" {
			err = noAddressError{err}
		}
		refusals = errors.Join(refusals, err)
	}
	return refusals, nil
}

// credentialsOnly is the change to the binding while a shard has no address. Some clients give up on the whole
// list if one name does not resolve, but the shards take a new password all the same.
func (w writer) credentialsOnly(seen *inventory, desired resources.Desired) (*kube.Change, error) {
	live := seen.ownedSecret(resources.BindingName(seen.cache))
	if live == nil {
		return nil, nil
	}
	return w.applier.Compare(resources.WithLiveAddresses(seen.cache, live, desired), live)
}

func (w writer) changes(seen *inventory, objects []client.Object) ([]*kube.Change, error) {
	var changes []*kube.Change
	for _, desired := range objects {
		key := resources.KeyOf(desired)
		if slices.Contains(seen.taken, key) {
			continue
		}
		change, err := w.applier.Compare(desired, seen.owned[key])
		if err != nil {
			return nil, err
		}
		if change != nil {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// surplus returns the owned objects that are no longer needed.
func surplus(seen *inventory, goal rollout.Goal, objects []client.Object) []client.Object {
	if goal.Mode == rollout.Freeze {
		return nil
	}
	rest := maps.Clone(seen.owned)
	for _, needed := range slices.Concat(objects, seen.stubs(goal.Replicas, goal.Target)) {
		if key := resources.KeyOf(needed); goal.Mode != rollout.Stop || key.Kind != "Deployment" {
			delete(rest, key)
		}
	}
	maps.DeleteFunc(rest, func(_ resources.Key, object client.Object) bool { return object.GetDeletionTimestamp() != nil })
	return slices.SortedFunc(maps.Values(rest), func(a, b client.Object) int {
		return cmp.Compare(resources.KeyOf(a).String(), resources.KeyOf(b).String())
	})
}

func (w writer) write(ctx context.Context, seen *inventory, goal rollout.Goal, change *kube.Change) error {
	stored, err := w.applier.Apply(ctx, change)
	if err != nil {
		w.Expectations.Failed(client.ObjectKeyFromObject(seen.cache), change.Desired, err)
		return err
	}
	w.Expectations.Wrote(client.ObjectKeyFromObject(seen.cache), stored)
	w.announce.change(ctx, seen.cache, goal, change, stored)
	seen.add(stored)
	return nil
}

func (w writer) delete(ctx context.Context, seen *inventory, object client.Object) error {
	err := w.Client.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())})
	if client.IgnoreNotFound(err) != nil {
		w.Expectations.Failed(client.ObjectKeyFromObject(seen.cache), object, err)
		return kube.WriteError(resources.KeyOf(object), err)
	}
	w.Expectations.Deleted(client.ObjectKeyFromObject(seen.cache), object)
	log.FromContext(ctx).Info("Deleted", "object", resources.KeyOf(object).String())
	seen.remove(object)
	return nil
}
