package memcached

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// byOwner is the index of owned objects by their cache's UID, and of those with no owner reference by orphanOf.
const byOwner = "owner"

// indexOwned adds it for each kind that every cluster has.
func indexOwned(ctx context.Context, indexer client.FieldIndexer) error {
	for _, kind := range resources.Kinds() {
		if err := indexer.IndexField(ctx, kind.Object, byOwner, ownerOf); err != nil {
			return err
		}
	}
	return nil
}

// orphanOf is the value in that index of the objects that bear a cache's name, and have no owner reference.
func orphanOf(cache string) string { return "orphan of " + cache }

func ownerOf(object client.Object) []string {
	owner := resources.OwnerOf(object)
	if owner != "" && metav1.GetControllerOfNoCopy(object) == nil {
		return []string{owner, orphanOf(resources.CacheOf(object))}
	}
	if _, isPolicy := object.(*networkingv1.NetworkPolicy); isPolicy && !resources.IsForACache(object) {
		return []string{owner, ofOthers}
	}
	return []string{owner}
}

func (r *Reconciler) handlerOf(kind resources.Kind, toOwner handler.EventHandler) handler.EventHandler {
	if _, isPolicy := kind.Object.(*networkingv1.NetworkPolicy); isPolicy {
		return handler.EnqueueRequestsFromMapFunc(r.cachesUnder)
	}
	return notingIntruders{toOwner}
}

// isNews is false for a disruption budget's new status, which follows every change of a pod and is never read.
var isNews = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, isBudget := e.ObjectOld.(*policyv1.PodDisruptionBudget)
	if !isBudget {
		return true
	}
	meta := e.ObjectNew.(*policyv1.PodDisruptionBudget).ObjectMeta
	meta.ResourceVersion = before.ResourceVersion
	return !equality.Semantic.DeepEqual(before.ObjectMeta, meta)
}}

// notingIntruders adds to a handler of owned objects. A restored Deployment has no owner to wake, and should be gone
// before its pod can start.
type notingIntruders struct{ handler.EventHandler }

func (h notingIntruders) Create(ctx context.Context, e event.CreateEvent, q kube.Queue) {
	if d, is := e.Object.(*appsv1.Deployment); is && plan.Intrudes(d.Namespace, &d.Spec.Template.Spec) {
		for _, request := range cacheOf(ctx, d) {
			q.Add(request)
		}
	}
	h.EventHandler.Create(ctx, e, q)
}
