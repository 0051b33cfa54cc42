// Package released is all that the operator knows of the pods and the statuses of earlier releases. Other packages ask
// it what an agent can do, and never see a version. It is pure.
package released

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

// ReportsAnnotation is on the shards' pods of v0.2.0 that use Handover, and tells them from those of v0.1.0.
const ReportsAnnotation = "cache.example.com/reports"

// domainFlag names the namespace in which an agent of v0.1.0 or v0.2.0 looks for its peers, as in shop.svc. No later
// agent has it.
const domainFlag = "--handover-domain="

// Agent is how old the agent is with which a pod meets its peers. The zero value is today's, and also stands for a pod
// that has no peers.
type Agent struct{ age uint8 }

var v020, v010 = Agent{1}, Agent{2}

// AgentOf returns that of a pod.
func AgentOf(pod *corev1.Pod) Agent { return agentOf(pod.Annotations, &pod.Spec) }

// AgentIn returns that of a template's pods.
func AgentIn(template *corev1.PodTemplateSpec) Agent {
	return agentOf(template.Annotations, &template.Spec)
}

func agentOf(annotations map[string]string, pod *corev1.PodSpec) Agent {
	switch container, flag := findDomain(pod); {
	case flag == "":
		return Agent{}
	case pod.Containers[container].Name == "router", annotations[ReportsAnnotation] != "":
		return v020
	}
	return v010
}

// OlderThan reports whether the two get along one way only. The older hands over to the newer, and routes to it.
func (a Agent) OlderThan(other Agent) bool { return a.age > other.age }

// TakesNotices is false for an agent that only ReportFromMetrics can hear.
func (a Agent) TakesNotices() bool { return a != v010 }

// FindsAnyService is false for an agent that knows only one way to its shard: the link's Service if it has a layout,
// and else the clients'.
func (a Agent) FindsAnyService() bool { return a == Agent{} }

// TakesCalls is false for an agent that the operator reaches only through a forwarded port.
func (a Agent) TakesCalls() bool { return a == Agent{} }

// RoutesInShards is false for an agent that has no router and no client port in a shard with a layout.
func (a Agent) RoutesInShards() bool { return a == Agent{} }

// KnowsItself is false for an agent that has no curve and no top, and cannot list its own pod.
func (a Agent) KnowsItself() bool { return a == Agent{} }

// SaysItsUID is false for an agent that its peers know only by its address.
func (a Agent) SaysItsUID() bool { return a != v010 }

// Home is the namespace in which a pod looks for its peers wherever it runs, or "" if that is always its own.
func Home(pod *corev1.PodSpec) string {
	_, flag := findDomain(pod)
	namespace, _, _ := strings.Cut(strings.TrimPrefix(flag, domainFlag), ".")
	return namespace
}

// IsAtHome is a CEL expression for an admission policy. It holds for a new pod whose Home, if it has one, is its own
// namespace.
const IsAtHome = `object.spec.containers.all(c, !(c.name in ['agent', 'router']) || !has(c.args) || c.args.all(arg,
	!arg.startsWith('` + domainFlag + `') || arg.startsWith('` + domainFlag + `' + request.namespace + '.')))`

func findDomain(pod *corev1.PodSpec) (container int, flag string) {
	for i, c := range pod.Containers {
		at := slices.IndexFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, domainFlag) })
		if at >= 0 && (c.Name == "agent" || c.Name == "router") {
			return i, c.Args[at]
		}
	}
	return 0, ""
}

// Keep strips a pod, and puts back what this package reads of it. strip must leave the containers in their order, and
// the annotations in a map.
func Keep(pod *corev1.Pod, strip func(*corev1.Pod)) {
	container, flag := findDomain(&pod.Spec)
	reports := pod.Annotations[ReportsAnnotation]
	strip(pod)
	if flag == "" {
		return
	}
	pod.Spec.Containers[container].Args = []string{flag}
	if reports != "" {
		pod.Annotations[ReportsAnnotation] = reports
	}
}

// ShardStatus is a shard's entry in a status. The operator of v0.1.0 wrote none, so a cache that it has left ready
// counts as served by the pods that it has.
func ShardStatus(status *cachev1.MemcachedStatus, shard int, pods []*corev1.Pod) cachev1.ShardStatus {
	switch {
	case shard < len(status.Shards):
		return status.Shards[shard]
	case shard < int(status.ReadyReplicas) && status.ServiceState == cachev1.StateReady && len(pods) == 1:
		return cachev1.ShardStatus{State: cachev1.ShardServing, Pod: pods[0].Name}
	}
	return cachev1.ShardStatus{}
}
