// Package upgradeable is the controller of OLM's Upgradeable condition.
package upgradeable

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/operator-framework/operator-lib/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

const (
	byRolling       = "rolling"
	reasonNoRollout = "NoRollout"
)

// Reconciler asks OLM to hold an upgrade of the operator while a rollout, or a move of keys, is making progress.
// A stalled or paused cache holds nothing up: the upgrade may be what fixes it.
type Reconciler struct {
	// Condition is OLM's Upgradeable condition.
	Condition conditions.Condition
	// ResyncPeriod is the longest time between two looks at the condition.
	ResyncPeriod time.Duration

	cached client.Reader
}

// Reconcile sets the condition, if it has changed.
func (r *Reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	rolling := kube.UntypedList(kube.MemcachedKind)
	if err := r.cached.List(ctx, rolling, client.MatchingFields{byRolling: "true"}); err != nil {
		return ctrl.Result{}, err
	}
	want := upgradeable(rolling.Items)

	// Get fails for a condition that was never set. Any other failure recurs in Set.
	if got, err := r.Condition.Get(ctx); err == nil && got.Status == want.Status && got.Message == want.Message {
		return ctrl.Result{RequeueAfter: r.ResyncPeriod}, nil
	}
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		return r.Condition.Set(ctx, want.Status, conditions.WithReason(want.Reason), conditions.WithMessage(want.Message))
	})
	if err != nil {
		return ctrl.Result{}, fmt.Errorf("setting the OperatorCondition: %w", err)
	}
	log.FromContext(ctx).Info("Told OLM", "upgradeable", want.Status, "detail", want.Message)
	return ctrl.Result{RequeueAfter: r.ResyncPeriod}, nil
}

func upgradeable(rolling []unstructured.Unstructured) metav1.Condition {
	if len(rolling) == 0 {
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: reasonNoRollout, Message: "No cache is rolling out."}
	}
	names := make([]string, len(rolling))
	for i := range rolling {
		names[i] = client.ObjectKeyFromObject(&rolling[i]).String()
	}
	return metav1.Condition{
		Status: metav1.ConditionFalse, Reason: cachev1.ReasonRollingOut,
		Message: fmt.Sprintf("Memcached %s is rolling out.", slices.Min(names)),
	}
}

func isRolling(cache client.Object) bool {
	found, err := kube.Decode[cachev1.Memcached](cache.(*unstructured.Unstructured))
	return err == nil && cache.GetDeletionTimestamp() == nil && slices.Contains(
		[]string{cachev1.ReasonRollingOut, cachev1.ReasonScaling, cachev1.ReasonConverting},
		verdict.ConditionOf(found.Object.Status.Conditions, cachev1.ConditionReady).Reason)
}

func indexRolling(cache client.Object) []string {
	return []string{strconv.FormatBool(isRolling(cache))}
}

// SetupWithManager adds the controller to a manager.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	r.cached = mgr.GetCache()
	caches := kube.Untyped(kube.MemcachedKind)
	if err := mgr.GetFieldIndexer().IndexField(ctx, caches, byRolling, indexRolling); err != nil {
		return err
	}

	only := ctrl.Request{NamespacedName: client.ObjectKey{Name: "Upgradeable"}}
	atStart := source.Func(func(_ context.Context, q kube.Queue) error {
		q.Add(only)
		return nil
	})
	matters := predicate.NewPredicateFuncs(isRolling)
	matters.UpdateFunc = func(e event.UpdateEvent) bool { return isRolling(e.ObjectOld) != isRolling(e.ObjectNew) }
	matters.DeleteFunc = nil // the last state of a deleted object may be stale
	return ctrl.NewControllerManagedBy(mgr).Named("upgradeable").
		WatchesRawSource(atStart).
		Watches(caches, handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request {
			return []ctrl.Request{only}
		}), builder.WithPredicates(matters)).
		Complete(r)
}
