// Package demo is the controller of Demos.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	libhandler "github.com/operator-framework/operator-lib/handler"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// +kubebuilder:rbac:groups=cache.example.com,resources=demos,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=cache.example.com,resources=demos/status,verbs=patch
// +kubebuilder:rbac:groups=cache.example.com,resources=memcacheds,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch

const eventExpired = "Expired"

type clients = kube.Clients

// Reconciler gives each Demo its Memcached, and deletes both when the lifetime ends.
type Reconciler struct {
	// Scope is the one that the manager's cache was made with.
	Scope kube.Scope
	// ResyncPeriod is the longest that a Demo goes without a reconcile.
	ResyncPeriod time.Duration

	clients
}

// Reconcile takes one Demo a step toward its spec or its end, and reports where it stands.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	wait, err := r.reconcile(ctx, req.NamespacedName)
	return kube.Result(wait, r.ResyncPeriod, err)
}

func (r *Reconciler) reconcile(ctx context.Context, name client.ObjectKey) (wait time.Duration, err error) {
	if !r.Scope.Watches(name.Namespace) {
		return 0, verdict.ErrGone // named by a Memcached that another install of the operator made
	}
	found, err := kube.Read[cachev1.Demo](ctx, r.clients, kube.DemoKind, name)
	if errors.Is(err, verdict.ErrGone) {
		return 0, cmp.Or(r.removeCaches(ctx, name, client.ObjectKey{}), verdict.ErrGone)
	} else if err != nil {
		return 0, err
	}
	demo := found.Object
	if demo.DeletionTimestamp != nil {
		return 0, r.finalize(ctx, demo)
	}

	lifetime, err := demo.Spec.Lifetime.Duration()
	if err != nil {
		invalid := cmp.Or(found.Unreadable, fmt.Errorf("spec.lifetime: %w", err))
		return 0, r.report(ctx, demo, nil, nil, verdict.Stall(diagnosis.Problemf(cachev1.ReasonInvalidSpec, "%v", invalid)))
	}
	// Computed from the object, so that it holds across restarts.
	expiry := metav1.NewTime(demo.CreationTimestamp.Add(lifetime)).Rfc3339Copy()
	if wait = time.Until(expiry.Time); wait <= 0 {
		return 0, r.expire(ctx, demo)
	}

	cache, err := r.provide(ctx, demo)
	if verdict.IsRoutine(err) {
		return wait, err
	} else if verdict.Retriable(err) != nil {
		// Returning the error would back off past the expiry.
		log.FromContext(ctx).Error(err, "Could not provide the cache")
	}
	if verdict.NeedsPolling(err) || verdict.Retriable(err) != nil || r.pollsForConsent(demo) {
		wait = min(wait, kube.PollInterval)
	}
	return wait, r.report(ctx, demo, &expiry, cache, err)
}

// expire deletes the Demo, unless its lifetime has been extended in the last moment.
func (r *Reconciler) expire(ctx context.Context, demo *cachev1.Demo) error {
	name := client.ObjectKeyFromObject(demo)
	object := kube.UntypedNamed(kube.DemoKind, name)
	object.SetUID(demo.UID)
	if err := r.Client.Delete(ctx, object, client.Preconditions{ResourceVersion: &demo.ResourceVersion}); err != nil {
		return kube.StaleOr(err)
	}
	r.Expectations.Deleted(name, object)
	log.FromContext(ctx).Info("Expired", "lifetime", demo.Spec.Lifetime)
	r.Events.Eventf(demo, nil, corev1.EventTypeNormal, eventExpired, "Delete",
		"The lifetime of %s has ended.", demo.Spec.Lifetime)
	return nil
}

// SetupWithManager adds the controller to a manager.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	r.clients = kube.NewClients(mgr, mgr.GetCache(), labels.Everything())
	if err := addDemoIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return fmt.Errorf("indexing the cache: %w", err)
	}
	blueprint := ctrl.NewControllerManagedBy(mgr).Named("demo").
		Watches(kube.Untyped(kube.DemoKind), &libhandler.InstrumentedEnqueueRequestForObject[client.Object]{},
			builder.WithPredicates(kube.NotStatus)).
		// Owner references cannot cross namespaces, so the cache names its Demo in annotations.
		Watches(kube.Untyped(kube.MemcachedKind),
			&libhandler.EnqueueRequestForAnnotation[client.Object]{Type: kube.DemoKind.GroupKind()})
	if r.Scope.ClusterWide() {
		blueprint.Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(r.demosAimedAt))
	}
	return blueprint.WithOptions(kube.BackOffUpTo(r.ResyncPeriod)).Complete(r)
}

func (r *Reconciler) demosAimedAt(ctx context.Context, namespace client.Object) []ctrl.Request {
	demos := kube.UntypedList(kube.DemoKind)
	if err := r.Cached.List(ctx, demos, client.MatchingFields{byTarget: namespace.GetName()}); err != nil {
		log.FromContext(ctx).Error(err, "Could not list Demos")
	}
	return kube.RequestsFor(demos)
}
