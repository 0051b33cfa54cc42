//go:build e2e

package e2e_test

import (
	"context"
	"net"
	"slices"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/releases"
)

// patient is the load while many pods start at once.
var patient = history.Load{Rest: 5 * time.Millisecond, Timeout: 5 * time.Second}

// stockReleased fills each address of a cache whose next move will be that release's.
func stockReleased(r releases.Release, cache Cache, stock history.Stock) (addresses []*stocked) {
	GinkgoHelper()
	Eventually(cache.Get).Should(BeReady())
	if isFirst(r) {
		stock.ReleasedMoves = 1
	}
	for shard := range cache.Servers() {
		addresses = append(addresses, stockShard(cache, shard, stock))
	}
	return addresses
}

// loadThroughRouters returns the check that no request failed, but where a router that was leaving closed.
func (s *stocked) loadThroughRouters() (failedOnlyAtTheirClose func()) {
	GinkgoHelper()
	routers, watched := routersOf(s.Cache), *s
	var connected atomic.Bool
	var earlyRedials atomic.Int64
	watched.dial = func(ctx context.Context) (net.Conn, error) {
		if connected.Load() && !slices.ContainsFunc(routers, func(router corev1.Pod) bool {
			pod, err := Fetch[corev1.Pod](s.Namespace, router.Name)()
			return err != nil || pod.DeletionTimestamp != nil
		}) {
			earlyRedials.Add(1)
		}
		return s.dial(ctx)
	}
	run := watched.load(patient)
	Expect(run.AwaitEveryClient()).To(Succeed())
	connected.Store(true)
	return func() {
		GinkgoHelper()
		wasUndisturbed(run, 1)
		Expect(run.Stop().CheckPlanned(history.Excuses{UnseenClocks: true})).To(Succeed())
		Expect(earlyRedials.Load()).To(BeZero(), "connections closed before any router was leaving")
	}
}

// expectRevertToKeepTheNewerAgent takes the addresses of a released cache with two shards.
func expectRevertToKeepTheNewerAgent(addresses []*stocked, isReleased func(corev1.Pod) bool) {
	GinkgoHelper()
	cache := addresses[0].Cache
	var first []string
	for _, pod := range podsOf(cache) {
		first = append(first, pod.Name)
	}
	pods := func() ([]corev1.Pod, error) {
		for _, pod := range podsOf(cache) {
			Expect(isReleased(pod) && !slices.Contains(first, pod.Name)).To(BeFalse(), "%s has the older agent", pod.Name)
		}
		return cache.Pods()
	}

	By("stopping a rollout after its first shard")
	cache.Change("{memory: 96Mi, rollout: {pauseSeconds: 3600}}")
	var moved corev1.Pod
	Eventually(pods).Should(And(HaveLen(2), ContainElement(Satisfy(isReleased)),
		ContainElement(Not(Satisfy(isReleased)), &moved)))

	By("reverting")
	cache.Change("{memory: 64Mi, rollout: {pauseSeconds: 0}}")
	Eventually(func(g Gomega) {
		g.Expect(pods()).To(And(HaveLen(2), Not(ContainElement(HaveField("UID", moved.UID)))))
		g.Expect(cache.Get()).To(BeReady())
	}, 3*time.Minute).Should(Succeed())
	for _, s := range addresses {
		s.moves += 2
		Expect(s.survived()).To(BeEquivalentTo(1))
	}
}

func describeUpgradeFrom(from releases.Release) {
	var (
		home                    Namespace
		isReleased              func(corev1.Pod) bool
		caches                  []Cache
		handover, routed, flash *stocked
		reverted                []*stocked
		before                  []string
	)
	BeforeAll(func() {
		home = cluster.NewNamespace()
		ns, isReleased = home, installRelease(from)

		By("making a cache of each kind with the released operator")
		ns.PutSecret("tls", NewAuthority().Issue(ns, ECDSAKey(), time.Hour).Data())
		ns.PutSecret("login", Login("app", "a-secret"))
		ns.Add(`{apiVersion: cache.example.com/v1, kind: Demo, metadata: {name: trial}, spec: {lifetime: 1h}}`)
		old := ns.Object(`{apiVersion: cache.example.com/v1alpha1, kind: Memcached, metadata: {name: old}, spec: {size: 1}}`)
		Eventually(cluster.Create).WithArguments(ctx, old).Should(Succeed())
		caches = []Cache{
			ns.Cache("trial"), ns.Cache("old"), ns.NewCache("plain", "{replicas: 2}"),
			ns.NewCache("limited", "{rollout: {strategy: Handover}, access: {from: [{podSelector: {}}]}}"),
			ns.NewCache("secure", "{tls: {secretName: tls}, auth: {secretName: login}, monitoring: {enabled: true}}"),
			ns.NewCache("reverted", "{rollout: {strategy: Handover}, replicas: 2}"),
			ns.NewCache("pages",
				"{rollout: {strategy: Handover}, tls: {secretName: tls}, auth: {secretName: login, protocol: Text}}"),
		}
		if !isFirst(from) {
			caches = append(caches, ns.NewCache("routed", "{rollout: {strategy: Handover}, replicas: 2, router: {}}"),
				ns.NewCache("flash", "{rollout: {strategy: Handover}, storage: {size: 1Gi}}"))
		}
		for _, cache := range caches {
			Eventually(cache.Get).Should(BeReady())
		}
		handover = stockReleased(from, ns.Cache("pages"), history.Stock{Keys: 20_000})[0]
		reverted = stockReleased(from, ns.Cache("reverted"), history.Stock{Keys: 5000})
		if !isFirst(from) {
			routed = stockReleased(from, ns.Cache("routed"), history.Stock{Keys: 20_000})[0]
			flash = stockReleased(from, ns.Cache("flash"), *history.FlashStock(96<<20, 50_000))[0]
		}
		before = running()

		By("upgrading")
		upgradeFromRelease()
		Eventually(handover.Get).Should(And(BeReady(), HaveCondition(cachev1.ConditionUpToDate, "False")))
	})
	BeforeEach(func() { ns = home })
	AfterEach(func() { ExpectNoErrors(operatorLog()) })

	It("no pod or container has restarted, and no revision, address or policy has changed", func() {
		Consistently(running, 5*time.Second).Should(ConsistOf(before))
		for _, cache := range caches {
			Expect(cache.Get()).To(BeReady())
			Expect(cache.Events()).NotTo(ContainElement(HavePrefix("Warning")))
		}
	})

	It("a restart hands every key to today's agent, and fails no request but where a connection is closed", func() {
		restarted, run, checkRouters := []*stocked{handover}, handover.load(patient), func() {}
		if !isFirst(from) {
			Expect(dial(flash.Servers()[0]).Stat("extstore_bytes_used")).To(BeNumerically(">", 16<<20))
			restarted, checkRouters = append(restarted, flash, routed), routed.loadThroughRouters()
		}
		held := map[*stocked]float64{}
		for _, s := range restarted {
			held[s] = s.survived() // a fill that outruns the flash evicts some
			Expect(held[s]).To(BeNumerically(">", 0.8), s.Name)
			Expect(podsOf(s.Cache)).To(HaveEach(Satisfy(isReleased)))
			s.Annotate(cachev1.RestartedAtAnnotation, "now")
		}
		for _, s := range restarted {
			Eventually(podsOf, 4*time.Minute).WithArguments(s.Cache).ShouldNot(ContainElement(Satisfy(isReleased)))
			Eventually(s.Get).Should(And(BeReady(), HaveCondition(cachev1.ConditionUpToDate, "True")))
			s.moves++
			Expect(s.survived()).To(Equal(held[s]), s.Name)
			Expect(s.handovers(len(Must(s.Pods())))).To(HaveEach(beHandedOver()))
		}
		wasUndisturbed(run, 1)
		checkRouters()
	})

	It("a revert in mid-rollout gives no shard the older agent back, and keeps every key", func() {
		expectRevertToKeepTheNewerAgent(reverted, isReleased)
	})
}

var _ = Describe("After an upgrade", Label("scope", "release"), Serial, func() {
	for _, from := range releases.All() {
		Context("from "+from.Version, Label(from.Version), Ordered, ContinueOnFailure, func() { describeUpgradeFrom(from) })
	}

	It("a revert in mid-rollout behind released routers fails no request but at their close", Label("slow"), func() {
		isReleased := installRelease(releases.Last())
		addresses := stockReleased(releases.Last(),
			ns.NewCache("pages", "{rollout: {strategy: Handover}, replicas: 2, router: {}}"), history.Stock{Keys: 5000})
		upgradeFromRelease()
		failedOnlyAtTheirClose := addresses[0].loadThroughRouters()
		expectRevertToKeepTheNewerAgent(addresses, isReleased)
		failedOnlyAtTheirClose()
	})

	It("a released cache with routers grows first, as its shards shrink, and keeps every key", Label("slow"), func() {
		isReleased := installRelease(releases.Last())
		s := stockReleased(releases.Last(), ns.NewCache("pages",
			"{memory: 128Mi, rollout: {strategy: Handover}, replicas: 2, router: {}}"), history.Stock{Keys: 5000})[0]
		upgradeFromRelease()
		failedOnlyAtTheirClose := s.loadThroughRouters()
		s.Change("{replicas: 3, memory: 64Mi}")
		Eventually(podsOf, 4*time.Minute).WithArguments(s.Cache).ShouldNot(ContainElement(Satisfy(isReleased)))
		Eventually(s.Get).Should(BeReady())
		s.moves += 2
		Expect(s.survived()).To(BeEquivalentTo(1))
		failedOnlyAtTheirClose()
		var moves []string
		Expect(s.Events()).To(ContainElement(MatchRegexp(`^\w+ (KeysMoved|HandedOver)`), &moves))
		Expect(moves).To(HaveExactElements(HavePrefix("Normal KeysMoved:"), beHandedOver(), beHandedOver()))
	})

	It("a rollout that the first release left stuck on an anti-affinity gets out with StartEmpty", Label("slow"), func() {
		installRelease(releases.All()[0])
		placeOn("node")
		cache := ns.ReadyCache("pages",
			"{rollout: {strategy: Handover}, podTemplate: {nodeSelector: {"+ns.Name+": here}, "+apartByHost+"}}")
		cache.Change("{memory: 96Mi}")
		Eventually(cache.Get).Should(BeStalled("Unschedulable", "anti-affinity"))

		upgradeFromRelease()
		cache.Change("{rollout: {onFailure: StartEmpty}}")
		Eventually(cache.Get, 2*unhindered).Should(BeReady())
		expectServing(cache)
	})
})
