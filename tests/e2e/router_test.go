//go:build e2e

package e2e_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// newRouted takes the rest of the spec, without its braces.
func newRouted(spec string, stock history.Stock) *stocked {
	GinkgoHelper()
	return stockShard(ns.ReadyCache("pages", "{router: {}, "+spec+"}"), 0, stock)
}

func routersOf(cache Cache) []corev1.Pod {
	GinkgoHelper()
	var pods corev1.PodList
	Expect(cluster.List(ctx, &pods,
		client.InNamespace(cache.Namespace.Name), client.MatchingLabels{cachev1.RouterLabel: cache.Name})).To(Succeed())
	return pods.Items
}

func (s *stocked) scaleTo(sizes ...int) {
	GinkgoHelper()
	for _, size := range sizes {
		kubectl("", "scale", "mc/"+s.Name, fmt.Sprint("--replicas=", size))
		s.restsAt(size)
	}
}

func (s *stocked) restsAt(size int) {
	GinkgoHelper()
	Eventually(s.Get, s.patience).Should(And(BeReady(), HaveField("Status.Shards", HaveLen(size))))
	s.moves++
}

// underScenario returns the check that its clients noticed nothing.
func (s *stocked) underScenario(scenario history.Scenario) (wasUnnoticed func()) {
	GinkgoHelper()
	return s.amidCloses(scenario, 0)
}

var lightScenario = history.Scenario{
	{Habit: history.SharedKeys, Clients: 4, Keys: 100, Rest: 10 * time.Millisecond},
	{Habit: history.Counters, Clients: 4, Rest: 20 * time.Millisecond},
}

var _ = Describe("A cache with a router", Label("router"), func() {
	It("keeps its keys as an HPA grows it and a person shrinks it", Label("serving", "local"), func() {
		s := newRouted("replicas: 2", history.Stock{Keys: 20_000})
		host, routers := "pages."+ns.Name+".svc", routersOf(s.Cache)
		Expect(s.Servers()).To(ConsistOf(host + ":11211"))
		Expect(s.Binding().Data).To(HaveKeyWithValue("host", host))
		wasUnnoticed := s.underScenario(lightScenario)

		_, manifest := CodeBlockUnder("docs/sizing.md", "By CPU")
		hpa := ns.Add(manifest)
		s.restsAt(3)
		Expect(s.Get()).To(haveMoved(2, cachev1.MoveMoved, ""))
		cluster.Remove(hpa)
		s.scaleTo(1)
		wasUnnoticed()
		Expect(s.survived()).To(BeEquivalentTo(1))
		Expect(s.Events()).To(And(Not(ContainElement(HavePrefix("Warning"))), ContainElements(
			HavePrefix("Normal KeysMoved: Scaled from 2 to 3 shards"), HavePrefix("Normal KeysMoved: Scaled from 3 to 1"))))
		Expect(routersOf(s.Cache)).To(HaveExactElements(HaveField("UID", routers[0].UID), HaveField("UID", routers[1].UID)))

		By("leading every address to the routers")
		for _, name := range []string{"pages-0", "pages-headless"} {
			s.dial = history.TCP(name + "." + ns.Name + ".svc:11211")
			Expect(s.survived()).To(BeEquivalentTo(1))
		}

		By("coming to rest")
		Eventually(callsTo).WithArguments(onlyPod(s.Cache)).Should(BeEmpty())
		atRest := time.Now()
		s.Annotate("note", "has it reconciled")
		Consistently(audit.Writes, 3*time.Second).WithArguments(ns.Name, atRest).Should(BeEmpty())
	})

	It("serves again after a scale to zero", func() {
		s := newRouted("replicas: 2", history.Stock{Keys: 1000})
		s.scaleTo(0, 2)
		Expect(s.Binding().Try()).To(Succeed())
		Expect(s.survived()).To(BeZero())
		Expect(s.Events()).NotTo(ContainElement(MatchRegexp("^Warning (Drift|KeysNot)")))
	})

	It("ends TLS and both logins, and keeps its keys as those change", Label("local"), func() {
		ns.PutSecret("tls", NewAuthority().Issue(ns, ECDSAKey(), time.Hour).Data())
		ns.PutSecret("login", Login("app", "secret"))
		s := newRouted("replicas: 2, tls: {secretName: tls}, auth: {secretName: login, protocol: Text}",
			history.Stock{Keys: 1000})
		Expect(s.Binding().Fill(100)).To(Succeed())
		Expect(runSecureExample("Go, with TLS", s.Binding())).To(Equal("hello\n"))
		expectClosed(s.Binding())

		s.Change("{tls: null, auth: {protocol: SASL}}")
		Eventually(s.Get).Should(BeReady())
		Eventually(s.Binding().Try).Should(Succeed())
		Expect(runSecureExample("PHP, with SASL", s.Binding())).To(HaveSuffix("hello\n"))
		Expect(runSecureExample("Ruby, with SASL", s.Binding())).To(HaveSuffix("hello\n"))
		expectClosed(s.Binding())
		Expect(s.Binding().Check(100)).To(Succeed())
	})
})
