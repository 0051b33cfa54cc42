package envtest_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var _ = Describe("A router", func() {
	const spec = "{replicas: 2, rollout: {strategy: Handover}, router: {}}"
	BeforeEach(func() { startOperator() })

	It("is refused without Handover, or with too little memory, in one message", func() {
		cache := ns.NewCache("pages", "{router: {resources: {limits: {memory: 64Mi}}}, rollout: {strategy: Replace}}")
		Eventually(cache.Get).Should(BeStalled("InvalidSpec",
			"spec.router needs spec.rollout.strategy: Handover.*spec.router.resources.limits.memory is 64Mi"))
	})

	It("changes with no restart of a shard", func() {
		cache := ns.ReadyCache("pages", spec)
		pods := Must(cache.PodUIDs())
		cache.Change("{maxConnections: 5000, router: {replicas: 3, resources: {requests: {cpu: 1}}}}")
		Eventually(cache.Get).Should(BeReady())
		Expect(Fetch[appsv1.Deployment](ns, "pages-router")()).To(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(3))))
		Expect(cache.PodUIDs()).To(Equal(pods))
	})

	It("is what the Services lead to from when it is ready, until it is removed", func() {
		cache := ns.ReadyCache("pages", "{replicas: 2}")
		pods, address := Must(cache.PodUIDs()), Fetch[corev1.Service](ns, "pages")
		leadsTo := func(label string) OmegaMatcher { return HaveField("Spec.Selector", HaveKey(label)) }
		cache.Change("{router: {}}")
		Eventually(cache.Get).Should(BeReady())
		Expect(address()).To(leadsTo(cachev1.RouterLabel))
		Expect(cache.Service(1)()).To(leadsTo(cachev1.RouterLabel))
		Expect(Fetch[corev1.Service](ns, "pages-1-link")()).To(leadsTo(cachev1.ShardLabel))

		cache.Change("{router: null}")
		Eventually(cache.Get).Should(BeReady())
		Expect(address()).To(leadsTo(cachev1.NameLabel))
		Eventually(Gone(Fetch[appsv1.Deployment](ns, "pages-router"))).Should(BeTrue())
		Eventually(Gone(Fetch[corev1.Service](ns, "pages-1-link"))).Should(BeTrue())
		Expect(cache.Service(1)()).To(WithTransform(portsOf, ConsistOf(int32(11211), int32(9151), int32(9153))))
		Expect(cache.PodUIDs()).To(Equal(pods))
	})

	It("keeps its layout when the ConfigMap is edited or deleted, or the revisions are", func() {
		cache, configMap := ns.ReadyCache("pages", spec), Fetch[corev1.ConfigMap](ns, "pages-layout")
		asItWas := HaveField("Data", Must(configMap()).Data)
		cluster.Edit(Must(configMap()), `{data: {layout: '{"epoch":9999999999,"step":"Done","from":1,"to":1}'}}`)
		Eventually(configMap).Should(asItWas)
		cluster.Remove(Must(configMap()))
		Eventually(configMap).Should(asItWas)

		Expect(cluster.DeleteAllOf(ctx, &appsv1.ControllerRevision{}, client.InNamespace(ns.Name))).To(Succeed())
		cache.Change("{rollout: {pauseSeconds: 1}}")
		Eventually(cache.Get).Should(BeReady())
		Expect(configMap()).To(asItWas)
	})

	It("says what a scaling waits for, and lets one that has not begun be taken back", func() {
		cache := ns.ReadyCache("pages", spec)
		cache.Change("{replicas: 3}")
		Eventually(cache.Get).Should(HaveState("PENDING Scaling: Scaling from 2 to 3 shards waits for shard 2"))
		cache.Change("{replicas: 2}")
		Eventually(cache.Get).Should(And(BeReady(), HaveField("Status.Shards", HaveLen(2))))
	})
})
