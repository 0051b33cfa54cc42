package controllers

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/apply"
)

func TestLookUpOnAnAPIServerThatLagsAndFails(t *testing.T) {
	cache := &cachev1.Memcached{ObjectMeta: metav1.ObjectMeta{Name: "pages", UID: "1"}}
	stub := func(name string) client.Object {
		switch name {
		case "new":
			return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name}}
		case "budget":
			return &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: name}}
		}
		return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
	foreign, ours, deleted := stub("foreign"), stub("ours"), stub("deleted")
	newService, newBudget := stub("new"), stub("budget")
	for _, object := range []client.Object{ours, deleted} {
		object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(cache, memcachedKind)})
	}
	for _, object := range []client.Object{foreign, newService, newBudget, ours, deleted} {
		object.SetUID("2")
	}
	lagging := fake.NewClientBuilder().WithObjects(foreign, ours, deleted).Build()
	var failed atomic.Bool
	var r MemcachedReconciler
	builder := fake.NewClientBuilder().WithObjects(foreign, newService, newBudget, ours)
	r.live = retryingReader{builder.WithInterceptorFuncs(interceptor.Funcs{
		Get: func(ctx context.Context, current client.WithWatch, key client.ObjectKey, into client.Object,
			options ...client.GetOption,
		) error {
			switch {
			case !failed.Swap(true):
				return errors.New("the first read fails")
			case new(client.GetOptions).ApplyOptions(options).AsGetOptions().ResourceVersion == "0":
				return lagging.Get(ctx, key, into)
			}
			return current.Get(ctx, key, into)
		},
	}).Build()}

	g, seen := NewWithT(t), &inventory{cache: cache, owned: map[apply.Key]client.Object{}}
	stubs := []client.Object{stub("free"), stub("foreign"), stub("new"), stub("budget"), stub("ours"), stub("deleted")}
	g.Expect(r.lookUp(t.Context(), seen, stubs...)).
		To(ConsistOf(HaveField("Name", "foreign"), HaveField("Name", "new"), HaveField("Name", "budget")))
	g.Expect(seen.owned).To(And(HaveLen(1), HaveKey(apply.KeyOf(ours))))
}
