package memcached

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
)

const (
	eventRetired = "PodRetired"
	eventFenced  = "PodFenced"
	// retryAnnotation is changed on a ReplicaSet to have it reconciled.
	retryAnnotation = "cache.example.com/retry-at"
)

// unblocker acts on the pods and ReplicaSets that keep a Deployment from going on.
type unblocker struct {
	kube.Clients
	recent *memory
}

// unblock does what the assessment asks for successors that are held up.
func (u unblocker) unblock(
	ctx context.Context, seen *inventory, goal rollout.Goal, shards []rollout.Shard,
) (err error) {
	if goal.Mode == rollout.Stop && !seen.paused() {
		for _, pod := range rollout.Lingerers(seen.allPods()) {
			err = errors.Join(err, deletePod(ctx, u.Client, pod, rollout.RetireGrace))
		}
		return err
	}
	for i, s := range shards {
		switch {
		case len(s.Retire) > 0:
			err = u.retire(ctx, seen, i, s)
		case len(s.Dismiss) > 0:
			err = u.dismiss(ctx, seen, s.Dismiss, rollout.RetireGrace)
		case len(s.Remove) > 0:
			u.recent.NoteRetirement(client.ObjectKeyFromObject(seen.cache), i, seen.now)
			err = u.dismiss(ctx, seen, s.Remove, 0)
		case s.RetryCreation:
			err = u.retryCreation(ctx, seen, i)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// retire ends a shard's old pods. The ReplicaSets that would replace them go first, so that each write is progress.
// Should the garbage collector then beat the operator to a pod, its agent is still told not to wait.
func (u unblocker) retire(ctx context.Context, seen *inventory, shard int, s rollout.Shard) error {
	if err := u.Confirm(ctx, kube.MemcachedKind, seen.cache); err != nil {
		return err
	}
	sets, err := u.replicaSets(ctx, seen, shard)
	if err != nil {
		return err
	}
	cache := client.ObjectKeyFromObject(seen.cache)
	u.recent.NoteRetirement(cache, shard, seen.now)
	for _, set := range sets {
		if !s.Revision.Matches(set.Spec.Template.Annotations) {
			if err := u.Client.Delete(ctx, set, client.Preconditions{UID: &set.UID}); client.IgnoreNotFound(err) != nil {
				return kube.WriteError(resources.KeyOf(set), err)
			}
		}
	}
	for _, pod := range s.Retire {
		if err := deletePod(ctx, u.Client, pod, rollout.RetireGrace); err != nil {
			return err
		}
		u.Expectations.Deleted(cache, pod)
		log.FromContext(ctx).Info("Retired", "pod", pod.Name, "reason", s.RetireBecause.Reason)
		u.Events.Eventf(seen.cache, pod, corev1.EventTypeNormal, eventRetired, "Retire",
			"Ended pod %s, which held up its successor (%s).", pod.Name, s.RetireBecause.Reason)
	}
	return nil
}

// dismiss cuts the grace period of fenced pods short. Until it ends, a quota counts them.
func (u unblocker) dismiss(ctx context.Context, seen *inventory, pods []*corev1.Pod, graceSeconds int64) error {
	for _, pod := range pods {
		if err := deletePod(ctx, u.Client, pod, graceSeconds); err != nil {
			return err
		}
		u.Events.Eventf(seen.cache, pod, corev1.EventTypeWarning, eventFenced, "Fence",
			"Gave up on pod %s, which cannot be reached. Should its node come back, its contents are not used.", pod.Name)
	}
	return nil
}

func (u unblocker) retryCreation(ctx context.Context, seen *inventory, shard int) error {
	sets, err := u.replicaSets(ctx, seen, shard)
	at := seen.now.Truncate(rollout.RetryCreationEvery).UTC().Format(time.RFC3339)
	for _, set := range sets {
		if set.Annotations[retryAnnotation] != at {
			patch := client.MergeFrom(set.DeepCopy())
			metav1.SetMetaDataAnnotation(&set.ObjectMeta, retryAnnotation, at)
			err = errors.Join(err, client.IgnoreNotFound(u.Client.Patch(ctx, set, patch)))
		}
	}
	return err
}

// replicaSets asks the API server: they are needed too seldom for an informer.
func (u unblocker) replicaSets(ctx context.Context, seen *inventory, shard int) (own []*appsv1.ReplicaSet, _ error) {
	var sets appsv1.ReplicaSetList
	err := u.Live.List(ctx, &sets,
		client.InNamespace(seen.cache.Namespace), client.MatchingLabels(resources.ShardSelector(seen.cache, shard)))
	if err != nil {
		return nil, fmt.Errorf("listing ReplicaSets: %w", err)
	}
	for i, deployment := 0, seen.deployment(shard); i < len(sets.Items) && deployment != nil; i++ {
		if metav1.IsControlledBy(&sets.Items[i], deployment) {
			own = append(own, &sets.Items[i])
		}
	}
	return own, nil
}

func deletePod(ctx context.Context, c client.Writer, pod *corev1.Pod, graceSeconds int64) error {
	err := c.Delete(ctx, resources.Blank(pod),
		client.Preconditions{UID: &pod.UID}, client.GracePeriodSeconds(graceSeconds))
	if client.IgnoreNotFound(err) != nil {
		return kube.WriteError(resources.KeyOf(pod), err)
	}
	return nil
}
