package resources

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/released"
)

// The names of the agents' ports.
const peerPortName, linkPortName = "handover", "link"

// addressName is that of the Service which is a cache's one address.
func addressName(cache *cachev1.Memcached, published Endpoint) string {
	if published.FirstShard {
		return ShardName(cache, 0)
	}
	return cache.Name
}

// fronts selects the pods that the cache's clients connect to.
func (d Desired) fronts(cache *cachev1.Memcached) labels.Set {
	if d.Published.Routed {
		return RouterSelector(cache)
	}
	return Selector(cache)
}

// clientService gives a name and an IP that outlive any pod. Several clients resolve a name once.
func (d Desired) clientService(cache *cachev1.Memcached, meta metav1.ObjectMeta, pods labels.Set) *corev1.Service {
	addMetadata(&meta, cache.Spec.Service.Metadata)
	isAddress := d.Published.HasOneAddress() && meta.Name == addressName(cache, d.Published)
	service := &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{
		Type: d.serviceType(cache, meta.Name, isAddress || !d.Published.HasOneAddress()), Selector: pods, Ports: d.ports(),
	}}
	if isAddress || d.Published.Routed {
		service.Spec.Selector = d.fronts(cache)
	}
	if distribution := cache.Spec.Service.TrafficDistribution; isAddress && distribution != "" {
		service.Spec.TrafficDistribution = &distribution
	}
	return service
}

// serviceType exposes an address only if it is published, and once it is guarded. One that is exposed stays so for as
// long as the spec has any.
func (d Desired) serviceType(cache *cachev1.Memcached, name string, isPublished bool) corev1.ServiceType {
	isGuarded := cache.Spec.Access != nil || d.Published.IsGuarded() || !d.Target.Closed
	if isPublished && isGuarded || slices.Contains(d.Exposed, name) {
		return cmp.Or(cache.Spec.Service.Type, corev1.ServiceTypeClusterIP)
	}
	return corev1.ServiceTypeClusterIP
}

// IsExposed reports whether a type of Service can be reached from outside the cluster.
func IsExposed(serviceType corev1.ServiceType) bool {
	return serviceType == corev1.ServiceTypeNodePort || serviceType == corev1.ServiceTypeLoadBalancer
}

// shardServices are the one for its clients and, with Handover, those by which agents find it. They share the first,
// unless that leads to other pods too, or may be exposed.
func shardServices(cache *cachev1.Memcached, desired Desired, shard int) []client.Object {
	own := ShardSelector(cache, shard)
	forClients := desired.clientService(cache, shardMeta(cache, shard), own)
	sharesPods := !labels.Equals(forClients.Spec.Selector, own)
	if hash := desired.Answering[shard]; hash != "" && !sharesPods {
		forClients.Spec.Selector = labels.Merge(own, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash})
	}
	services := []client.Object{forClients}
	if !anyHandsOver(desired.revisions()) {
		return services
	}
	services = append(services, peerService(cache, shard))
	if revision := desired.Shards[shard]; revision != nil && !HandsOver(revision.Template.Labels) {
		// An old agent that could still reach itself would not know that a bare pod has replaced it.
		return services
	}

	ports := []corev1.ServicePort{servicePort(peerPortName, contract.PeerPort)}
	if desired.anyRevision(func(r *Revision) bool { return r.Endpoint.HasOneAddress() }) {
		ports = append(ports, servicePort(linkPortName, contract.LinkPort))
	}
	needsOwn := desired.HasRouters() || desired.anyRevision(func(r *Revision) bool { return r.Endpoint.Routed }) ||
		sharesPods || IsExposed(forClients.Spec.Type)
	switch {
	case !needsOwn:
		forClients.Spec.Ports = withPorts(forClients.Spec.Ports, ports...)
		return services
	case desired.anyRevision(knowsOnlyClientService):
		forClients.Spec.Ports = withPorts(forClients.Spec.Ports, ports[0])
		if len(ports) == 1 {
			return services
		}
	}
	// It comes first, so that the ports are never missing from both.
	return slices.Insert(services, 0, client.Object(&corev1.Service{
		ObjectMeta: objectMeta(cache, ShardName(cache, shard)+contract.LinkSuffix),
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: own, Ports: ports},
	}))
}

func knowsOnlyClientService(r *Revision) bool {
	return !r.Endpoint.Routed && !released.AgentIn(&r.Template).FindsAnyService()
}

// headlessService is for clients that discover by DNS. It has no IP, so it cannot scatter keys.
func headlessService(cache *cachev1.Memcached, desired Desired) *corev1.Service {
	meta := objectMeta(cache, headlessName(cache))
	addMetadata(&meta, cache.Spec.Service.Metadata)
	return &corev1.Service{
		ObjectMeta: meta,
		Spec: corev1.ServiceSpec{
			Type:      corev1.ServiceTypeClusterIP,
			ClusterIP: corev1.ClusterIPNone,
			Selector:  desired.fronts(cache),
			Ports:     desired.ports(),
		},
	}
}

// ports are the published ones, and any kind of port that only the target has: a shard that has moved to TLS must be
// reachable before the last one has.
func (d Desired) ports() (ports []corev1.ServicePort) {
	for _, port := range slices.Concat(d.Published.containerPorts(), d.Target.Endpoint.containerPorts()) {
		ports = withPorts(ports, servicePort(port.Name, port.ContainerPort))
	}
	slices.SortFunc(ports, func(a, b corev1.ServicePort) int { return cmp.Compare(a.Name, b.Name) })
	return ports
}

func servicePort(name string, number int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: number, TargetPort: intstr.FromString(name)}
}

// withPorts adds each one whose name and number are free.
func withPorts(ports []corev1.ServicePort, more ...corev1.ServicePort) []corev1.ServicePort {
	for _, port := range more {
		clashes := func(p corev1.ServicePort) bool { return p.Name == port.Name || p.Port == port.Port }
		if !slices.ContainsFunc(ports, clashes) {
			ports = append(ports, port)
		}
	}
	return ports
}
