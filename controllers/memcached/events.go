package memcached

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/metrics"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// Reasons of Events, besides those of the conditions.
const (
	eventRestarting        = "RestartingShard"
	eventRestartingRouters = "RestartingRouters"
	eventRepaired          = "DriftRepaired"
	eventScaled            = "Scaled"
	eventKeysNotMoved      = "KeysNotMoved"
)

// announcer tells of what has been written, in Events, the log and metrics.
type announcer struct {
	kube.Clients
	metrics *metrics.Caches
}

// change logs a write, and gives an Event for one that a person would want to know of.
func (a announcer) change(
	ctx context.Context, cache *cachev1.Memcached, goal rollout.Goal, change *kube.Change, stored client.Object,
) {
	key := resources.KeyOf(stored)
	logger := log.FromContext(ctx).WithValues("object", key.String())
	switch {
	case change.Live != nil && change.Live.GetResourceVersion() == stored.GetResourceVersion():
		// What looked like drift is the work of a mutating webhook.
	case len(change.Drift) > 0:
		logger.Info("Repaired", "fields", change.Drift)
		a.metrics.CountRepair(key.Kind)
		a.Events.Eventf(cache, stored, corev1.EventTypeWarning, eventRepaired, "Repair",
			"Put back what was changed on %s: %.600s", key, strings.Join(change.Drift, ", "))
	case startsRollout(change.Live, stored):
		logger.Info("Rolling out")
		a.metrics.CountRollout()
	case change.Live == nil && wasComplete(cache, goal) && !comesUnasked(cache, key):
		logger.Info("Recreated")
		a.metrics.CountRepair(key.Kind)
		a.Events.Eventf(cache, stored, corev1.EventTypeWarning, eventRepaired, "Repair",
			"Recreated %s, which was deleted.", key)
	case change.Live == nil:
		logger.Info("Created")
	case templateOf(change.Live) != templateOf(stored) && key.Name == resources.RouterName(cache):
		logger.Info("Restarting")
		a.Events.Eventf(cache, stored, corev1.EventTypeNormal, eventRestartingRouters, "Restart", "Restarting the routers.")
	case templateOf(change.Live) != templateOf(stored):
		logger.Info("Restarting")
		a.metrics.CountRestart()
		a.Events.Eventf(cache, stored, corev1.EventTypeNormal, eventRestarting, "Restart", "Restarting shard %s.", key.Name)
	default:
		logger.Info("Updated")
	}
}

// wasComplete reports whether an earlier reconcile had made every object that the goal needs.
func wasComplete(cache *cachev1.Memcached, goal rollout.Goal) bool {
	stage := verdict.ConditionOf(cache.Status.Conditions, cachev1.ConditionReconciling).Reason
	return stage != cachev1.ReasonConverting && stage != cachev1.ReasonRollingOut &&
		cache.Status.Binding != nil && int(cache.Status.Replicas) == goal.Replicas &&
		cache.Status.ObservedGeneration == cache.Generation &&
		!meta.IsStatusConditionTrue(cache.Status.Conditions, cachev1.ConditionStalled)
}

// comesUnasked holds for an object that can be new with no change to the spec: a PodMonitor when its kind is installed,
// and a guarded cache's policy when another's isolates it.
func comesUnasked(cache *cachev1.Memcached, key resources.Key) bool {
	return key.Kind == "ControllerRevision" || key.Kind == "PodMonitor" ||
		key.Kind == "NetworkPolicy" && cache.Spec.Access == nil && resources.EndpointOf(cache).IsGuarded()
}

// startsRollout reports whether a write has made a revision the target, in place of another.
func startsRollout(before, after client.Object) bool {
	is, isRecord := after.(*appsv1.ControllerRevision)
	was, existed := before.(*appsv1.ControllerRevision)
	return isRecord && is.Revision > 1 && (!existed || was.Revision != is.Revision)
}

func templateOf(object client.Object) string {
	if deployment, ok := object.(*appsv1.Deployment); ok {
		return deployment.Spec.Template.Annotations[resources.TemplateAnnotation]
	}
	return ""
}

// status tells of the changes between two statuses that are more than progress.
func (a announcer) status(ctx context.Context, before, after *cachev1.Memcached) {
	hasList := after.Status.Sharding == cachev1.ShardingClient && before.Status.Sharding != cachev1.ShardingServer
	wasPublished := before.Status.Binding != nil
	if was, is := len(before.Status.Servers), len(after.Status.Servers); was != is && wasPublished && hasList {
		a.Events.Eventf(after, nil, corev1.EventTypeNormal, eventScaled, "Scale",
			"Scaled from %d to %d shards. Clients need the new list of servers.", was, is)
		if min(was, is) > 0 {
			a.Events.Eventf(after, nil, corev1.EventTypeWarning, eventKeysNotMoved, "Scale",
				"No key moves between shards, so clients will miss some, and may read old values of others. "+
					"Flush the cache once all have the new list, or set spec.sharding: Server, with which scaling keeps the keys.")
		}
	}

	a.AnnounceState(ctx, after, after.Status.ServiceState, before.Status.Conditions, after.Status.Conditions)
	across := func(kind string) (was, is metav1.Condition) {
		return verdict.ConditionOf(before.Status.Conditions, kind), verdict.ConditionOf(after.Status.Conditions, kind)
	}
	if was, is := across(cachev1.ConditionUpToDate); is.Reason == cachev1.ReasonRestartNeeded && was.Reason != is.Reason {
		a.Events.Eventf(after, nil, corev1.EventTypeNormal, is.Reason, "Reconcile", "%s", kube.Clip(is.Message))
	}
	for _, warning := range []string{
		cachev1.ConditionCertificateIncomplete, cachev1.ConditionAgentsUnheard, cachev1.ConditionDegraded,
	} {
		if was, is := across(warning); is.Message != "" && was.Message != is.Message {
			a.Events.Eventf(after, nil, corev1.EventTypeWarning, is.Reason, "Reconcile", "%s", kube.Clip(is.Message))
		}
	}
}
