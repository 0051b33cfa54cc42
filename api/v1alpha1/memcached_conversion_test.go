package v1alpha1_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/api/v1alpha1"
)

const rounds = 500

func filler(seed int64) *randfill.Filler {
	return randfill.NewWithSeed(seed).NilChance(0.3).NumElements(0, 2).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(c.Int63n(1<<40), resource.BinarySI)
		},
		func(patch *runtime.RawExtension, c randfill.Continue) {
			patch.Raw = fmt.Appendf(nil, `{"priority":%d}`, c.Int31())
		},
		func(*metav1.TypeMeta, randfill.Continue) {}, // set by the webhook, not by the conversion
	)
}

func TestV1SurvivesARoundTrip(t *testing.T) {
	g := NewWithT(t)
	for seed := range int64(rounds) {
		var hub, back cachev1.Memcached
		var spoke v1alpha1.Memcached
		filler(seed).Fill(&hub)
		original := hub.DeepCopy()

		g.Expect(spoke.ConvertFrom(&hub)).To(Succeed())
		g.Expect(spoke.ConvertTo(&back)).To(Succeed())

		g.Expect(hub).To(Equal(*original), "seed %d: the source was changed", seed)
		if !equality.Semantic.DeepEqual(hub, back) {
			t.Fatalf("seed %d: %s", seed, cmp.Diff(hub, back))
		}
	}
}

func TestV1alpha1SurvivesARoundTrip(t *testing.T) {
	g := NewWithT(t)
	for seed := range int64(rounds) {
		var spoke, back v1alpha1.Memcached
		var hub cachev1.Memcached
		filler(seed).Fill(&spoke)
		spoke.Status.V1Spec = ""

		g.Expect(spoke.ConvertTo(&hub)).To(Succeed())
		g.Expect(back.ConvertFrom(&hub)).To(Succeed())

		g.Expect(hub.Spec).To(Equal(cachev1.MemcachedSpec{Replicas: spoke.Spec.Size, Port: spoke.Spec.ContainerPort}))
		if !equality.Semantic.DeepEqual(spoke, back) {
			t.Fatalf("seed %d: %s", seed, cmp.Diff(spoke, back))
		}
	}
}

func TestADamagedAnnotationIsRefused(t *testing.T) {
	var spoke v1alpha1.Memcached
	spoke.Annotations = map[string]string{v1alpha1.V1SpecAnnotation: `{"memory":"lots"}`}
	NewWithT(t).Expect(spoke.ConvertTo(&cachev1.Memcached{})).To(MatchError(ContainSubstring(v1alpha1.V1SpecAnnotation)))
}
