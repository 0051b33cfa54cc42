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
	"github.com/example/memcached-operator/internal/contract/credentials"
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
	// SecondWaiting are the same for the second Deployment, which follows the first. It stays absent, if it is.
	SecondWaiting []int
	// Answering has, for each shard that changes to or from a bare pod, the pod-template-hash of the one that may answer.
	Answering map[int]string
	// Trusted are the fingerprints of the authorities that the target's pods may have been given, if they are bare.
	Trusted []string
	// Published is how clients are told to get in, and Credentials is what they need for it.
	Published   Endpoint
	Credentials Credentials
	// Down counts the pods that are missing from shards which have any, and are broken in themselves.
	Down int
	// HasPodMonitors means that the cluster has that kind.
	HasPodMonitors bool
	// The keys, Logins and Fenced go into the agents' Secret, if the cache needs one.
	Logins      credentials.Record
	HandoverKey []byte
	LastKeys    []contract.LastKey
	Fenced      contract.Fenced
	// Routing says which shard holds which key, if the cache has a layout.
	Routing contract.Layout
	// Routers is how many there are now, and stay unless the spec has a number.
	Routers int32
	// RouterHold, if set, keeps them off the target.
	RouterHold *RouterHold
	// Exposed are the cache's Services that can now be reached from outside the cluster.
	Exposed []string
	// Others are the namespace's NetworkPolicies that are not the cache's. Guests are the further namespaces that it
	// admits by default.
	Others []*networkingv1.NetworkPolicy
	Guests []string
	// Pods are those that the cache's own policies must outlive.
	Pods []*corev1.Pod
	// ClusterDomain is as in Defaults.
	ClusterDomain string
}

// revisions are all those that a pod may be running.
func (d Desired) revisions() []*Revision { return slices.Concat([]*Revision{d.Target}, d.Earlier) }

func (d Desired) anyRevision(holds func(*Revision) bool) bool {
	return slices.ContainsFunc(d.revisions(), holds)
}

// HasRouters holds from before clients are sent to them, until they no longer are.
func (d Desired) HasRouters() bool { return d.Target.Endpoint.Routed || d.Published.Routed }

// Build is the one list of what a cache owns, in the order to write it. The revisions come first, so that
// an operator that dies halfway is followed by one that knows what was meant. No pod starts before
// its NetworkPolicy.
func Build(cache *cachev1.Memcached, desired Desired) []client.Object {
	if desired.Target == nil {
		return nil
	}
	objects := slices.Concat(records(cache, desired), networkPolicies(cache, desired))
	if anyHandsOver(desired.revisions()) {
		objects = append(objects, handoverSecret(cache, desired))
	}
	if desired.Routing.Valid() || desired.Target.Endpoint.HasOneAddress() {
		objects = append(objects, layoutConfigMap(cache, desired.Routing))
	}
	for shard, revision := range desired.Shards {
		objects = append(objects, shardServices(cache, desired, shard)...)
		if revision != nil && !slices.Contains(desired.Waiting, shard) {
			objects = append(objects, Deployment(cache, shard, revision))
		}
		if revision.Copies() > 1 && !slices.Contains(desired.SecondWaiting, shard) {
			objects = append(objects, secondDeployment(cache, shard, revision))
		}
	}
	if desired.HasRouters() {
		objects = append(objects, routerObjects(cache, desired)...)
	}
	// With no shard, there is no Service of the first.
	if published := desired.Published; published.HasOneAddress() && (!published.FirstShard || len(desired.Shards) == 0) {
		objects = append(objects, desired.clientService(cache, objectMeta(cache, addressName(cache, published)), nil))
	}
	objects = append(objects, headlessService(cache, desired),
		disruptionBudget(objectMeta(cache, cache.Name), Selector(cache), desired.Down), binding(cache, desired))
	if cache.Spec.Monitoring.Enabled && desired.HasPodMonitors {
		objects = append(objects, podMonitors(cache, desired.HasRouters())...)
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
			(name == HandoverSecretName(cache) || name == ShardNameOf(deployment)+peerSuffix)
	}
	return false
}

// Needed is what Build returns for so many shards of the target, whatever a rollout holds back, but for the
// ControllerRevisions.
func Needed(cache *cachev1.Memcached, shards int, desired Desired) []client.Object {
	desired.Shards = slices.Repeat([]*Revision{desired.Target}, shards)
	return Build(cache, desired)[len(desired.revisions()):]
}

// Servers returns the one address, or those of the shards in their order.
func Servers(cache *cachev1.Memcached, shards int, endpoint Endpoint, clusterDomain string) (servers []string) {
	add := func(name string) {
		servers = append(servers, fmt.Sprintf("%s.%s:%d", name, Domain(cache, clusterDomain), endpoint.preferredPort()))
	}
	if endpoint.HasOneAddress() {
		add(addressName(cache, endpoint))
		return servers
	}
	for shard := range shards {
		add(ShardName(cache, shard))
	}
	return servers
}
