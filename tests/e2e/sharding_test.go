//go:build e2e

package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/releases"
)

// expectToConvert takes a cache whose clients hash to sharding: Server, gives it routers, and takes those away. All the
// while, clients use the old list.
func expectToConvert(cache Cache, load func(*stocked) (check func())) {
	GinkgoHelper()
	list := cache.Servers()
	keys := fill(list, 20_000)
	var s *stocked
	var checks []func()
	for shard := range list {
		s = stockShard(cache, shard, history.Stock{})
		checks = append(checks, load(s))
	}
	for _, change := range []string{"{sharding: Server}", "{router: {}}", "{router: null}"} {
		s.changeTo(change)
		Expect(s.Servers()).To(ConsistOf(addressOf(cache.Name)))
		Expect(hits(list, keys)).To(HaveLen(len(keys)), change)
		Expect(hits(s.Servers(), keys)).To(HaveLen(len(keys)), change)
	}
	for _, keptThePromise := range checks {
		keptThePromise()
	}
	Expect(cache.Events()).To(And(ContainElement(HavePrefix("Normal KeysMoved: Changed to sharding: Server")),
		HaveEach(MatchRegexp("^(Normal|Warning ScalingRefused)"))))
}

// withEveryPromise allows a close for the shard's new pod, and one for the routers that leave.
func withEveryPromise(s *stocked) (check func()) { return s.amidCloses(lightScenario, 2) }

// withNothingStale is for the first release's agent, which may carry out a command that has failed.
func withNothingStale(s *stocked) (check func()) {
	run := s.load(patient)
	return func() {
		goesOn(run)
		Expect(run.Stop().CheckRouted()).To(Succeed())
	}
}

var _ = Describe("A cache whose clients hash", Label("default", "sharding"), func() {
	It("is converted under load, and emptied by going back", func() {
		cache := ns.ReadyCache("pages", "{replicas: 3, sharding: Client}")
		list := cache.Servers()
		expectToConvert(cache, withEveryPromise)

		keys, lasting := fill(cache.Servers(), 1000), dial(cache.Servers()[0])
		cache.Change("{sharding: Client}")
		Eventually(cache.Get, 4*unhindered).Should(And(BeReady(), HaveField("Status.Servers", Equal(list)),
			haveMoved(0, cachev1.MoveEmpty, "ShardingChanged"), haveMoved(2, cachev1.MoveEmpty, "ShardingChanged")))
		Expect(lasting.Set("key", "value")).NotTo(Succeed())
		Expect(serviceNames()).NotTo(ContainElement("pages"))
		for _, server := range list {
			Expect(hits([]string{server}, keys)).To(BeEmpty())
		}
		Expect(cache.Events()).To(ContainElement(HavePrefix("Warning StartedEmpty: Clients now do the hashing")))
	})

	It("keeps its keys if that is taken back before any has moved", func() {
		cache := ns.ReadyCache("pages", "{replicas: 2, sharding: Client, rollout: {pauseSeconds: 3600}}")
		list, first := cache.Servers(), Must(cache.PodUIDs())
		keys := fill(list, 1000)
		cache.Change("{sharding: Server}")
		Eventually(cache.PodUIDs).ShouldNot(ContainElement(first[0]))
		Expect(cache.Servers()).To(Equal(list))

		cache.Change("{sharding: Client, rollout: {pauseSeconds: 0}}")
		Eventually(cache.Get).Should(BeReady())
		Expect(cache.PodUIDs()).To(ContainElement(first[1]))
		Expect(hits(list, keys)).To(HaveLen(len(keys)))
	})
})

var _ = Describe("A released cache whose clients hash", Label("scope", "release", "sharding", "slow"), Serial, func() {
	for _, from := range releases.All() {
		It("is not scaled as it is, and is converted under load from "+from.Version, func() {
			installRelease(from)
			cache := ns.ReadyCache("pages", "{replicas: 3, rollout: {strategy: Handover}}")
			upgradeFromRelease()
			cache.Change("{replicas: 4}")
			Eventually(cache.Get).Should(BeStalled("ScalingRefused", "stays at 3 shards"))
			cache.Change("{replicas: 3}")
			Eventually(cache.Get).Should(BeReady())
			if isFirst(from) {
				expectToConvert(cache, withNothingStale)
			} else {
				expectToConvert(cache, withEveryPromise)
			}
		})
	}
})
