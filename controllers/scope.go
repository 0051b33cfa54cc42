package controllers

import (
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/diagnosis"
	"github.com/example/memcached-operator/internal/resources"
)

// NewScheme returns every kind that the operator handles.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, operatorsv2.AddToScheme,
		cachev1.AddToScheme, cachev1alpha1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

type ownedKind struct {
	object client.Object
	list   client.ObjectList
}

// ownedKinds are the kinds that a Memcached owns.
func ownedKinds() []ownedKind {
	return []ownedKind{
		{&appsv1.ControllerRevision{}, &appsv1.ControllerRevisionList{}},
		{&appsv1.Deployment{}, &appsv1.DeploymentList{}},
		{&corev1.Service{}, &corev1.ServiceList{}},
		{&corev1.Secret{}, &corev1.SecretList{}},
		{&policyv1.PodDisruptionBudget{}, &policyv1.PodDisruptionBudgetList{}},
	}
}

// CacheOptions keep in memory only what the operator manages, and of that only what it reads.
func CacheOptions() cache.Options {
	managed := resources.Managed.AsSelector()
	byObject := map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: managed, Transform: stripPod}}
	for _, kind := range ownedKinds() {
		byObject[kind.object] = cache.ByObject{Label: managed}
	}
	return cache.Options{
		ByObject:         byObject,
		DefaultTransform: cache.TransformStripManagedFields(),
		// A stray read must fail rather than start a watch on every object of its kind.
		ReaderFailOnMissingInformer: true,
	}
}

func stripPod(object any) (any, error) {
	if pod, ok := object.(*corev1.Pod); ok {
		pod.ManagedFields, pod.OwnerReferences = nil, nil
		pod.Annotations = map[string]string{resources.TemplateAnnotation: pod.Annotations[resources.TemplateAnnotation]}
		diagnosis.Strip(pod)
	}
	return object, nil
}
