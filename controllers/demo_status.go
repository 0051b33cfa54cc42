package controllers

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

// demoStanding is what a Demo's status is made from.
type demoStanding struct {
	summary summary
	servers []string
	// poll means that no watch will tell when this changes.
	poll bool
}

func starting() demoStanding {
	return demoStanding{summary: pending(cachev1.ReasonStarting, "Waiting for the cache.")}
}

// follow takes over the status of a Demo's cache, once that speaks of the current spec.
func follow(cache *cachev1.Memcached) demoStanding {
	standing := starting()
	standing.servers = cache.Status.Servers
	ready := conditionOf(cache.Status.Conditions, cachev1.ConditionReady)
	if ready.ObservedGeneration == cache.Generation {
		standing.summary = summary{cache.Status.ServiceState, ready.Reason, ready.Message}
	}
	return standing
}

// report writes the status, once a pass and only if it has changed.
func (r *DemoReconciler) report(ctx context.Context, demo *cachev1.Demo, expiry *metav1.Time, s demoStanding) error {
	after := demo.DeepCopy()
	status := &after.Status
	status.ServiceState, status.ObservedGeneration = s.summary.state, demo.Generation
	status.ExpiresAt, status.Servers = expiry, s.servers
	setSummary(&status.Conditions, s.summary, demo.Generation)
	if equality.Semantic.DeepEqual(demo.Status, after.Status) {
		return nil
	}
	if err := r.patchStatus(ctx, demoKind, demo, after); err != nil {
		return err
	}
	r.announceState(ctx, after, status.ServiceState, demo.Status.Conditions, status.Conditions)
	return nil
}
