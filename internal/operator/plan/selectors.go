package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// comingLabels are those of the spec's pods that no pod of the cache has yet.
func (s *Snapshot) comingLabels() []labels.Set {
	running := resources.ConventionalLabels(s.revisions...)
	return slices.DeleteFunc(resources.ConventionalLabels(s.today()), func(set labels.Set) bool {
		return slices.ContainsFunc(running, func(known labels.Set) bool { return labels.Equals(known, set) })
	})
}

// checkSelectors keeps new pods out of a chart's Service, whose clients would then miss. A Service that the cache's
// pods are in already is someone's choice.
func (s *Snapshot) checkSelectors() error {
	if len(s.Services) == 0 {
		return nil
	}
	running, coming := resources.ConventionalLabels(s.revisions...), s.comingLabels()
	asked := labels.Merge(s.Cache.Spec.CommonMetadata.Labels, s.Cache.Spec.PodTemplate.Labels)
	for _, service := range s.Services {
		if selects(&service, coming...) && !selects(&service, asked) && !selects(&service, running...) {
			return &verdict.StalledError{Poll: true, Problem: diagnosis.Problemf(cachev1.ReasonSelectorConflict,
				"Service %s would send its clients to this cache's pods, since it selects %s. To stay out of it, give one "+
					"such label another value in spec.commonMetadata.labels. To join it, %s.",
				service.Name, labels.Set(service.Spec.Selector), howToJoin(s.Cache))}
		}
	}
	return nil
}

// howToJoin differs with routers: common labels would also bring in the shards.
func howToJoin(cache *cachev1.Memcached) string {
	if cache.Spec.Router != nil {
		return "have it select only " + resources.RouterSelector(cache).String()
	}
	return "repeat them all there"
}

// selects reports whether a Service takes in pods with any of these labels.
func selects(service *corev1.Service, pods ...labels.Set) bool {
	selector := labels.SelectorFromSet(service.Spec.Selector)
	return !selector.Empty() && slices.ContainsFunc(pods, func(pod labels.Set) bool { return selector.Matches(pod) })
}
