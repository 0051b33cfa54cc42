package kube

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// newPagingInformer keeps a start from needing more memory than the operator does afterwards. Where the API server
// cannot stream a list, an informer takes it as one answer, and strips nothing until it holds all of that.
func newPagingInformer(
	source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	whole := toolscache.ToListerWatcherWithContext(source)
	paged := &toolscache.ListWatch{
		WatchFuncWithContext: whole.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if options.ResourceVersion == "0" { // "any version", for which the API server ignores the limit
				options.ResourceVersion = ""
			}
			page, err := whole.ListWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			return page, meta.EachListItem(page, func(item runtime.Object) error {
				_, err := Strip(item)
				return err
			})
		},
	}
	return toolscache.NewSharedIndexInformer(paged, kind, resync, indexers)
}

// Strip drops what the operator never reads of an object. Stripping it again changes nothing.
// What is left may be shared with other objects.
func Strip(object any) (any, error) {
	if object, ok := object.(metav1.Object); ok {
		object.SetManagedFields(nil)
	}
	switch object := object.(type) {
	case *corev1.Pod:
		released.Keep(object, stripPod)
	case *networkingv1.NetworkPolicy:
		if !resources.IsForACache(object) {
			object.Annotations, object.Spec.Ingress, object.Spec.Egress = nil, nil, nil
		}
	case *corev1.Namespace:
		object.Labels, object.Status = nil, corev1.NamespaceStatus{}
		object.Annotations = keepOnly(object.Annotations, cachev1.AllowDemosFromAnnotation)
	}
	shareMaps(object)
	return object, nil
}

func stripPod(pod *corev1.Pod) {
	pod.OwnerReferences = nil
	pod.Annotations = keepOnly(pod.Annotations, resources.TemplateAnnotation)
	diagnosis.Strip(pod)
}

func keepOnly(annotations map[string]string, key string) map[string]string {
	kept := map[string]string{}
	if value, found := annotations[key]; found {
		kept[key] = value
	}
	return kept
}
