package resources

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/released"
)

// fleet is the pods under one policy: a cache's shards, or its routers. Ports are numbers, because not every network
// plugin resolves names.
type fleet struct {
	name     string
	selector labels.Set
	// labels are those of each kind of pod that may be running.
	labels      []labels.Set
	clientPorts sets.Set[int32]
	// takesCalls means that the operator may dial some of them.
	takesCalls bool
	// called are the shards' ports that they dial, and callers are the rules that let the cache's pods in.
	called  []int32
	callers []networkingv1.NetworkPolicyIngressRule
}

func (f *fleet) add(template *corev1.PodTemplateSpec, clients Endpoint, hasPeers bool) {
	for _, port := range clients.containerPorts() {
		f.clientPorts.Insert(port.ContainerPort)
	}
	f.takesCalls = f.takesCalls || hasPeers && released.AgentIn(template).TakesCalls()
}

func (f *fleet) calls(shards *fleet, port int32) {
	f.called, shards.callers = append(f.called, port), append(shards.callers, admit(podsWith(f.selector), port))
}

// networkPolicies cover every pod that may be running.
func networkPolicies(cache *cachev1.Memcached, desired Desired) (policies []client.Object) {
	shards := &fleet{name: cache.Name, selector: Selector(cache), clientPorts: sets.New[int32]()}
	routers := &fleet{name: RouterName(cache), selector: RouterSelector(cache), clientPorts: sets.New[int32]()}
	for _, revision := range desired.revisions() {
		clients := revision.Endpoint
		if revision.Router != nil {
			routers.add(revision.Router, clients, true)
			routers.labels = append(routers.labels, revision.Router.Labels)
			if !released.AgentIn(&revision.Template).RoutesInShards() {
				clients = Endpoint{}
			}
		}
		shards.add(&revision.Template, clients, HandsOver(revision.Template.Labels))
		for shard := range max(len(desired.Shards), 1) {
			shards.labels = append(shards.labels, labels.Merge(revision.Template.Labels, ShardSelector(cache, shard)))
		}
	}
	if anyHandsOver(desired.revisions()) {
		shards.calls(shards, contract.PeerPort)
	}
	if desired.anyRevision(func(r *Revision) bool { return r.Endpoint.HasOneAddress() }) {
		shards.calls(shards, contract.LinkPort)
	}
	fleets := []*fleet{shards}
	if len(routers.labels) > 0 {
		routers.calls(shards, contract.LinkPort)
		fleets = append(fleets, routers)
	}
	// Both lead to the same keys, so neither may admit a client that another policy keeps from the other.
	others := slices.ContainsFunc(fleets, func(f *fleet) bool {
		return f.isIsolated(desired, networkingv1.PolicyTypeIngress)
	})
	for _, f := range fleets {
		if policy := f.policy(cache, desired, others); len(policy.Spec.PolicyTypes) > 0 {
			policies = append(policies, policy)
		}
	}
	return policies
}

// policy has no type if the pods need none. Policies add up, so where another isolates them, this one adds only what
// they need of each other and of DNS, and whatever the spec names.
func (f *fleet) policy(cache *cachev1.Memcached, desired Desired, othersAdmit bool) *networkingv1.NetworkPolicy {
	name := f.name
	if cache.Spec.Access == nil { // its users may have a policy of their own, under the cache's name
		name += "-default"
	}
	policy := &networkingv1.NetworkPolicy{ObjectMeta: objectMeta(cache, name)}
	spec, access := &policy.Spec, cmp.Or(cache.Spec.Access.DeepCopy(), &cachev1.Access{})
	spec.PodSelector.MatchLabels = f.selector

	limitsClients := cache.Spec.Access != nil || othersAdmit
	if !limitsClients && desired.admitsOnlyItsNamespace(cache) {
		limitsClients, access.From = true, ownNamespaceAnd(desired.Guests)
	}
	if limitsClients {
		spec.PolicyTypes, spec.Ingress = append(spec.PolicyTypes, networkingv1.PolicyTypeIngress), f.ingress(cache, access)
	}
	if access.Egress || len(f.called) > 0 && f.isIsolated(desired, networkingv1.PolicyTypeEgress) {
		spec.PolicyTypes, spec.Egress = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress), reachDNS()
		for _, port := range f.called {
			spec.Egress = append(spec.Egress,
				networkingv1.NetworkPolicyEgressRule{To: podsWith(Selector(cache)), Ports: tcpPorts(port)})
		}
	}
	// The garbage collector keeps an object until its last owner has gone.
	for _, pod := range desired.Pods {
		if desired.isClosed() && f.selector.AsSelector().Matches(labels.Set(pod.Labels)) {
			policy.OwnerReferences = append(policy.OwnerReferences,
				metav1.OwnerReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID})
		}
	}
	return policy
}

// isClosed is false for a cache of an earlier release, whose policy stays as it is until its next rollout.
func (d Desired) isClosed() bool { return d.anyRevision(func(r *Revision) bool { return r.Closed }) }

// admitsOnlyItsNamespace holds for a cache that nothing in its spec guards.
func (d Desired) admitsOnlyItsNamespace(cache *cachev1.Memcached) bool {
	return cache.Spec.Access == nil && d.anyRevision(func(r *Revision) bool { return r.Closed && !r.Endpoint.IsGuarded() })
}

func (f *fleet) ingress(
	cache *cachev1.Memcached, access *cachev1.Access,
) (rules []networkingv1.NetworkPolicyIngressRule) {
	// An empty list must not come to mean everyone.
	if len(access.From) > 0 && len(f.clientPorts) > 0 {
		rules = append(rules, admit(access.From, sets.List(f.clientPorts)...))
	}
	// Unless the spec says where, Prometheus may run anywhere.
	if cache.Spec.Monitoring.Enabled && !f.clientPorts.Has(contract.HTTPPort) {
		rules = append(rules, admit(access.MetricsFrom, contract.HTTPPort))
	}
	// So may the operator, which proves the cache's key.
	if f.takesCalls && !f.clientPorts.Has(contract.OperatorPort) {
		rules = append(rules, admit(nil, contract.OperatorPort))
	}
	return append(rules, f.callers...)
}

// isIsolated holds if any of the pods is, since a rule for the others would open that one too.
func (f *fleet) isIsolated(desired Desired, direction networkingv1.PolicyType) bool {
	return desired.isClosed() && slices.ContainsFunc(desired.Others, func(other *networkingv1.NetworkPolicy) bool {
		selector, err := metav1.LabelSelectorAsSelector(&other.Spec.PodSelector)
		return err == nil && slices.Contains(other.Spec.PolicyTypes, direction) &&
			slices.ContainsFunc(f.labels, func(pod labels.Set) bool { return selector.Matches(pod) })
	})
}

func podsWith(selector labels.Set) []networkingv1.NetworkPolicyPeer {
	return []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{MatchLabels: selector}}}
}

func ownNamespaceAnd(guests []string) []networkingv1.NetworkPolicyPeer {
	peers := podsWith(nil)
	for _, guest := range guests {
		peers = append(peers, namespaceNamed(guest))
	}
	return peers
}

func namespaceNamed(name string) networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: labels.Set{corev1.LabelMetadataName: name}},
	}
}

// reachDNS names no peer for port 53, since a cluster's DNS may be pods, or a cache on each node. OpenShift's pods
// listen on another port.
func reachDNS() []networkingv1.NetworkPolicyEgressRule {
	withUDP := func(port int32) []networkingv1.NetworkPolicyPort {
		return append(tcpPorts(port),
			networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolUDP), Port: new(intstr.FromInt32(port))})
	}
	return []networkingv1.NetworkPolicyEgressRule{
		{Ports: withUDP(53)},
		{Ports: withUDP(5353), To: []networkingv1.NetworkPolicyPeer{namespaceNamed("openshift-dns")}},
	}
}

func admit(from []networkingv1.NetworkPolicyPeer, numbers ...int32) networkingv1.NetworkPolicyIngressRule {
	return networkingv1.NetworkPolicyIngressRule{From: from, Ports: tcpPorts(numbers...)}
}

func tcpPorts(numbers ...int32) (all []networkingv1.NetworkPolicyPort) {
	for _, number := range numbers {
		all = append(all,
			networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(number))})
	}
	return all
}
