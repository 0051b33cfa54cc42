//go:build e2e

package e2e_test

import (
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

func addressOf(service string) string { return service + "." + ns.Name + ".svc:11211" }

func serviceNames() (names []string) {
	GinkgoHelper()
	var services corev1.ServiceList
	Expect(cluster.List(ctx, &services, client.InNamespace(ns.Name))).To(Succeed())
	for _, service := range services.Items {
		names = append(names, service.Name)
	}
	return names
}

// record has each client answered as it begins, and again before it ends.
func (s *stocked) record(scenario history.Scenario) (end func() *history.History) {
	GinkgoHelper()
	run := scenario.Start(s.dial)
	DeferCleanup(func() { run.Stop() })
	Expect(run.AwaitEveryClient()).To(Succeed())
	return func() *history.History {
		GinkgoHelper()
		Expect(run.AwaitEveryClient()).To(Succeed())
		return run.Stop()
	}
}

// amidCloses is underScenario for changes that close each connection at most so many times.
func (s *stocked) amidCloses(scenario history.Scenario, closes int) (keptThePromise func()) {
	GinkgoHelper()
	end := s.record(scenario)
	return func() {
		GinkgoHelper()
		seen := end()
		AddReportEntry("clients", seen.String())
		Expect(seen.CheckPlanned(history.Excuses{UnseenClocks: true})).To(Succeed())
		Expect(seen).To(And(HaveField("Refused", 0), HaveField("MostClosed", BeNumerically("<=", closes))), seen.String())
	}
}

// leadsTo reports whether a new connection reaches one of the pods, as it does once kube-proxy has caught up.
func (s *stocked) leadsTo(pods []corev1.Pod) bool {
	conn := Must(s.dial(ctx))
	defer conn.Close()
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		return inNetworkOf(pod, "ss", "--no-header", "--tcp", "state", "established", "sport", ":11211") != ""
	})
}

// changeTo waits until the cache has followed a change, and only its new pods are left.
func (s *stocked) changeTo(spec string) {
	GinkgoHelper()
	s.Change(spec)
	Eventually(func(g Gomega) {
		g.Expect(s.Get()).To(BeReady())
		g.Expect(podsOf(s.Cache)).To(HaveEach(HaveField("DeletionTimestamp", BeNil())))
	}, 2*s.patience).Should(Succeed())
	s.moves++
}

var _ = Describe("The smallest manifest", Label("default"), func() {
	It("gets one address, and keeps every key through a resize", Label("serving"), func() {
		s := stockShard(ns.ReadyCache("pages", "{replicas: 3}"), 0, history.Stock{Keys: 20_000})
		Expect(s.Get()).To(HaveField("Status", And(
			HaveField("Sharding", cachev1.ShardingServer), HaveField("Servers", ConsistOf(addressOf("pages"))))))
		Expect(podsOf(s.Cache)).To(HaveLen(3))
		Expect(serviceNames()).To(ConsistOf("pages", "pages-headless",
			"pages-0", "pages-1", "pages-2", "pages-0-peer", "pages-1-peer", "pages-2-peer"))

		keptThePromise := s.amidCloses(lightScenario, 3)
		s.changeTo("{memory: 96Mi}")
		keptThePromise()
		for _, service := range []string{"pages", "pages-0", "pages-2", "pages-headless"} {
			s.dial = history.TCP(addressOf(service))
			Expect(s.survived()).To(BeEquivalentTo(1), service)
		}
		Expect(s.Events()).NotTo(ContainElement(HavePrefix("Warning")))
		Expect(audit.Writes(ns.Name, time.Time{})).NotTo(ContainElement(ContainSubstring("portforward")))
	})

	It("brings back no overwritten or deleted value as it scales out and in", Label("scale"), func() {
		s := stockShard(ns.ReadyCache("pages", "{replicas: 3}"), 0, history.Stock{})
		keys := fill(s.Servers(), 6000)
		s.scaleTo(4)
		Expect(hits(s.Servers(), keys)).To(HaveLen(6000))
		c := connect(s.Servers()...)
		for i := range 3000 {
			Expect(c.Set(&memcache.Item{Key: keys[i], Value: []byte("new")})).To(Succeed())
			Expect(c.Delete(keys[3000+i])).To(Succeed())
		}
		s.changeTo("{replicas: 3}")
		Expect(connect(s.Servers()...).GetMulti(keys)).
			To(And(HaveLen(3000), HaveEach(HaveField("Value", BeEquivalentTo("new")))))
	})

	It("gains routers and loses them with its keys, and restarts neither for the other", Label("router", "local"), func() {
		s := stockShard(ns.ReadyCache("pages", "{replicas: 2}"), 0, history.Stock{Keys: 20_000})
		shards, keptThePromise := Must(s.PodUIDs()), s.amidCloses(lightScenario, 2)
		s.changeTo("{router: {}}")
		Expect(s.PodUIDs()).To(Equal(shards))

		routers := routersOf(s.Cache)
		Eventually(s.leadsTo).WithArguments(routers).Should(BeTrue())
		wasUnnoticed := s.underScenario(lightScenario)
		s.Annotate(cachev1.RestartedAtAnnotation, "now")
		Eventually(s.PodUIDs, 2*s.patience).ShouldNot(ContainElement(BeElementOf(shards)))
		s.restsAt(2)
		wasUnnoticed()
		Expect(routersOf(s.Cache)).To(HaveExactElements(HaveField("UID", routers[0].UID), HaveField("UID", routers[1].UID)))

		shards = Must(s.PodUIDs())
		s.Change("{router: null}")
		Eventually(func() []corev1.Pod {
			unguarded, left := Gone(Fetch[networkingv1.NetworkPolicy](ns, "pages-router-default"))(), routersOf(s.Cache)
			Expect(unguarded && slices.ContainsFunc(left, func(pod corev1.Pod) bool { return runsItsAgent(&pod) })).
				To(BeFalse(), "routers have outlived their policy")
			return left
		}).Should(BeEmpty())
		s.restsAt(2)
		keptThePromise()
		Expect(podsOf(s.Cache)).To(HaveLen(2))
		Expect(s.PodUIDs()).To(Equal(shards))
		Expect(s.survived()).To(BeEquivalentTo(1))
		Expect(s.Events()).NotTo(ContainElement(HavePrefix("Warning")))
	})

	DescribeTable("publishes the first shard's name in place of its own", func(spec string, arrange func()) {
		arrange()
		cache := ns.NewCache("pages", "{replicas: 2"+spec+"}")
		binding := reach(cache)
		Expect(binding.Servers()).To(ConsistOf(HavePrefix("pages-0.")))
		Eventually(cache.Events).Should(ContainElement(MatchRegexp("^Normal Serving: .* The address is pages-0, since")))
		Expect(cache.Get()).To(HaveCondition(cachev1.ConditionCertificateIncomplete, "absent"))
		Expect(binding.Fill(100)).To(Succeed())
		cache.Change("{replicas: 3}")
		Expect(reach(cache).Check(100)).To(Succeed())
	},
		Entry("if that is taken", "", func() {
			ns.Add("{apiVersion: v1, kind: Service, metadata: {name: pages}, spec: {ports: [{port: 80}]}}")
		}),
		Entry("if the certificate lacks that", ", "+withTLS, func() {
			ns.PutSecret("pages-tls", NewAuthority().IssueFor("pages-0", ns, ECDSAKey(), time.Hour).Data())
		}),
	)
})

var _ = Describe("Bare memcached", Label("default", "bare"), func() {
	const bare = "rollout: {strategy: Replace}"

	It("is emptied by a resize, and no read is stale", Label("serving"), func() {
		cache := ns.ReadyCache("pages", "{"+bare+"}")
		server := Must(net.ResolveTCPAddr("tcp", cache.Servers()[0])).String()
		writer, written := dial(server), 0
		cache.Change("{memory: 96Mi}")
		// The writer keeps its connection for as long as it can, and the reader has a new one each time.
		for ; writer.Set("key", fmt.Sprint(written+1)) == nil; written++ {
			if reader, err := (Binding{}).Open(server); err == nil {
				if err := reader.Holds("key", fmt.Sprint(written+1)); err != nil {
					Expect(writer.Set("key", "last")).NotTo(Succeed(), "both pods answer: %v", err)
				}
				_ = reader.Close()
			}
			time.Sleep(2 * time.Millisecond)
		}
		Expect(written).To(BeNumerically(">", 100))
		Eventually(cache.Get).Should(BeReady())
		Expect(hits(cache.Servers(), []string{"key"})).To(BeEmpty())
	})

	It("is not scaled until its spec says who hashes", Label("scale"), func() {
		cache := ns.ReadyCache("pages", "{replicas: 2, "+bare+"}")
		pods := Must(cache.PodUIDs())
		cache.Change("{replicas: 3}")
		Eventually(cache.Get).Should(BeStalled("ScalingRefused", "sharding: Server.*flush first.*sharding: Client"))
		Expect(cache.PodUIDs()).To(Equal(pods))

		cache.Change("{sharding: Client}")
		Eventually(cache.Get).Should(And(BeReady(), HaveField("Status.Servers", HaveLen(3))))
		Expect(cache.PodUIDs()).To(ContainElements(pods))
	})

	It("becomes the default cache and goes back, emptied one shard at a time", Label("slow"), func() {
		s := stockShard(ns.ReadyCache("pages", "{replicas: 2, "+bare+"}"), 0, history.Stock{Keys: 1000})
		for i, change := range []string{
			"{sharding: Server, rollout: {strategy: Handover}}", "{sharding: null, " + bare + "}",
		} {
			s.Change(change)
			Eventually(func() (*cachev1.Memcached, error) {
				cache := Must(s.Get())
				Expect(cache.Status.ReadyReplicas).NotTo(BeZero())
				return cache, nil
			}, 2*s.patience).Should(BeReady())
			Expect(s.Servers()).To(HaveLen(1 + i))
			Eventually(s.Binding().Try).Should(Succeed())
			Expect(s.survived()).To(BeZero())
			Expect(s.Events()).To(ContainElement(HavePrefix("Warning StartedEmpty")))
			Expect(s.stock.Fill(ctx, s.dial)).To(Succeed())
		}
	})
})
