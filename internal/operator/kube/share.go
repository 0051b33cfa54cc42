package kube

import (
	"hash/maphash"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
)

// pool lets equal maps be one. A small map takes a third of a KiB or more, and a cache's objects repeat a few of them
// dozens of times. Nothing may change an object that an informer holds, so sharing is safe.
type pool[M ~map[K]V, K, V comparable] struct {
	seed maphash.Seed
	seen *lru.Cache
}

func newPool[M ~map[K]V, K, V comparable](size int) pool[M, K, V] {
	return pool[M, K, V]{maphash.MakeSeed(), lru.New(size)}
}

// share replaces a map with an equal one that it has seen.
func (p pool[M, K, V]) share(m *M) {
	if len(*m) == 0 {
		return
	}
	type entry struct {
		key   K
		value V
	}
	var sum uint64
	for key, value := range *m {
		sum += maphash.Comparable(p.seed, entry{key, value})
	}
	if known, found := p.seen.Get(sum); found && maps.Equal(known.(M), *m) {
		*m = known.(M)
	} else {
		p.seen.Add(sum, *m)
	}
}

var (
	// A start lists one kind after another, so the labels of every cache must fit at once.
	labelSets     = newPool[map[string]string](1 << 14)
	resourceLists = newPool[corev1.ResourceList](1 << 8)
)

func shareMaps(object any) {
	if accessor, is := object.(metav1.ObjectMetaAccessor); is {
		if meta, is := accessor.GetObjectMeta().(*metav1.ObjectMeta); is {
			labelSets.share(&meta.Labels)
		}
	}
	switch object := object.(type) {
	case *corev1.Pod:
		labelSets.share(&object.Annotations)
		shareInPod(&object.Spec)
	case *corev1.Service:
		labelSets.share(&object.Spec.Selector)
	case *appsv1.Deployment:
		if selector := object.Spec.Selector; selector != nil {
			labelSets.share(&selector.MatchLabels)
		}
		labelSets.share(&object.Spec.Template.Labels)
		labelSets.share(&object.Spec.Template.Annotations)
		shareInPod(&object.Spec.Template.Spec)
	}
}

func shareInPod(pod *corev1.PodSpec) {
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			resourceLists.share(&containers[i].Resources.Requests)
			resourceLists.share(&containers[i].Resources.Limits)
		}
	}
	labelSets.share(&pod.NodeSelector)
	if pod.Affinity == nil || pod.Affinity.PodAntiAffinity == nil {
		return
	}
	for _, preference := range pod.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		if selector := preference.PodAffinityTerm.LabelSelector; selector != nil {
			labelSets.share(&selector.MatchLabels)
		}
	}
}
