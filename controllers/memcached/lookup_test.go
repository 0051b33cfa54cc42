package memcached

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/resources"
)

func TestLookUpAddsOurObjectsAndReturnsForeignOnes(t *testing.T) {
	cache := &cachev1.Memcached{ObjectMeta: metav1.ObjectMeta{Name: "pages", UID: "1"}}
	stub := func(name string) client.Object { return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name}} }
	foreign, ours := stub("foreign"), stub("ours")
	ours.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(cache, kube.MemcachedKind)})
	foreign.SetUID("2")
	ours.SetUID("3")
	find := finder{fake.NewClientBuilder().WithObjects(foreign, ours).Build()}

	g, seen := NewWithT(t), &inventory{cache: cache, owned: map[resources.Key]client.Object{}}
	g.Expect(find.lookUp(t.Context(), seen, stub("free"), stub("foreign"), stub("ours"))).
		To(ConsistOf(HaveField("Name", "foreign")))
	g.Expect(seen.owned).To(And(HaveLen(1), HaveKey(resources.KeyOf(ours))))
}
