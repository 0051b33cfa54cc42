package kube

import (
	"slices"

	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// NewScheme returns every kind that the operator handles.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, operatorsv2.AddToScheme,
		monitoringv1.AddToScheme, cachev1.AddToScheme, cachev1alpha1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// Scope is what one operator looks after.
type Scope struct {
	// Namespaces is empty for all of them.
	Namespaces []string
	// AllMemcachedPods takes in the pods that others made, for the pod controller.
	AllMemcachedPods bool
}

// ClusterWide reports whether the scope is all namespaces.
func (s Scope) ClusterWide() bool { return len(s.Namespaces) == 0 }

// Watches reports whether a namespace is in the scope.
func (s Scope) Watches(namespace string) bool {
	return s.ClusterWide() || slices.Contains(s.Namespaces, namespace)
}

// CacheOptions keep in memory only what the operator manages, and of that only what it reads.
func (s Scope) CacheOptions() cache.Options {
	managed, pods := resources.Managed.AsSelector(), resources.Managed
	if s.AllMemcachedPods {
		pods = resources.Memcached
	}
	byObject := map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: pods.AsSelector()}}
	for _, kind := range resources.Kinds() {
		// Others' policies decide what a cache's own may admit.
		if _, isPolicy := kind.Object.(*networkingv1.NetworkPolicy); !isPolicy {
			byObject[kind.Object] = cache.ByObject{Label: managed}
		}
	}
	return cache.Options{
		DefaultNamespaces: s.CacheNamespaces(),
		ByObject:          byObject,
		DefaultTransform:  Strip,
		NewInformer:       newPagingInformer,
		// A stray read must fail rather than start a watch on every object of its kind.
		ReaderFailOnMissingInformer: true,
	}
}

// RelabelledPods are the options for the operator's own pods that AllMemcachedPods leaves out.
func (s Scope) RelabelledPods() cache.Options {
	managed, _ := resources.Managed.AsSelector().Requirements()
	options := s.CacheOptions()
	options.ByObject = map[client.Object]cache.ByObject{
		&corev1.Pod{}: {Label: Without(resources.Memcached).Add(managed...)},
	}
	return options
}

// Without selects the objects that have none of these labels.
func Without(set labels.Set) labels.Selector {
	selector := labels.NewSelector()
	for key, value := range set {
		requirement, err := labels.NewRequirement(key, selection.NotEquals, []string{value})
		utilruntime.Must(err)
		selector = selector.Add(*requirement)
	}
	return selector
}

// CacheNamespaces is the scope as cache.Options takes it.
func (s Scope) CacheNamespaces() map[string]cache.Config {
	if s.ClusterWide() {
		return nil
	}
	namespaces := map[string]cache.Config{}
	for _, namespace := range s.Namespaces {
		namespaces[namespace] = cache.Config{}
	}
	return namespaces
}
