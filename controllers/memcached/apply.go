package memcached

import (
	"cmp"
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// apply carries a plan out, and returns all that keeps the cache from its spec.
func (r *Reconciler) apply(ctx context.Context, s *plan.Snapshot, p plan.Plan) error {
	err := errors.Join(p.Fault, r.applyAndPrune(ctx, s, p))
	if verdict.IsRoutine(err) {
		return err
	}
	return errors.Join(err, r.act(ctx, s, p.Actions))
}

// applyAndPrune writes the objects that differ from the plan's, and deletes the surplus.
func (r *Reconciler) applyAndPrune(ctx context.Context, s *plan.Snapshot, p plan.Plan) error {
	if p.Damaged != nil {
		return cmp.Or(r.delete(ctx, s, p.Damaged), verdict.ErrStale)
	}
	changes, err := r.changes(s, p.Objects)
	switch {
	case err != nil, len(changes) == 0 && len(p.Surplus) == 0:
		return err
	case s.Paused():
		return plan.ErrPaused
	}
	if err := r.Confirm(ctx, kube.MemcachedKind, s.Cache); err != nil {
		return err
	}

	defer r.announce.layout(s, s.Layout())
	refusals, err := r.applyAll(ctx, s, p, changes)
	// A refusal does not stop the pruning: the surplus may be what fills the quota.
	for i := 0; i < len(p.Surplus) && err == nil; i++ {
		err = r.delete(ctx, s, p.Surplus[i])
	}
	return errors.Join(refusals, err)
}

// applyAll goes on past a refused object, so that the rest stay in repair. It stops at any other error, and at a
// refused revision, which no shard may get ahead of.
func (r *Reconciler) applyAll(
	ctx context.Context, s *plan.Snapshot, p plan.Plan, changes []*kube.Change,
) (refusals, stop error) {
	var missing []client.Object
	for _, change := range changes {
		key := resources.KeyOf(change.Desired)
		var err error
		switch object := change.Desired.(type) {
		case *appsv1.Deployment:
			if slices.ContainsFunc(missing, func(needed client.Object) bool {
				return resources.WaitsFor(s.Cache, object, change.Live == nil, needed)
			}) {
				continue
			}
		case *corev1.Secret:
			if plan.LacksAddress(refusals) && object.Name == resources.BindingName(s.Cache) {
				change, err = r.credentialsOnly(s, p)
			}
		}
		if change != nil {
			err = r.write(ctx, s, p.Goal, change)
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
			err = plan.NoAddressError{Err: err}
		}
		refusals = errors.Join(refusals, err)
	}
	return refusals, nil
}

func (r *Reconciler) credentialsOnly(s *plan.Snapshot, p plan.Plan) (*kube.Change, error) {
	if binding := p.CredentialsOnly(s); binding != nil {
		return r.applier.Compare(binding, s.Owned(binding))
	}
	return nil, nil
}

func (r *Reconciler) changes(s *plan.Snapshot, objects []client.Object) (changes []*kube.Change, _ error) {
	for _, desired := range objects {
		change, err := r.applier.Compare(desired, s.Owned(desired))
		if err != nil {
			return nil, err
		}
		if change != nil {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func (r *Reconciler) write(ctx context.Context, s *plan.Snapshot, goal rollout.Goal, change *kube.Change) error {
	stored, err := r.applier.Apply(ctx, change)
	if err != nil {
		r.Expectations.Failed(client.ObjectKeyFromObject(s.Cache), change.Desired, err)
		return err
	}
	r.Expectations.Wrote(client.ObjectKeyFromObject(s.Cache), stored)
	r.announce.change(ctx, s.Cache, goal, change, stored)
	s.Add(stored)
	return nil
}

func (r *Reconciler) delete(ctx context.Context, s *plan.Snapshot, object client.Object) error {
	err := r.Client.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())})
	if client.IgnoreNotFound(err) != nil {
		r.Expectations.Failed(client.ObjectKeyFromObject(s.Cache), object, err)
		return kube.WriteError(resources.KeyOf(object), err)
	}
	r.Expectations.Deleted(client.ObjectKeyFromObject(s.Cache), object)
	log.FromContext(ctx).Info("Deleted", "object", resources.KeyOf(object).String())
	s.Remove(object)
	return nil
}
