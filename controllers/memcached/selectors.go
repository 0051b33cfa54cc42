package memcached

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// checkSelectors keeps new pods out of a chart's Service, whose clients would then miss. A Service that the cache's
// pods are in already is someone's choice.
func (f finder) checkSelectors(ctx context.Context, seen *inventory, target *resources.Revision) error {
	running := resources.ConventionalLabels(seen.revisions...)
	coming := slices.DeleteFunc(resources.ConventionalLabels(target), func(set labels.Set) bool {
		return slices.ContainsFunc(running, func(known labels.Set) bool { return labels.Equals(known, set) })
	})
	if len(coming) == 0 {
		return nil
	}
	asked := labels.Merge(seen.cache.Spec.CommonMetadata.Labels, seen.cache.Spec.PodTemplate.Labels)
	var services corev1.ServiceList
	err := f.live.List(ctx, &services,
		client.InNamespace(seen.cache.Namespace), client.MatchingLabelsSelector{Selector: kube.Without(resources.Managed)})
	if err != nil {
		return fmt.Errorf("listing Services: %w", err)
	}
	for _, service := range services.Items {
		if selects(&service, coming...) && !selects(&service, asked) && !selects(&service, running...) {
			return &verdict.StalledError{Poll: true, Problem: diagnosis.Problemf(cachev1.ReasonSelectorConflict,
				"Service %s would send its clients to this cache's pods, since it selects %s. To stay out of it, give one "+
					"such label another value in spec.commonMetadata.labels. To join it, %s.",
				service.Name, labels.Set(service.Spec.Selector), howToJoin(seen.cache))}
		}
	}
	return nil
}

// howToJoin differs with routers: common labels would also bring in the shards, which then take no clients.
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
