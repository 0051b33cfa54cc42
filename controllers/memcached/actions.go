package memcached

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
)

const (
	eventRetired      = "PodRetired"
	eventFenced       = "PodFenced"
	eventStopping     = "PodStopping"
	eventRouterCutOff = "RouterCutOff"
	// retryAnnotation is changed on a ReplicaSet to have it reconciled.
	retryAnnotation = "cache.example.com/retry-at"
)

// act stops at the first action that fails.
func (r *Reconciler) act(ctx context.Context, s *plan.Snapshot, actions []plan.Action) (err error) {
	for _, action := range actions {
		switch action := action.(type) {
		case plan.Retire:
			err = r.retire(ctx, s, action)
		case plan.Dismiss:
			err = r.dismiss(ctx, s, action.Pods, rollout.RetireGrace)
		case plan.Remove:
			r.recent.noteRetirement(client.ObjectKeyFromObject(s.Cache), action.Shard, s.Now)
			err = r.dismiss(ctx, s, action.Pods, 0)
		case plan.Replace:
			err = r.replace(ctx, s, action.Pods)
		case plan.DropRouter:
			err = r.dropRouter(ctx, s, action.Pod)
		case plan.RetryCreation:
			err = r.retryCreation(ctx, s, action)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// retire ends a shard's old pods. The ReplicaSets that would replace them go first, so that each write is progress.
// Should the garbage collector then beat the operator to a pod, its agent is still told not to wait.
func (r *Reconciler) retire(ctx context.Context, s *plan.Snapshot, a plan.Retire) error {
	if err := r.Confirm(ctx, kube.MemcachedKind, s.Cache); err != nil {
		return err
	}
	sets, err := r.replicaSets(ctx, a.Deployment)
	if err != nil {
		return err
	}
	cache := client.ObjectKeyFromObject(s.Cache)
	r.recent.noteRetirement(cache, a.Shard, s.Now)
	for _, set := range sets {
		if !a.Successor.Matches(set.Spec.Template.Annotations) {
			if err := r.deleteExactly(ctx, &set); err != nil {
				return err
			}
		}
	}
	for _, pod := range a.Pods {
		if err := r.deletePod(ctx, pod, rollout.RetireGrace); err != nil {
			return err
		}
		r.Expectations.Deleted(cache, pod)
		log.FromContext(ctx).Info("Retired", "pod", pod.Name, "reason", a.Reason)
		r.Events.Eventf(s.Cache, pod, corev1.EventTypeNormal, eventRetired, "Retire",
			"Ended pod %s, which held up its successor (%s).", pod.Name, a.Reason)
	}
	return nil
}

func (r *Reconciler) dismiss(ctx context.Context, s *plan.Snapshot, pods []*corev1.Pod, graceSeconds int64) error {
	for _, pod := range pods {
		if err := r.deletePod(ctx, pod, graceSeconds); err != nil {
			return err
		}
		r.Events.Eventf(s.Cache, pod, corev1.EventTypeWarning, eventFenced, "Fence",
			"Gave up on pod %s, which cannot be reached. Should its node come back, its contents are not used.", pod.Name)
	}
	return nil
}

func (r *Reconciler) replace(ctx context.Context, s *plan.Snapshot, pods []*corev1.Pod) error {
	for _, pod := range pods {
		if err := r.deleteExactly(ctx, pod); err != nil {
			return err
		}
		r.Events.Eventf(s.Cache, pod, corev1.EventTypeNormal, eventStopping, "Replace",
			"Deleted pod %s, which its node is stopping, so that a successor can take its contents.", pod.Name)
	}
	return nil
}

func (r *Reconciler) dropRouter(ctx context.Context, s *plan.Snapshot, pod *corev1.Pod) error {
	if err := r.deletePod(ctx, pod, rollout.RetireGrace); err != nil {
		return err
	}
	r.Expectations.Deleted(client.ObjectKeyFromObject(s.Cache), pod)
	r.Events.Eventf(s.Cache, pod, corev1.EventTypeWarning, eventRouterCutOff, "Replace",
		"Deleted pod %s, which is cut off, so that clients connect to the other routers.", pod.Name)
	return nil
}

func (r *Reconciler) retryCreation(ctx context.Context, s *plan.Snapshot, a plan.RetryCreation) error {
	sets, err := r.replicaSets(ctx, a.Deployment)
	at := s.Now.Truncate(rollout.RetryCreationEvery).UTC().Format(time.RFC3339)
	for _, set := range sets {
		if set.Annotations[retryAnnotation] != at {
			patch := client.MergeFrom(set.DeepCopy())
			metav1.SetMetaDataAnnotation(&set.ObjectMeta, retryAnnotation, at)
			err = errors.Join(err, client.IgnoreNotFound(r.Client.Patch(ctx, &set, patch)))
		}
	}
	return err
}

func (r *Reconciler) deletePod(ctx context.Context, pod *corev1.Pod, graceSeconds int64) error {
	return r.deleteExactly(ctx, pod, client.GracePeriodSeconds(graceSeconds))
}

// deleteExactly spares a newer object of the same name. One that has gone already is no error.
func (r *Reconciler) deleteExactly(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	options = append(options, client.Preconditions{UID: new(object.GetUID())})
	if err := r.Client.Delete(ctx, resources.Blank(object), options...); client.IgnoreNotFound(err) != nil {
		return kube.WriteError(resources.KeyOf(object), err)
	}
	return nil
}
