package kube

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

const (
	// DefaultResyncPeriod is the longest that an object goes without a reconcile.
	DefaultResyncPeriod = 3 * time.Minute
	// PollInterval paces the looks at what no watch reports.
	PollInterval = 10 * time.Second
	// retryStale gives the informers time to catch up.
	retryStale = 200 * time.Millisecond
)

// Queue is a controller's work queue.
type Queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// RequestsFor has one for each object of a list.
func RequestsFor(list *unstructured.UnstructuredList) []ctrl.Request {
	requests := make([]ctrl.Request, len(list.Items))
	for i := range list.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
	}
	return requests
}

// NotStatus keeps a status that differs each time from causing the next reconcile.
var NotStatus = predicate.Or[client.Object](
	predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})

// NextPoll slows down with the time that an object has been stalled, so that forgotten ones cost next to nothing.
func NextPoll(conditions []metav1.Condition, now time.Time) time.Duration {
	stalled := verdict.ConditionOf(conditions, cachev1.ConditionStalled)
	if stalled.Status != metav1.ConditionTrue {
		return PollInterval
	}
	return max(PollInterval, now.Sub(stalled.LastTransitionTime.Time)/2)
}

// Result ends a reconcile. The next comes after the wait, unless that is zero, and within the period in any case.
func Result(wait, period time.Duration, err error) (ctrl.Result, error) {
	switch {
	case errors.Is(err, verdict.ErrGone):
		return ctrl.Result{}, nil
	case errors.Is(err, verdict.ErrStale):
		return ctrl.Result{RequeueAfter: retryStale}, nil
	case verdict.Retriable(err) != nil:
		return ctrl.Result{}, verdict.Retriable(err)
	}
	// Up to a tenth early, so that the objects of one start-up drift apart.
	resync := period - rand.N(period/10+1)
	result := ctrl.Result{RequeueAfter: resync, Priority: new(handler.LowPriority)}
	if wait > 0 {
		result.RequeueAfter = min(wait, resync)
	}
	// Resyncs and polls could otherwise keep every new object waiting.
	if wait > 0 && !verdict.NeedsPolling(err) {
		result.Priority = new(0)
	}
	return result, nil
}

// NewLast queues a new object behind those that have news, so that in a burst each is finished as the next is begun.
type NewLast struct{ handler.EventHandler }

// Create leaves the objects of a start-up to the handler, which ranks them with the resyncs.
func (h NewLast) Create(ctx context.Context, e event.CreateEvent, q Queue) {
	if ranked, is := q.(priorityqueue.PriorityQueue[ctrl.Request]); is && !e.IsInInitialList {
		q = behindNews{q, ranked.AddWithOpts}
	}
	h.EventHandler.Create(ctx, e, q)
}

type behindNews struct {
	Queue
	add func(priorityqueue.AddOpts, ...ctrl.Request)
}

func (q behindNews) Add(request ctrl.Request) {
	q.add(priorityqueue.AddOpts{Priority: new(-1)}, request)
}

// BackOffUpTo has an object whose reconciles fail tried again within the resync period, and soon after an outage ends.
func BackOffUpTo(period time.Duration) controller.Options {
	first, longest := 100*time.Millisecond, min(period, 30*time.Second)
	return controller.Options{
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](first, longest),
	}
}
