// Package resources builds the objects that a Memcached owns. It is pure: a spec goes in, objects
// come out, and no client is involved.
package resources

import (
	"fmt"
	"slices"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
)

// Kind is a kind of object that Build returns.
type Kind struct {
	Object client.Object
	List   client.ObjectList
}

// Kinds are those that every cluster has.
func Kinds() []Kind {
	return []Kind{
		{&appsv1.ControllerRevision{}, &appsv1.ControllerRevisionList{}},
		{&appsv1.Deployment{}, &appsv1.DeploymentList{}},
		{&corev1.Service{}, &corev1.ServiceList{}},
		{&corev1.Secret{}, &corev1.SecretList{}},
		{&corev1.ConfigMap{}, &corev1.ConfigMapList{}},
		{&policyv1.PodDisruptionBudget{}, &policyv1.PodDisruptionBudgetList{}},
		{&networkingv1.NetworkPolicy{}, &networkingv1.NetworkPolicyList{}},
	}
}

// PodMonitorKind is the one that a cluster may lack.
func PodMonitorKind() Kind { return Kind{&monitoringv1.PodMonitor{}, &monitoringv1.PodMonitorList{}} }

// Desired is a cache as it should be after this step of a rollout.
type Desired struct {
	// Target is the revision that every shard is heading for. Without one, there is nothing to build.
	Target *Revision
	// Shards holds what each shard runs. It is nil for a shard whose record is lost, which keeps its
	// Deployment as it is until its turn comes.
	Shards []*Revision
	// Earlier are the other revisions to keep: a shard runs them, or may be sent back to them.
	Earlier []*Revision
	// Waiting are the shards whose Deployment is left as it is for now.
	Waiting []int
	// Published is how clients are told to get in, and Credentials is what they need for it.
	Published   Endpoint
	Credentials Credentials
	// Down counts the shards that have a pod, serve nothing, and are broken in themselves.
	Down int
	// HasPodMonitors means that the cluster has that kind.
	HasPodMonitors bool
	// HandoverKey and Fenced go into the agents' Secret, if the cache needs one.
	HandoverKey []byte
	Fenced      contract.Fenced
	// Routing says which shard of a routed cache holds which key.
	Routing contract.Layout
	// Routers is how many there are now, which holds while a spec without them cannot be followed.
	Routers int32
	// RouterHold, if set, keeps them off the target.
	RouterHold *RouterHold
	// Stopped means that no pod is to run.
	Stopped bool
	// ClusterDomain is as in Defaults.
	ClusterDomain string
}

// revisions are all those that a pod may be running.
func (d Desired) revisions() []*Revision { return slices.Concat([]*Revision{d.Target}, d.Earlier) }

// Build is the one list of what a cache owns, in the order to write it. The revisions come first, so that
// an operator that dies halfway is followed by one that knows what was meant. No pod starts before
// its NetworkPolicy.
func Build(cache *cachev1.Memcached, desired Desired) []client.Object {
	if desired.Target == nil {
		return nil
	}
	ports := servicePorts(desired.Published, desired.Target.Endpoint)
	objects, routed := records(cache, desired), desired.Target.Endpoint.Routed
	if cache.Spec.Access != nil {
		objects = append(objects, networkPolicies(cache, desired)...)
	}
	if anyHandsOver(desired.revisions()) {
		objects = append(objects, handoverSecret(cache, desired))
	}
	clientsReach := Selector(cache)
	if routed {
		objects, clientsReach = append(objects, layoutConfigMap(cache, desired.Routing)), RouterSelector(cache)
	}
	for shard := range desired.Shards {
		objects = append(objects, shardObjects(cache, desired, shard, ports)...)
	}
	if routed {
		objects = append(objects, routerObjects(cache, desired, ports)...)
	}
	objects = append(objects, headlessService(cache, clientsReach, ports),
		disruptionBudget(objectMeta(cache, cache.Name), Selector(cache), desired.Down), binding(cache, desired))
	if cache.Spec.Monitoring.Enabled && desired.HasPodMonitors {
		objects = append(objects, podMonitors(cache, routed)...)
	}
	return objects
}

func shardObjects(cache *cachev1.Memcached, desired Desired, shard int, ports []corev1.ServicePort) []client.Object {
	var objects []client.Object
	revision, handsOver, selector := desired.Shards[shard], anyHandsOver(desired.revisions()), ShardSelector(cache, shard)
	switch {
	case desired.Target.Endpoint.Routed:
		objects, selector = append(objects, linkService(cache, shard)), RouterSelector(cache)
	case handsOver && (revision == nil || HandsOver(revision.Template.Labels)):
		// An old agent that could still reach itself here would not know that a plain pod has replaced it.
		ports = withPort(ports, peerPort())
	}
	objects = append(objects, clientService(cache, shardMeta(cache, shard), selector, ports))
	if handsOver {
		objects = append(objects, peerService(cache, shard))
	}
	if revision != nil && !slices.Contains(desired.Waiting, shard) {
		objects = append(objects, Deployment(cache, shard, revision))
	}
	return objects
}

// WaitsFor reports whether a Deployment must not be written while another of the cache's objects is missing.
func WaitsFor(cache *cachev1.Memcached, deployment *appsv1.Deployment, isNew bool, missing client.Object) bool {
	switch missing.(type) {
	case *networkingv1.NetworkPolicy:
		return isNew // it would be open to all
	case *corev1.Secret, *corev1.Service:
		name := missing.GetName()
		return (HandsOver(deployment.Spec.Template.Labels) || deployment.Name == RouterName(cache)) &&
			(name == HandoverSecretName(cache) || name == deployment.Name+peerSuffix)
	}
	return false
}

// Needed is what Build returns for so many shards of the target, whatever a rollout holds back, but for the
// ControllerRevisions. Pods of the other revisions may still run.
func Needed(
	cache *cachev1.Memcached, shards int, target *Revision, others []*Revision, hasPodMonitors bool,
) []client.Object {
	objects := Build(cache, Desired{
		Target: target, Shards: slices.Repeat([]*Revision{target}, shards), Earlier: others, HasPodMonitors: hasPodMonitors,
	})
	return objects[1+len(others):]
}

// Servers returns the shards' addresses, in shard order, or the routers' one.
func Servers(cache *cachev1.Memcached, shards int, endpoint Endpoint, clusterDomain string) []string {
	if endpoint.Routed {
		return []string{fmt.Sprintf("%s.%s:%d", cache.Name, Domain(cache, clusterDomain), endpoint.preferredPort())}
	}
	var servers []string
	for shard := range shards {
		servers = append(servers, fmt.Sprintf("%s:%d", shardHost(cache, shard, clusterDomain), endpoint.preferredPort()))
	}
	return servers
}
