package plan

import (
	"maps"
	"slices"
	"strings"

	libhandler "github.com/operator-framework/operator-lib/handler"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// named gives a one address its name: the cache's, or that of shard 0 if the first is taken or the certificate has only
// the second. A name that has been published stays, unless a new certificate lacks it.
func (s *Snapshot) named(e resources.Endpoint) resources.Endpoint {
	var was resources.Endpoint
	if newest := s.newest(); newest != nil {
		was = newest.Published
	}
	lacksName := func() bool {
		return !s.certifies(e.TLSSecret, s.Cache.Name) && s.certifies(e.TLSSecret, resources.ShardName(s.Cache, 0))
	}
	switch taken := s.foreign[resources.Key{Kind: "Service", Name: s.Cache.Name}]; {
	case !e.HasOneAddress():
		e.FirstShard = false
	case was.HasOneAddress():
		e.FirstShard = was.FirstShard || was.TLSSecret != e.TLSSecret && lacksName()
	default:
		e.FirstShard = s.NamesAShard || taken != nil && controllingCache(taken) != s.Cache.Name || lacksName()
	}
	return e
}

// surroundings completes what is desired with all that decides who can reach the cache.
func (s *Snapshot) surroundings(desired resources.Desired) resources.Desired {
	desired.Published = s.named(desired.Published)
	desired.Others, desired.HasPodMonitors = s.Policies, s.HasPodMonitors
	for key, object := range s.owned {
		if service, is := object.(*corev1.Service); is && resources.IsExposed(service.Spec.Type) {
			desired.Exposed = append(desired.Exposed, key.Name)
		}
	}
	if annotations := s.Cache.Annotations; annotations[libhandler.TypeAnnotation] == "Demo."+cachev1.GroupVersion.Group {
		if home, _, _ := strings.Cut(annotations[libhandler.NamespacedNameAnnotation], "/"); home != s.Cache.Namespace {
			desired.Guests = []string{home}
		}
	}
	return desired
}

// servingPods are in the order of their names.
func (s *Snapshot) servingPods() []*corev1.Pod {
	pods := slices.DeleteFunc(s.allPods(), func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning
	})
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods
}

// guardedPods are those that the cache's policies must outlive. A new cache's are recorded together, with one write.
func (s *Snapshot) guardedPods(shards int) []*corev1.Pod {
	pods := s.servingPods()
	hasRecord := func(object client.Object) bool {
		_, isPolicy := object.(*networkingv1.NetworkPolicy)
		return isPolicy && len(object.GetOwnerReferences()) > 1
	}
	if len(pods) < shards && s.Cache.Status.ServiceState == cachev1.StatePending &&
		!slices.ContainsFunc(slices.Collect(maps.Values(s.owned)), hasRecord) {
		return nil
	}
	return pods
}

// isOpenToTheWorld holds for a spec that would let anyone in from outside the cluster.
func (s *Snapshot) isOpenToTheWorld() bool {
	spec := s.Cache.Spec
	return resources.IsExposed(spec.Service.Type) && spec.Access == nil && !resources.EndpointOf(s.Cache).IsGuarded()
}

// checkExposure spares a cache of an earlier release until its next rollout.
func (s *Snapshot) checkExposure() error {
	if !s.isOpenToTheWorld() {
		return nil
	}
	if target, _ := s.target(); !target.Closed {
		return nil
	}
	return verdict.Stall(diagnosis.Problemf(cachev1.ReasonInvalidSpec,
		"spec.service.type is %s, and nothing guards the cache: set spec.access.from to the addresses that may connect, "+
			"or spec.auth, or spec.tls.requireClientCert with no allowPlaintext", s.Cache.Spec.Service.Type))
}
