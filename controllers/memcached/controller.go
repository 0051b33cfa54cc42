// Package memcached is the controller of Memcacheds.
package memcached

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	libhandler "github.com/operator-framework/operator-lib/handler"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/agents"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/metrics"
	"github.com/example/memcached-operator/internal/operator/plan"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// +kubebuilder:rbac:groups=cache.example.com,resources=memcacheds,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=cache.example.com,resources=memcacheds/status,verbs=patch
// +kubebuilder:rbac:groups=cache.example.com,resources=memcacheds/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments;controllerrevisions,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services;secrets;configmaps,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=monitoring.coreos.com,resources=podmonitors,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;delete
// +kubebuilder:rbac:groups="",resources=pods/portforward,verbs=get;create
// +kubebuilder:rbac:groups=apps,resources=replicasets,verbs=list;patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

type clients = kube.Clients

// Reconciler makes each Memcached's objects match its spec.
type Reconciler struct {
	// Scope is what the manager's cache covers.
	Scope kube.Scope
	// Defaults is what the operator decides about new pods.
	Defaults resources.Defaults
	// ResyncPeriod is the longest that a Memcached goes without a reconcile.
	ResyncPeriod time.Duration
	// InCluster means that the operator is on the pods' network.
	InCluster bool

	clients
	applier       *kube.Applier
	announce      announcer
	pods          podInformers
	podMonitors   *podMonitorWatch
	secretWatches *secretWatches
	agents        *agents.Poller
	recent        memory
	metrics       *metrics.Caches
}

// Reconcile takes one Memcached a step toward its spec, and reports where it stands.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	wait, err := r.reconcile(ctx, req.NamespacedName)
	if errors.Is(err, verdict.ErrGone) {
		err = cmp.Or(r.forget(ctx, req.NamespacedName), err)
	}
	return kube.Result(wait, r.ResyncPeriod, err)
}

func (r *Reconciler) reconcile(ctx context.Context, name client.ObjectKey) (wait time.Duration, err error) {
	cache, err := kube.Read[cachev1.Memcached](ctx, r.clients, kube.MemcachedKind, name)
	if err != nil || cache.Object.DeletionTimestamp != nil {
		return 0, cmp.Or(err, verdict.ErrGone)
	}
	s, err := r.observe(ctx, cache)
	if err != nil {
		return 0, err
	}

	if err := r.recordFailovers(ctx, s); err != nil {
		return 0, err
	}
	p := plan.For(s)
	r.recent.noteKeys(name, s.HandoverKeys())
	if !p.Purge.IsEmpty() {
		return r.conclude(ctx, s, p, r.purgeCopy(ctx, s.Cache, p.Purge))
	}
	defer func() { err = errors.Join(err, r.ask(ctx, name, p.Asking(s))) }()
	if !r.hasCaughtUp(s, p) {
		return 0, nil
	}
	return r.conclude(ctx, s, p, r.apply(ctx, s, p))
}

// conclude reports where the cache stands after a plan's writes, and says when to look again.
func (r *Reconciler) conclude(
	ctx context.Context, s *plan.Snapshot, p plan.Plan, trouble error,
) (wait time.Duration, _ error) {
	if verdict.IsRoutine(trouble) {
		return 0, trouble
	}
	wait, err := r.report(ctx, s, p, trouble)
	if err != nil {
		return 0, err
	}
	if verdict.NeedsPolling(trouble) {
		wait = rollout.Sooner(wait, kube.NextPoll(s.Cache.Status.Conditions, s.Now))
	}
	if s.AwaitsReplicaSet {
		wait = rollout.Sooner(wait, rollout.RetryCreationEvery)
	}
	return rollout.Sooner(wait, p.Wait), trouble
}

// forget is for a name that no Memcached has. Pods may still bear it.
func (r *Reconciler) forget(ctx context.Context, name client.ObjectKey) error {
	r.secretWatches.follow(name)
	r.metrics.Forget(name)
	r.recent.forget(name)
	return cmp.Or(r.purgeOrphans(ctx, name), r.askLastAgents(ctx, name))
}

// SetupWithManager adds the controller to a manager that was made with a Scope's CacheOptions.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	toOwner := handler.EnqueueRequestForOwner(
		mgr.GetScheme(), mgr.GetRESTMapper(), &cachev1.Memcached{}, handler.OnlyControllerOwner())
	r.podMonitors = newPodMonitorWatch(mgr, r.Scope, toOwner)
	r.clients = kube.NewClients(mgr, r.podMonitors, resources.Managed.AsSelector())
	r.metrics = metrics.NewCaches()
	r.applier, r.announce = kube.NewApplier(r.Client), announcer{r.clients, r.metrics}
	r.agents = agents.NewPoller(r.waysToPods(mgr.GetConfig()))

	var err error
	if r.secretWatches, err = newSecretWatches(mgr); err != nil {
		return err
	}
	if err := r.metrics.Register(ctrlmetrics.Registry); err != nil {
		return err
	}
	if r.pods, err = newPodInformers(ctx, mgr, r.Scope); err != nil {
		return err
	}
	if err := indexOwned(ctx, mgr.GetFieldIndexer()); err != nil {
		return fmt.Errorf("indexing the cache: %w", err)
	}

	toItself := kube.NewLast{EventHandler: &libhandler.InstrumentedEnqueueRequestForObject[client.Object]{}}
	byLabel := handler.EnqueueRequestsFromMapFunc(cacheOf)
	blueprint := ctrl.NewControllerManagedBy(mgr).Named("memcached").
		Watches(kube.Untyped(kube.MemcachedKind), toItself, builder.WithPredicates(kube.NotStatus)).
		WatchesRawSource(r.agents).
		WatchesRawSource(r.podMonitors).
		WatchesRawSource(r.secretWatches)
	for _, pods := range r.pods.sources(notingDepartures{byLabel, &r.recent}) {
		blueprint.WatchesRawSource(pods)
	}
	for _, kind := range resources.Kinds() {
		blueprint.Watches(kind.Object, r.handlerOf(kind, toOwner), builder.WithPredicates(isNews))
	}
	return errors.Join(blueprint.WithOptions(kube.BackOffUpTo(r.ResyncPeriod)).Complete(r), addAutoscaler(mgr, r))
}
