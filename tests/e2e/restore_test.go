//go:build e2e

package e2e_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

const (
	handoverSpec = "{rollout: {strategy: Handover}}"
	routedSpec   = "{rollout: {strategy: Handover}, router: {replicas: 1}}"
)

// A restoreOrder restores a backup of one cache as its twin in another namespace.
type restoreOrder func(backup Backup, twin Cache)

func cacheFirst(backup Backup, twin Cache) {
	GinkgoHelper()
	twin.Namespace.Restore(backup.Caches)
	twin.Namespace.Restore(backup.Rest)
}

func cacheLast(backup Backup, twin Cache) {
	GinkgoHelper()
	twin.Namespace.Restore(backup.Rest)
	twin.Namespace.Restore(backup.Caches)
}

// cacheLate lets the restored pods run, with the original's key, before any operator has a reason to look at them.
func cacheLate(backup Backup, twin Cache) {
	GinkgoHelper()
	twin.Namespace.Restore(backup.Rest)
	haveStarted := And(HaveLen(len(podsOf(ns.Cache(twin.Name)))), HaveEach(HaveField("Status.Phase", corev1.PodRunning)))
	Eventually(podsOf).WithArguments(twin).Should(haveStarted)
	Consistently(podsOf, 10*time.Second).WithArguments(twin).Should(haveStarted)
	twin.Namespace.Restore(backup.Caches)
}

// expectNewCache checks that a restored twin has nothing to do with its original.
func expectNewCache(twin Cache, original *stocked, spec string) {
	GinkgoHelper()
	By("serving about as soon as a new cache")
	twin.Namespace.ReadyCache("new", spec)
	newServed := time.Now()
	Eventually(func(g Gomega) {
		g.Expect(twin.Get()).To(BeReady())
		g.Expect(twin.Binding().Try()).To(Succeed())
	}, 30*time.Second).Should(Succeed())
	AddReportEntry("served after a new cache", time.Since(newServed).Round(time.Second))
	Expect(twin.Servers()).To(HaveEach(ContainSubstring("." + twin.Namespace.Name + ".")))
	Expect(original.stock.Count(ctx, history.TCP(twin.Servers()[0]), 0)).To(HaveField("Missing", original.stock.Keys))

	By("keeping its writes to itself")
	keys := fill(twin.Servers(), 100)
	Expect(hits(twin.Servers(), keys)).To(HaveLen(len(keys)))
	Expect(hits(original.Servers(), keys)).To(BeEmpty())
}

func expectRestoreToLeaveAlone(original *stocked, spec string, restore restoreOrder) {
	GinkgoHelper()
	before, run := running(), original.load(patient)
	twin := cluster.NewNamespace().Cache(original.Name)
	restore(ns.BackUp(), twin)
	expectNewCache(twin, original, spec)

	By("leaving the original its pods, its keys and its clients")
	Consistently(running).Should(ConsistOf(before))
	wasUndisturbed(run, 0)
	Expect(original.survived()).To(BeEquivalentTo(1))
	Expect(original.Get()).To(BeReady())
	Expect(original.Events()).NotTo(ContainElement(MatchRegexp("^(Warning|Normal HandedOver)")))
}

var _ = Describe("A cache that is restored into another namespace", Label("restore"), func() {
	DescribeTable("starts empty, and leaves the original alone", func(spec string, restore restoreOrder) {
		original := stockShard(ns.ReadyCache("pages", spec), 0, history.Stock{Keys: 1000})
		expectRestoreToLeaveAlone(original, spec, restore)
	},
		Entry("with Handover, and the Memcached first", handoverSpec, cacheFirst),
		Entry("with Handover, and the Memcached last", handoverSpec, cacheLast),
		Entry("with Handover, and the Memcached once its pods have run", Label("serving"), handoverSpec, cacheLate),
		Entry("with routers, and the Memcached first", routedSpec, cacheFirst),
		Entry("with routers, and the Memcached last", routedSpec, cacheLast),
		Entry("with routers, and the Memcached once its pods have run", Label("serving"), routedSpec, cacheLate),
	)
})
