package kube

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// AnnounceState logs a new state or reason, and gives an Event unless it is only progress. A new spec
// makes an error new too: the user has tried something, and should hear how it went.
func (c Clients) AnnounceState(
	ctx context.Context, object client.Object, state cachev1.ServiceState, before, after []metav1.Condition,
) {
	was, is := verdict.ConditionOf(before, cachev1.ConditionReady), verdict.ConditionOf(after, cachev1.ConditionReady)
	triedAgain := state == cachev1.StateError && was.ObservedGeneration != is.ObservedGeneration
	if was.Status == is.Status && was.Reason == is.Reason && !triedAgain {
		return
	}
	log.FromContext(ctx).Info("State changed", "state", state, "reason", is.Reason, "detail", is.Message)
	if state == cachev1.StateError {
		c.Events.Eventf(object, nil, corev1.EventTypeWarning, is.Reason, "Reconcile", "%s", Clip(is.Message))
	} else if state == cachev1.StateReady || is.Reason == cachev1.ReasonPaused {
		c.Events.Eventf(object, nil, corev1.EventTypeNormal, is.Reason, "Reconcile", "%s", is.Message)
	}
}

// Clip fits a message into an Event.
func Clip(message string) string {
	const most = 1024
	return strings.ToValidUTF8(message[:min(len(message), most)], "")
}
