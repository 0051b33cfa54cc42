//go:build e2e

package e2e_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// labelNode sets or clears a label that only this spec's pods select.
func labelNode(present bool) {
	GinkgoHelper()
	label := ns.Name + "-"
	if present {
		label = ns.Name + "=here"
		DeferCleanup(labelNode, false)
	}
	kubectl("", "label", "nodes", "--all", label)
}

func onLabelledNode(replicas int) string {
	return fmt.Sprintf("{replicas: %d, podTemplate: {nodeSelector: {%s: here}}}", replicas, ns.Name)
}

func evict(pod corev1.Pod) error {
	return cluster.SubResource("eviction").Create(ctx, &pod, &policyv1.Eviction{})
}

var _ = Describe("A pod that cannot be placed", Label("core", "placement"), func() {
	It("is PENDING with the scheduler's reason, until a node fits", func() {
		cache := ns.NewCache("pages", onLabelledNode(1))
		waiting := HaveState("PENDING Unschedulable: .*didn't match Pod's node affinity/selector")
		Eventually(cache.Get).Should(waiting)
		Consistently(cache.Get, 45*time.Second).Should(waiting)
		labelNode(true)
		Eventually(cache.Get).Should(BeReady())
	})

	It("is an ERROR with the quota's reason, until there is room", func() {
		quota := ns.Add("{apiVersion: v1, kind: ResourceQuota, metadata: {name: tight}}")
		cluster.Edit(quota, "{spec: {hard: {limits.memory: 1Gi}}}")
		Eventually(Fetch[corev1.ResourceQuota](ns, "tight")).Should(HaveField("Status.Used", Not(BeEmpty())))
		cache := ns.NewCache("pages", "{replicas: 2}")
		Eventually(cache.Get).Should(BeStalled("PodRejected", "exceeded quota: tight"))
		cluster.Edit(quota, "{spec: {hard: {limits.memory: 2Gi}}}")
		Eventually(cache.Get).Should(BeReady())
	})

	DescribeTable("names the field that meets a LimitRange", Label("slow"), func(limit, spec, resource, requests string) {
		ns.Add("{apiVersion: v1, kind: LimitRange, metadata: {name: range}, spec: {limits: [{type: Container, " +
			limit + "}]}}")
		cache := ns.NewCache("pages", "{monitoring: {enabled: true}, "+spec+"}")
		Eventually(cache.Get).
			Should(BeStalled("PodRejected", "container agent, set the "+resource+" .* spec.agent.resources"))
		cache.Change("{agent: {resources: {requests: {" + requests + "}}}}")
		Eventually(cache.Get).Should(BeReady())
	},
		Entry("on CPU", "min: {cpu: 100m}", Bare+", resources: {requests: {cpu: 100m}}", "cpu", "cpu: 100m"),
		Entry("on memory", "min: {memory: 64Mi}", Bare, "memory", "memory: 64Mi"),
		Entry("on the ratio", "maxLimitRequestRatio: {memory: 2}", "rollout: {strategy: Handover}",
			"memory", "memory: 400Mi"),
	)

	It("gives the refusal of the latest spec, when an earlier one was refused too", func() {
		ns.Add("{apiVersion: v1, kind: LimitRange, metadata: {name: range}, " +
			"spec: {limits: [{type: Container, max: {memory: 1Gi}}]}}")
		cache := ns.NewCache("pages", "{resources: {limits: {memory: 2Gi}}}")
		Eventually(cache.Get).Should(BeStalled("PodRejected", "container memcached.* limit is 2Gi"))
		cache.Change("{resources: null, agent: {resources: {limits: {memory: 3Gi}}}}")
		Eventually(cache.Get).Should(BeStalled("PodRejected", "container agent.* limit is 3Gi"))
		cache.Change("{agent: null}")
		Eventually(cache.Get).Should(BeReady())
	})

	It("is an ERROR with the kubelet's reason when the node refuses it", func() {
		kubectl("", "label", "namespace", ns.Name, "pod-security.kubernetes.io/enforce-", "pod-security.kubernetes.io/warn-")
		cache := ns.ReadyCache("pages", "{}")
		cache.Change(`{podTemplate: {securityContext: {sysctls: [{name: net.core.somaxconn, value: "4096"}]}}}`)
		Eventually(cache.Get).Should(BeStalled("PodRejected", "net.core.somaxconn"))
		cache.Change("{podTemplate: null}")
		Eventually(cache.Get).Should(BeReady())
	})

	It("is not given to clients when a quota refuses its Service, and scaling back recovers", func() {
		ns.Add("{apiVersion: v1, kind: ResourceQuota, metadata: {name: tight}, spec: {hard: {services: 3}}}")
		Eventually(Fetch[corev1.ResourceQuota](ns, "tight")).Should(HaveField("Status.Used", Not(BeEmpty())))
		cache := ns.NewCache("pages", "{replicas: 3, "+Bare+"}")
		Eventually(cache.Get).Should(BeStalled("ObjectRejected", "Service pages-headless.*exceeded quota: tight"))
		cache.Change("{replicas: 2}")
		Eventually(cache.Get).Should(BeReady())

		cache.Change("{replicas: 3}")
		Eventually(cache.Get).Should(BeStalled("ObjectRejected", "Service pages-2"))
		Expect(cache.Servers()).To(HaveLen(2))
		Expect(Must(Fetch[corev1.Secret](ns, "pages-binding")()).Data["servers"]).NotTo(ContainSubstring("pages-2"))
	})
})

var _ = Describe("An eviction", Label("core", "placement"), func() {
	allowsOne := HaveField("Status.DisruptionsAllowed", int32(1))

	It("is allowed for the only pod of a cache", func() {
		cache := ns.ReadyCache("pages", "{}")
		Eventually(Fetch[policyv1.PodDisruptionBudget](ns, "pages")).Should(allowsOne)
		pod := Must(cache.Pods())[0]
		Expect(evict(pod)).To(Succeed())
		Eventually(cache.PodUIDs).Should(ConsistOf(Not(Equal(pod.UID))))
		Eventually(cache.Get).Should(BeReady())
	})

	It("is refused for a second shard while the first waits for a node", func() {
		labelNode(true)
		cache := ns.ReadyCache("pages", onLabelledNode(3))
		budget, pods := Fetch[policyv1.PodDisruptionBudget](ns, "pages"), Must(cache.Pods())
		Eventually(budget).Should(allowsOne)
		labelNode(false)

		Expect(evict(pods[0])).To(Succeed())
		Eventually(cache.Get).Should(HaveState("PENDING Unschedulable"))
		Consistently(evict, 5*time.Second).WithArguments(pods[1]).Should(MatchError(ContainSubstring("disruption budget")))

		labelNode(true)
		Eventually(cache.Get).Should(BeReady())
		Eventually(budget).Should(allowsOne)
	})
})
