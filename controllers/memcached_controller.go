// Package controllers holds the operator's reconcile logic.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	libhandler "github.com/operator-framework/operator-lib/handler"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/apply"
	"github.com/example/memcached-operator/internal/resources"
)

// +kubebuilder:rbac:groups=cache.example.com,resources=memcacheds,verbs=get;list;watch
// +kubebuilder:rbac:groups=cache.example.com,resources=memcacheds/status,verbs=patch
// +kubebuilder:rbac:groups=cache.example.com,resources=memcacheds/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments;controllerrevisions,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services;secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

const (
	// DefaultResyncPeriod is the longest that an object goes without a reconcile.
	DefaultResyncPeriod = 3 * time.Minute
	// retryBlocked paces the looks at what no watch reports: a foreign object, a quota, a policy.
	retryBlocked = 10 * time.Second
	// retryStale gives the cache time to catch up.
	retryStale = 200 * time.Millisecond
)

// These end a pass early. Both are routine, so they are neither logged nor reported.
var (
	errStale           = errors.New("the cache is behind the API server")
	errNamespaceEnding = errors.New("the namespace is being deleted")
)

// MemcachedReconciler makes each Memcached's objects match its spec.
type MemcachedReconciler struct {
	// Defaults is what the operator decides about new pods.
	Defaults resources.Defaults
	// ResyncPeriod is the longest that a Memcached goes without a reconcile.
	ResyncPeriod time.Duration

	client       client.Client
	cached, live client.Reader
	applier      *apply.Applier
	ledger       *apply.Ledger
	events       events.EventRecorder
}

// Reconcile takes one Memcached a step toward its spec, and reports where it stands.
func (r *MemcachedReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	wait, err := r.reconcile(ctx, req.NamespacedName)
	switch {
	case errors.Is(err, errStale):
		return ctrl.Result{RequeueAfter: retryStale}, nil
	case errors.Is(err, errNamespaceEnding):
		return ctrl.Result{RequeueAfter: r.ResyncPeriod}, nil
	case err != nil:
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: wait}, nil
}

func (r *MemcachedReconciler) reconcile(ctx context.Context, name client.ObjectKey) (time.Duration, error) {
	cache, err := r.read(ctx, name)
	if err != nil || cache == nil {
		return 0, err
	}
	seen, err := r.observe(ctx, cache.Memcached)
	if err != nil {
		return 0, err
	}
	goal, err := r.chooseGoal(ctx, cache, seen)
	if err != nil {
		return 0, err
	}
	shards, err := r.assess(seen, goal.replicas, goal.target)
	if err != nil {
		return 0, err
	}

	layout, wait := planRollout(shards, goal, seen.revisions(), seen.now)
	outcome := r.converge(ctx, seen, goal, layout)
	if errors.Is(outcome.err, errStale) || errors.Is(outcome.err, errNamespaceEnding) {
		return 0, outcome.err
	}
	if err := r.report(ctx, seen, goal, outcome); err != nil {
		return 0, err
	}

	if goal.blockedByOthers || outcome.rejected != nil {
		wait = sooner(wait, retryBlocked)
	}
	// Up to a tenth early, so that the caches of one start-up drift apart.
	return sooner(wait, r.ResyncPeriod-rand.N(r.ResyncPeriod/10+1)), outcome.err
}

// sooner returns the shorter of two waits, where zero means none.
func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || b > 0 && b < a {
		return max(b, 0)
	}
	return a
}

// SetupWithManager adds the controller to a manager that was made with CacheOptions.
func (r *MemcachedReconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	r.client = client.WithFieldOwner(mgr.GetClient(), apply.FieldManager)
	r.cached, r.live = mgr.GetCache(), mgr.GetAPIReader()
	r.applier = apply.NewApplier(r.client)
	r.ledger = apply.NewLedger(r.cached, r.live, resources.Managed.AsSelector())
	r.events = mgr.GetEventRecorder(apply.FieldManager)

	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return fmt.Errorf("indexing the cache: %w", err)
	}
	// Leaving out status changes keeps a report that differs each time from causing the next pass.
	changed := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	toOwner := handler.EnqueueRequestForOwner(
		mgr.GetScheme(), mgr.GetRESTMapper(), &cachev1.Memcached{}, handler.OnlyControllerOwner())

	blueprint := ctrl.NewControllerManagedBy(mgr).Named("memcached").
		Watches(rawMemcached(), &libhandler.InstrumentedEnqueueRequestForObject[client.Object]{},
			builder.WithPredicates(changed)).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(podToCache))
	for _, kind := range ownedKinds() {
		blueprint.Watches(kind.object, toOwner)
	}
	// The default backoff would let a failing cache go for longer than the resync period.
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](100*time.Millisecond, r.ResyncPeriod)
	return blueprint.WithOptions(controller.Options{RateLimiter: backoff}).Complete(r)
}

func podToCache(_ context.Context, pod client.Object) []ctrl.Request {
	name, ok := pod.GetLabels()[cachev1.NameLabel]
	if !ok {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: pod.GetNamespace(), Name: name}}}
}
