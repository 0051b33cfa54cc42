//go:build e2e && linux

package e2e_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

var _ = Describe("In other people's clusters, a cache", Label("bad-days", "clusters", "local", "slow"), func() {
	It("starts empty when asked to, and gets over a lost node, with no forwarded port", Label("nodes"), Serial, func() {
		forbidForwarding()
		admitTheSuite()
		worker := victim("worker-2")
		worker.awaitKubelet()
		s := newStocked("rollout: {onFailure: StartEmpty}, "+onPlacedNodes(), history.Stock{Keys: 1000})
		blockPeers(s.pod)
		s.restart()
		Expect(s.Get()).To(haveMoved(0, cachev1.MoveEmpty, "Unreachable"))
		Expect(s.setValue("old")).To(Succeed())

		DeferCleanup(worker.rejoin)
		worker.ctl("cut")
		placeOn("node")
		Eventually(s.setValue, 100*time.Second).WithArguments("new").Should(Succeed())
		Eventually(s.Events).Should(ContainElement(HavePrefix("Warning PodFenced")))
	})

	It("leaves the number of its routers to an HPA", func() {
		cache := ns.ReadyCache("pages", "{router: {}}")
		ns.Add(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: routers}, spec: {
			scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: pages-router}, minReplicas: 3, maxReplicas: 4}}`)
		Eventually(routersOf).WithArguments(cache).Should(HaveLen(3))
		cache.Annotate("note", "has it reconciled")
		Consistently(routersOf, 20*time.Second).WithArguments(cache).
			Should(And(HaveLen(3), HaveEach(HaveField("DeletionTimestamp", BeNil()))))
		Expect(cache.Get()).To(BeReady())
		Expect(cache.Events()).NotTo(ContainElement(HavePrefix("Warning")))
	})

	DescribeTable("keeps its size and its keys when replicas leaves its manifest", func(how string) {
		apply := func(spec string) { kubectl("---\n"+Manifest("pages", spec), "apply", how, "-f", "-") }
		apply("{replicas: 2, memory: 64Mi}")
		Eventually(ns.Cache("pages").Get).Should(BeReady())
		s := stockShard(ns.Cache("pages"), 0, history.Stock{Keys: 1000})
		pods := Must(s.PodUIDs())
		apply("{memory: 64Mi}")
		Eventually(s.Get).Should(And(BeReady(), HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(2)))))
		Expect(s.PodUIDs()).To(Equal(pods))
		Expect(s.survived()).To(BeEquivalentTo(1))
	}, Entry("in a client-side apply", "--server-side=false"), Entry("in a server-side apply", "--server-side"))
})
