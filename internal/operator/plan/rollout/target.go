package rollout

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// Target prefers the stored revision of today's spec, so that new defaults restart no pod, and makes it the newest.
// If the cache has outgrown that one, the spec is built anew.
// untried means that it is to replace another, and the API server has yet to see it. Revisions come newest first.
func Target(
	today *resources.Revision, stored []*resources.Revision, outgrown func(*resources.Revision) bool,
) (target *resources.Revision, untried bool) {
	find := func(name string) int {
		return slices.IndexFunc(stored, func(r *resources.Revision) bool { return r.Name == name })
	}
	target, i := new(*today), find(today.Name)
	if renewed := today.Renewed(); find(renewed.Name) >= 0 || i >= 0 && outgrown(stored[i]) {
		target, i = renewed, find(renewed.Name)
	}
	if i >= 0 {
		*target = *stored[i]
	}
	if len(stored) == 0 {
		target.Number, target.Published = 1, target.Endpoint
	} else if i != 0 {
		target.Number, target.Published = stored[0].Number+1, stored[0].Published
	}
	return target, len(stored) > 0 && i < 0
}

// WithLastRestart gives a cache without the restart annotation that of the last restart that worked. GitOps
// tools remove what `kubectl annotate` added, and that must not restart the shards again.
func WithLastRestart(cache *cachev1.Memcached, stored []*resources.Revision, pods []*corev1.Pod) *cachev1.Memcached {
	if len(stored) == 0 || cache.Annotations[cachev1.RestartedAtAnnotation] != "" {
		return cache
	}
	serves := func(revision *resources.Revision) bool {
		return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
			return diagnosis.IsReady(pod) && revision.Matches(pod.Annotations)
		})
	}
	last := stored[max(slices.IndexFunc(stored, serves), 0)]
	cache = cache.DeepCopy()
	metav1.SetMetaDataAnnotation(&cache.ObjectMeta,
		cachev1.RestartedAtAnnotation, last.Template.Annotations[cachev1.RestartedAtAnnotation])
	return cache
}
