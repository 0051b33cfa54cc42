package demo

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// summarize takes over the state of a Demo's cache, once that speaks of the current spec.
func summarize(cache *cachev1.Memcached, trouble error) verdict.Summary {
	if trouble != nil {
		return verdict.SummaryOf(trouble)
	}
	ready := verdict.ConditionOf(cache.Status.Conditions, cachev1.ConditionReady)
	if ready.ObservedGeneration != cache.Generation {
		return verdict.SummaryOf(errStarting)
	}
	return verdict.Summary{State: cache.Status.ServiceState, Reason: ready.Reason, Message: ready.Message}
}

// report writes the status, if it has changed. cache may be nil if there is trouble.
func (r *Reconciler) report(
	ctx context.Context, demo *cachev1.Demo, expiry *metav1.Time, cache *cachev1.Memcached, trouble error,
) error {
	after, summary := demo.DeepCopy(), summarize(cache, trouble)
	status := &after.Status
	status.ServiceState, status.ObservedGeneration, status.ExpiresAt = summary.State, demo.Generation, expiry
	if cache != nil {
		status.Servers = cache.Status.Servers
	} else if verdict.Retriable(trouble) == nil {
		status.Servers = nil
	}
	verdict.SetSummary(&status.Conditions, summary, demo.Generation)
	if equality.Semantic.DeepEqual(demo.Status, after.Status) {
		return nil
	}
	if err := r.PatchStatus(ctx, kube.DemoKind, demo, after); err != nil {
		return err
	}
	r.AnnounceState(ctx, after, status.ServiceState, demo.Status.Conditions, status.Conditions)
	return nil
}
