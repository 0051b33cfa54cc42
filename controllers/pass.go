package controllers

import (
	"errors"
	"math/rand/v2"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

const (
	// DefaultResyncPeriod is the longest that an object goes without a reconcile.
	DefaultResyncPeriod = 3 * time.Minute
	// retryBlocked paces the looks at what no watch reports: a foreign object, a quota, a policy.
	retryBlocked = 10 * time.Second
	// retryStale gives the cache time to catch up.
	retryStale = 200 * time.Millisecond
)

// These end a pass early. They are routine, so they are neither logged nor reported.
var (
	errGone            = errors.New("the object no longer exists")
	errStale           = errors.New("the cache is behind the API server")
	errNamespaceEnding = errors.New("the namespace is being deleted")
)

func isRoutine(err error) bool {
	return errors.Is(err, errGone) || errors.Is(err, errStale) || errors.Is(err, errNamespaceEnding)
}

// notStatus keeps a report that differs each time from causing the next pass.
var notStatus = predicate.Or[client.Object](
	predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})

// comeBack is how soon an object needs another pass, with no event. Zero means that it does not.
type comeBack struct {
	// toAct is a deadline, such as the end of a pause.
	toAct time.Duration
	// toCheck is for what no watch reports.
	toCheck time.Duration
}

// recheckBlocked slows down with the time that an object has been stalled, so that forgotten ones cost next to nothing.
func recheckBlocked(conditions []metav1.Condition, now time.Time) time.Duration {
	stalled := conditionOf(conditions, cachev1.ConditionStalled)
	if stalled.Status != metav1.ConditionTrue {
		return retryBlocked
	}
	return max(retryBlocked, now.Sub(stalled.LastTransitionTime.Time)/2)
}

// nextPass says when to come back, which is within the period in any case.
func nextPass(when comeBack, period time.Duration, err error) (ctrl.Result, error) {
	switch {
	case errors.Is(err, errGone):
		return ctrl.Result{}, nil
	case errors.Is(err, errStale):
		return ctrl.Result{RequeueAfter: retryStale}, nil
	case err != nil && !isRoutine(err):
		return ctrl.Result{}, err
	}
	// Up to a tenth early, so that the objects of one start-up drift apart.
	period = sooner(when.toCheck, period)
	result := ctrl.Result{RequeueAfter: sooner(when.toAct, period-rand.N(period/10+1)), Priority: new(0)}
	// A pass that only checks on things yields to those that an event or a deadline calls for.
	if result.RequeueAfter != when.toAct {
		result.Priority = new(handler.LowPriority)
	}
	return result, nil
}

// sooner returns the shorter of two waits, where zero means none.
func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || b > 0 && b < a {
		return max(b, 0)
	}
	return a
}

// backOffUpTo has an object whose passes fail tried again within the resync period, and soon after an outage ends.
func backOffUpTo(period time.Duration) controller.Options {
	first, longest := 100*time.Millisecond, min(period, 30*time.Second)
	return controller.Options{
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](first, longest),
	}
}
