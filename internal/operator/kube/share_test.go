package kube

import (
	"reflect"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestStrippedObjectsShareOnlyEqualMaps(t *testing.T) {
	g := NewWithT(t)
	stripped := func(shard, memory string) (labels, limits uintptr) {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"name": "pages", "shard": shard}},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{
				Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(memory)},
			}}}},
		}
		g.Expect(Strip(pod)).To(HaveField("Labels", HaveKeyWithValue("shard", shard)))
		return reflect.ValueOf(pod.Labels).Pointer(), reflect.ValueOf(pod.Spec.Containers[0].Resources.Limits).Pointer()
	}
	labels, limits := stripped("0", "64Mi")
	sameLabels, otherLimits := stripped("0", "96Mi")
	otherLabels, sameLimits := stripped("1", "64Mi")
	g.Expect([]uintptr{sameLabels, sameLimits}).To(HaveExactElements(labels, limits))
	g.Expect([]uintptr{otherLabels, otherLimits}).NotTo(ContainElement(BeElementOf(labels, limits)))
}
