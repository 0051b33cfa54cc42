package envtest_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var _ = Describe("Autoscaling", func() {
	BeforeEach(func() { startOperator() })
	// Simulated pods have no agents, so no move ends here.
	haveReplicas := func(replicas int) OmegaMatcher {
		return HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(replicas)))
	}

	It("starts a cache at its minimum, keeps it within its bounds, and restarts no pod", func() {
		cache := ns.ReadyCache("pages", "{autoscaling: {minReplicas: 2, maxReplicas: 4}}")
		Expect(cache.Get()).To(haveReplicas(2))
		pods := Must(cache.PodUIDs())
		cache.Change("{autoscaling: {minReplicas: 3}}")
		Eventually(cache.Get).Should(haveReplicas(3))
		Eventually(cache.PodUIDs).Should(HaveLen(3))
		Eventually(cache.Events).Should(ContainElement(HavePrefix("Normal Autoscaled: Scaling from 2 to 3 shards")))
		Expect(Must(cache.PodUIDs())[:2]).To(Equal(pods))
	})

	It("leaves a cache to an HPA", func() {
		hpa := ns.Add(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: by-cpu},
			spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: cache.example.com/v1, kind: Memcached, name: pages}}}`)
		cache := ns.ReadyCache("pages", "{replicas: 1, autoscaling: {minReplicas: 2, maxReplicas: 4}}")
		Eventually(cache.Events, time.Minute).
			Should(ContainElement(MatchRegexp("^Warning AutoscalingHalted: .*by-cpu scales the cache too")))
		Expect(cache.Get()).To(haveReplicas(1))
		ns.Remove(hpa)
		cache.Change("{autoscaling: {maxReplicas: 5}}") // which spares the test a minute
		Eventually(cache.Get).Should(haveReplicas(2))
	})

	It("is refused for a stored cache whose clients hash", func() {
		cache := ns.ReadyCache("pages", "{"+Listed+"}")
		cache.Change("{sharding: null, autoscaling: {maxReplicas: 4}}")
		Eventually(cache.Get).Should(BeStalled("InvalidSpec", "spec.autoscaling is set.*spec.sharding: Server"))
	})
})
