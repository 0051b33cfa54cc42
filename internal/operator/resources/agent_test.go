package resources_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
)

func podOf(t *testing.T, spec string) corev1.PodSpec {
	t.Helper()
	return resources.NewRevision(withSpec(t, spec), resources.Defaults{}).Template.Spec
}

func TestOnlyAFeatureThatNeedsTheAgentAddsIt(t *testing.T) {
	for spec, want := range map[string]int{
		"{}": 0, "access: {from: [{podSelector: {}}]}": 0, "monitoring: {labels: {a: b}}": 0,
		"monitoring: {enabled: true}": 1, "tls: {secretName: a}": 1, "auth: {secretName: a}": 1,
	} {
		NewWithT(t).Expect(podOf(t, spec).InitContainers).To(HaveLen(want), spec)
	}
	NewWithT(t).Expect(podOf(t, "{tls: {secretName: a}, monitoring: {enabled: true}}")).
		To(Equal(podOf(t, "tls: {secretName: a, port: 11212}")))
}

func TestTheAgentKeepsThePodsQuotaAndClass(t *testing.T) {
	for given, want := range map[string][2]string{
		"{}":                                     {"0", "0"},
		"{requests: {cpu: 1}}":                   {"10m", "0"},
		"{requests: {cpu: 1}, limits: {cpu: 2}}": {"10m", "250m"},
		"{requests: {cpu: 1}, limits: {cpu: 1}}": {"250m", "250m"},
		"{limits: {cpu: 1}}":                     {"250m", "250m"},
	} {
		got := podOf(t, "{monitoring: {enabled: true}, resources: "+given+"}").InitContainers[0].Resources
		NewWithT(t).Expect([2]string{got.Requests.Cpu().String(), got.Limits.Cpu().String()}).To(Equal(want), given)
	}
}

func TestTheAgentsPortsAreRefusedOnlyWhenItIsThere(t *testing.T) {
	g := NewWithT(t)
	g.Expect(resources.Validate(withSpec(t, "port: 9150"))).To(Succeed())
	g.Expect(resources.Validate(withSpec(t, "{port: 9150, monitoring: {enabled: true}}"))).
		To(MatchError(ContainSubstring("spec.port is 9150")))
	g.Expect(resources.Validate(withSpec(t, "tls: {secretName: a, port: 9152}"))).
		To(MatchError(ContainSubstring("spec.tls.port is 9152")))
}

// In mid-rollout, the pods listen on the ports of two revisions.
func TestThePolicyAdmitsPeersToEveryClientPortAndNobodyElse(t *testing.T) {
	open := func(earlier, spec string) (toPeers, toAll []int) {
		cache := withSpec(t, spec+"\naccess: {from: [{podSelector: {}}]}")
		policy := resources.Build(cache, resources.Desired{
			Target:  resources.NewRevision(cache, resources.Defaults{}),
			Earlier: []*resources.Revision{resources.NewRevision(withSpec(t, earlier), resources.Defaults{})},
		})[2].(*networkingv1.NetworkPolicy)
		for _, rule := range policy.Spec.Ingress {
			for _, port := range rule.Ports {
				if len(rule.From) == 0 {
					toAll = append(toAll, port.Port.IntValue())
				} else {
					toPeers = append(toPeers, port.Port.IntValue())
				}
			}
		}
		return toPeers, toAll
	}
	g := NewWithT(t)
	toPeers, toAll := open("{}", "tls: {secretName: a}")
	g.Expect([][]int{toPeers, toAll}).To(Equal([][]int{{11211, 11212}, nil}))
	toPeers, toAll = open("{}", "monitoring: {enabled: true}")
	g.Expect([][]int{toPeers, toAll}).To(Equal([][]int{{11211}, {9150}}))
	toPeers, toAll = open("port: 9150", "monitoring: {enabled: true}")
	g.Expect([][]int{toPeers, toAll}).To(Equal([][]int{{9150, 11211}, nil}))
}

func TestThePodControllerFindsNoFaultWithOurLimits(t *testing.T) {
	for memory := 16; memory < 200; memory++ {
		for _, feature := range []string{"monitoring: {enabled: true}", "rollout: {strategy: Handover}"} {
			pod := &corev1.Pod{Spec: podOf(t, fmt.Sprintf("{memory: %dMi, %s}", memory, feature))}
			NewWithT(t).Expect(diagnosis.LimitTooSmall(pod)).To(BeNil(), "%dMi with %s", memory, feature)
		}
	}
}

func TestHandoverRequestsLittleMoreThanAPlainShard(t *testing.T) {
	requested := func(spec string) (bytes float64) {
		pod := podOf(t, "{"+spec+"}")
		for _, container := range append(pod.InitContainers, pod.Containers...) {
			bytes += container.Resources.Requests.Memory().AsApproximateFloat64()
		}
		return bytes
	}
	const large = ", memory: 1Gi, maxConnections: 16384"
	for spec, most := range map[string]float64{
		"": 1.15, large: 1.15, large + ", tls: {secretName: a}": 1.3, large + ", resources: {limits: {cpu: 1}}": 1.5,
	} {
		ratio := requested("rollout: {strategy: Handover}"+spec) / requested("rollout: {strategy: Replace}"+spec)
		NewWithT(t).Expect(ratio).To(BeNumerically("<=", most), spec)
	}
}

func TestTheRelayGetsTheFlagsThatAreAboutTCP(t *testing.T) {
	pod := podOf(t, `{rollout: {strategy: Handover}, extraArgs: ["-o", "idle_timeout=3,no_maxconns_fast", "-b 64"]}`)
	NewWithT(t).Expect(pod.Containers[0].Args).
		To(ContainElements("--idle-timeout=3s", "--queue-connections=true", "--listen-backlog=64"))
}

// v0.2.0 derived these, and so a stored spec may have them.
func TestALimitThatAReleaseAcceptedIsStillValid(t *testing.T) {
	for _, spec := range []string{
		"{rollout: {strategy: Handover}, agent: {resources: {limits: {memory: 232Mi}}}}",
		"{rollout: {strategy: Handover}, maxConnections: 1, agent: {resources: {limits: {memory: 132Mi}}}}",
		"{rollout: {strategy: Handover}, router: {resources: {limits: {memory: 336Mi}}}}",
		"{rollout: {strategy: Handover}, maxConnections: 1, router: {resources: {limits: {memory: 208Mi}}}}",
		"{rollout: {strategy: Handover}, memory: 1Gi, maxItemSize: 64Mi, router: {resources: {limits: {memory: 432Mi}}}}",
	} {
		NewWithT(t).Expect(resources.Validate(withSpec(t, spec))).To(Succeed(), spec)
	}
	pod := podOf(t, "{rollout: {strategy: Handover}, agent: {resources: {limits: {memory: 232Mi}}}}")
	NewWithT(t).Expect(pod.Containers[0].Env[0]).To(HaveField("Value", "216MiB"))
}

func TestAnEmptySpecRequestsLittleMoreMemoryThanBareMemcached(t *testing.T) {
	requested := func(spec string) (bytes float64) {
		pod := podOf(t, spec)
		for _, container := range append(pod.InitContainers, pod.Containers...) {
			bytes += container.Resources.Requests.Memory().AsApproximateFloat64()
		}
		return bytes
	}
	NewWithT(t).Expect(requested("{rollout: {strategy: Handover}}") / requested("{}")).To(BeNumerically("~", 1.2, 0.15))
}
