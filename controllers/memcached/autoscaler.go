package memcached

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/curve"
	"github.com/example/memcached-operator/internal/operator/agents"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan/autoscaling"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// HPAs are all that this group has. The bundle's validator takes their name for an API that was removed in 1.25.
// +kubebuilder:rbac:groups=autoscaling,resources=*,verbs=list

const (
	eventAutoscaled        = "Autoscaled"
	eventAutoscalingHalted = "AutoscalingHalted"

	// An Event says that a cache is not being scaled once that has lasted for two rounds, and then every ten minutes.
	haltedAfter, remindEvery = 2 * kube.PollInterval, 10 * time.Minute
	// rivalRecheck is how soon an HPA that has been found is looked for again.
	rivalRecheck = time.Minute
	// cachesAtOnce keeps one whose pods do not answer from holding up the others.
	cachesAtOnce = 8
)

// autoscaler sets spec.replicas, as an HPA would. It is a controller of its own, so that its rounds cost the API server
// nothing, and no reconcile of a cache waits for a pod.
type autoscaler struct {
	caches *Reconciler

	mutex    sync.Mutex
	followed map[client.ObjectKey]*autoscaled
}

// autoscaled is what is known of one cache. Losing it in a restart only costs a longer wait.
type autoscaled struct {
	curves *agents.CurveReader
	trend  autoscaling.Trend
	// rival is the last result of checkAlone, in this generation of the cache.
	rival     error
	checkedIn int64
	checkedAt time.Time
	// warnAt is zero unless something keeps it from being scaled.
	warnAt time.Time
}

func addAutoscaler(mgr ctrl.Manager, caches *Reconciler) error {
	isAutoscaled := predicate.NewPredicateFuncs(func(cache client.Object) bool {
		_, has, _ := unstructured.NestedFieldNoCopy(cache.(*unstructured.Unstructured).Object, "spec", "autoscaling")
		return has
	})
	return ctrl.NewControllerManagedBy(mgr).Named("autoscaler").
		For(kube.Untyped(kube.MemcachedKind), builder.WithPredicates(isAutoscaled)).
		WithOptions(controller.Options{MaxConcurrentReconciles: cachesAtOnce}).
		Complete(&autoscaler{caches: caches, followed: map[client.ObjectKey]*autoscaled{}})
}

// Reconcile is one round for a cache.
func (a *autoscaler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	object := kube.Untyped(kube.MemcachedKind)
	if err := a.caches.Cached.Get(ctx, req.NamespacedName, object); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	cache, err := kube.Convert[cachev1.Memcached](object)
	if err != nil || cache.Spec.Autoscaling == nil {
		a.forget(req.NamespacedName)
		return ctrl.Result{}, nil //nolint:nilerr // the cache's own controller reports a spec that cannot be read
	}

	f, now := a.follow(req.NamespacedName), time.Now()
	switch err := a.scale(ctx, cache, f, now); {
	case err == nil || verdict.IsRoutine(err):
		f.warnAt = time.Time{}
	case f.warnAt.IsZero():
		f.warnAt = now.Add(haltedAfter)
	case now.After(f.warnAt):
		f.warnAt = now.Add(remindEvery)
		a.caches.Events.Eventf(cache, nil, corev1.EventTypeWarning, eventAutoscalingHalted, "Scale",
			"%s", kube.Clip("spec.autoscaling is not followed: "+err.Error()))
	}
	return ctrl.Result{RequeueAfter: kube.PollInterval}, nil
}

func (a *autoscaler) scale(ctx context.Context, cache *cachev1.Memcached, f *autoscaled, now time.Time) error {
	curves, unheard := a.readCurves(ctx, cache, f)
	var change *autoscaling.Change
	f.trend, change = autoscaling.Decide(cache, curves, f.trend, now)
	isDue := change != nil
	if f.rival != nil {
		isDue = now.Sub(f.checkedAt) >= rivalRecheck
	}
	if isDue || f.checkedIn != cache.Generation {
		f.rival, f.checkedIn, f.checkedAt = a.checkAlone(ctx, cache), cache.Generation, now
	}
	if change == nil || f.rival != nil {
		return cmp.Or(f.rival, unheard)
	}
	if _, err := a.caches.setReplicas(ctx, cache, change.Replicas); err != nil {
		return err
	}
	log.FromContext(ctx).Info("Autoscaled", "replicas", change.Replicas, "detail", change.Why)
	a.caches.Events.Eventf(cache, nil, corev1.EventTypeNormal, eventAutoscaled, "Scale", "%s", change.Why)
	return nil
}

// readCurves gives none unless the cache is at rest.
func (a *autoscaler) readCurves(ctx context.Context, cache *cachev1.Memcached, f *autoscaled) (curve.Cache, error) {
	if !autoscaling.IsAtRest(cache) {
		return nil, nil
	}
	pods, _, err := a.caches.pods.of(ctx, client.ObjectKeyFromObject(cache))
	if err != nil {
		return nil, err
	}
	var owners []rollout.Question
	for i, shard := range cache.Status.Shards {
		at := slices.IndexFunc(pods[i], func(pod *corev1.Pod) bool { return pod.Name == shard.Pod })
		if at < 0 {
			return nil, verdict.ErrStale
		}
		owner := rollout.QuestionFor(pods[i][at], contract.Notice{})
		if !owner.Agent.KnowsItself() {
			return nil, errors.New("the shards are from an earlier release. To restart them, set the annotation " +
				cachev1.RestartedAtAnnotation + " to a new value")
		}
		owners = append(owners, owner)
	}
	return f.curves.Read(ctx, owners)
}

// checkAlone asks the API server: it is needed too seldom for an informer.
func (a *autoscaler) checkAlone(ctx context.Context, cache *cachev1.Memcached) error {
	var all autoscalingv2.HorizontalPodAutoscalerList
	if err := a.caches.Live.List(ctx, &all, client.InNamespace(cache.Namespace)); err != nil {
		return fmt.Errorf("listing HorizontalPodAutoscalers: %w", err)
	}
	for _, hpa := range all.Items {
		target := hpa.Spec.ScaleTargetRef
		kind := schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).GroupKind()
		if target.Name == cache.Name && kind == kube.MemcachedKind.GroupKind() {
			return fmt.Errorf("the HorizontalPodAutoscaler %s scales the cache too. Remove one of the two", hpa.Name)
		}
	}
	return nil
}

func (a *autoscaler) follow(cache client.ObjectKey) *autoscaled {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.followed[cache] == nil {
		a.followed[cache] = &autoscaled{curves: a.caches.agents.NewCurveReader(cache)}
	}
	return a.followed[cache]
}

func (a *autoscaler) forget(cache client.ObjectKey) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if f := a.followed[cache]; f != nil {
		f.curves.Close()
		delete(a.followed, cache)
	}
}
