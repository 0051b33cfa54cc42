package controllers

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/apply"
	"github.com/example/memcached-operator/internal/resources"
)

// Reasons of Events, besides those of the conditions.
const (
	eventRestarting = "RestartingShard"
	eventRepaired   = "DriftRepaired"
	eventScaled     = "Scaled"
)

// announceChange logs a write, and gives an Event for one that a person would want to know of.
func (r *MemcachedReconciler) announceChange(
	ctx context.Context, cache *cachev1.Memcached, g goal, change *apply.Change, stored client.Object,
) {
	key := apply.KeyOf(stored)
	logger := log.FromContext(ctx).WithValues("object", key.String())
	switch {
	case len(change.Drift) > 0:
		logger.Info("Repaired", "fields", change.Drift)
		r.events.Eventf(cache, stored, corev1.EventTypeWarning, eventRepaired, "Repair",
			"Put back what was changed on %s: %.600s", key, strings.Join(change.Drift, ", "))
	case change.Live == nil && wasComplete(cache, g) && key.Kind != "ControllerRevision":
		logger.Info("Recreated")
		r.events.Eventf(cache, stored, corev1.EventTypeWarning, eventRepaired, "Repair",
			"Recreated %s, which was deleted.", key)
	case change.Live == nil:
		logger.Info("Created")
	case templateOf(change.Live) != templateOf(stored):
		logger.Info("Restarting")
		r.events.Eventf(cache, stored, corev1.EventTypeNormal, eventRestarting, "Restart", "Restarting shard %s.", key.Name)
	default:
		logger.Info("Updated")
	}
}

// wasComplete reports whether an earlier pass had made every object that the goal needs.
func wasComplete(cache *cachev1.Memcached, g goal) bool {
	return cache.Status.Binding != nil && int(cache.Status.Replicas) == g.replicas &&
		!meta.IsStatusConditionTrue(cache.Status.Conditions, cachev1.ConditionStalled)
}

func templateOf(object client.Object) string {
	if deployment, ok := object.(*appsv1.Deployment); ok {
		return deployment.Spec.Template.Annotations[resources.TemplateAnnotation]
	}
	return ""
}

// announceStatus tells of the changes between two statuses that are more than progress.
func (r *MemcachedReconciler) announceStatus(ctx context.Context, before, after *cachev1.Memcached) {
	if was, is := len(before.Status.Servers), len(after.Status.Servers); was != is && before.Status.Binding != nil {
		r.events.Eventf(after, nil, corev1.EventTypeNormal, eventScaled, "Scale",
			"Scaled from %d to %d shards. Clients need the new list of servers.", was, is)
	}

	state := after.Status.ServiceState
	if ready, isNew := newReason(before, after, cachev1.ConditionReady); isNew {
		log.FromContext(ctx).Info("State changed", "state", state, "reason", ready.Reason, "detail", ready.Message)
		if state == cachev1.StateError {
			r.events.Eventf(after, nil, corev1.EventTypeWarning, ready.Reason, "Reconcile", "%s", clip(ready.Message))
		} else if state == cachev1.StateReady || ready.Reason == cachev1.ReasonPaused {
			r.events.Eventf(after, nil, corev1.EventTypeNormal, ready.Reason, "Reconcile", "%s", ready.Message)
		}
	}
	if c, isNew := newReason(before, after, cachev1.ConditionUpToDate); isNew && c.Reason == cachev1.ReasonRestartNeeded {
		r.events.Eventf(after, nil, corev1.EventTypeNormal, c.Reason, "Reconcile", "%s", clip(c.Message))
	}
}

// newReason returns a condition, and whether its status or reason is new. For an error, a new spec
// makes it new too: the user has tried something, and should hear how it went.
func newReason(before, after *cachev1.Memcached, kind string) (metav1.Condition, bool) {
	was := ptr.Deref(meta.FindStatusCondition(before.Status.Conditions, kind), metav1.Condition{})
	is := *meta.FindStatusCondition(after.Status.Conditions, kind)
	triedAgain := kind == cachev1.ConditionReady && after.Status.ServiceState == cachev1.StateError &&
		was.ObservedGeneration != is.ObservedGeneration
	return is, was.Status != is.Status || was.Reason != is.Reason || triedAgain
}

// clip fits a message into an Event.
func clip(message string) string {
	const most = 1024
	return strings.ToValidUTF8(message[:min(len(message), most)], "")
}
