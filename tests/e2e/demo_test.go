//go:build e2e

package e2e_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// promptly is well inside the resync period, so only a watch can meet it.
const promptly = 20 * time.Second

func expectEmpty(namespaces ...Namespace) {
	GinkgoHelper()
	for _, n := range namespaces {
		Eventually(func() string {
			return kubectl("", "get", "-n", n.Name, "-o", "name", "demos,mc,deploy,pods,svc,pdb,secrets,controllerrevisions")
		}).WithPolling(time.Second).Should(BeEmpty())
	}
}

func awaitDeleted(n Namespace) {
	GinkgoHelper()
	Eventually(Gone(Fetch[corev1.Namespace](Namespace{Cluster: cluster}, n.Name))).Should(BeTrue())
}

var _ = Describe("A Demo aimed at another namespace", Label("demo"), func() {
	var target Namespace
	var cache Cache
	BeforeEach(func() {
		target = cluster.NewNamespace()
		target.AllowDemosFrom(ns.Name)
		cache = target.Cache("preview")
	})

	It("gets a serving cache there, repaired through watches, and its status follows", func() {
		demo := ns.NewDemoIn(cache, "pr", "")
		Eventually(demo.Get).Should(BeReady())
		Expect(demo.Get()).To(HaveField("Status.Servers", []string{"preview." + target.Name + ".svc:11211"}))
		expectServing(cache)
		Expect(kubectl("", "get", "demos")).To(MatchRegexp(`EXPIRES.*\npr +READY +%s +Serving +20\d\d-`, target.Name))

		By("deleting the Deployment")
		deployment := Must(cache.Deployment(0)())
		cluster.Remove(deployment)
		Eventually(demo.Get, promptly, 20*time.Millisecond).Should(HaveState("PENDING"))
		Eventually(cache.Deployment(0), promptly).ShouldNot(HaveField("UID", deployment.UID))
		Eventually(demo.Get).Should(BeReady())

		By("deleting the Memcached")
		old := Must(cache.Get())
		cluster.Remove(old)
		Eventually(demo.Get, promptly, 20*time.Millisecond).Should(HaveState("PENDING"))
		Eventually(cache.Get, promptly).ShouldNot(HaveField("UID", old.UID))
		Eventually(demo.Get).Should(BeReady())
		Eventually(cache.Pods).Should(HaveLen(1))
		expectServing(cache)
	})

	It("has a cache only while that namespace consents", func() {
		target.AllowDemosFrom("someone-else")
		demo := ns.NewDemoIn(cache, "pr", "")
		refused := BeStalled("NamespaceNotAllowed", "cache.example.com/allow-demos-from")
		Eventually(demo.Get).Should(refused)
		Expect(audit.Writes(target.Name, time.Time{})).To(BeEmpty())

		target.AllowDemosFrom("someone-else," + ns.Name)
		Eventually(cache.Get, promptly).ShouldNot(BeNil())
		Eventually(demo.Get).Should(BeReady())

		kubectl("", "annotate", "namespace", target.Name, "cache.example.com/allow-demos-from-")
		Eventually(demo.Get, promptly).Should(And(refused, HaveField("Status.Servers", BeEmpty())))
		expectEmpty(target)
	})

	DescribeTable("leaves a cache that is not its own alone, when deleted and when it expires", func(makeCache func()) {
		makeCache()
		Eventually(cache.Get).Should(BeReady())
		original, keys := Must(cache.Get()), fill(cache.Servers(), 10)

		deleted, expiring := ns.NewDemoIn(cache, "deleted", "replicas: 2"), ns.NewDemoIn(cache, "expiring", "")
		Eventually(deleted.Get).Should(BeStalled("NameConflict", "preview"))
		Eventually(expiring.Get).Should(BeStalled("NameConflict", "preview"))
		kubectl("", "delete", "demo/deleted")
		expiring.Change("{lifetime: 1s}")
		Eventually(Gone(expiring.Get)).Should(BeTrue())

		Consistently(cache.Get).Should(HaveField("ResourceVersion", original.ResourceVersion))
		Expect(hits(cache.Servers(), keys)).To(HaveLen(10))
	},
		Entry("another Demo's", func() { ns.NewDemoIn(cache, "first", "") }),
		Entry("a plain Memcached", func() { target.NewCache(cache.Name, "{}") }),
	)

	It("expires on time, later when extended, and leaves nothing", func() {
		demo := ns.NewDemoIn(cache, "pr", "lifetime: 30s")
		created := Must(demo.Get()).CreationTimestamp.Time
		expiresAfter := func(d time.Duration) OmegaMatcher {
			return HaveField("Status.ExpiresAt", HaveValue(HaveField("Time", BeTemporally("==", created.Add(d)))))
		}
		Eventually(demo.Get).Should(expiresAfter(30 * time.Second))
		demo.Change("{lifetime: 35s}")
		Eventually(demo.Get).Should(expiresAfter(35 * time.Second))

		Eventually(Gone(demo.Get)).Should(BeTrue())
		Expect(time.Since(created)).To(And(BeNumerically(">=", 35*time.Second), BeNumerically("<", 35*time.Second+promptly)))
		expectEmpty(ns, target)
	})

	It("expires when the operator was down at that moment", Serial, func() {
		demo := ns.NewDemoIn(cache, "pr", "")
		Eventually(demo.Get).Should(BeReady())
		stopOperator()
		demo.Change("{lifetime: 1s}")
		Consistently(cache.Get).Should(BeReady())
		startOperator()
		Eventually(Gone(demo.Get), promptly).Should(BeTrue())
		expectEmpty(ns, target)
	})

	It("takes its cache along when its own namespace is deleted first", func() {
		Eventually(ns.NewDemoIn(cache, "pr", "").Get).Should(BeReady())
		cluster.Remove(ns.Itself())
		awaitDeleted(ns)
		expectEmpty(target)
		cluster.Remove(target.Itself())
		awaitDeleted(target)
	})

	It("says so when the target is deleted first, and holds up neither namespace", func() {
		demo := ns.NewDemoIn(cache, "pr", "")
		Eventually(demo.Get).Should(BeReady())
		cluster.Remove(target.Itself())
		awaitDeleted(target)
		Eventually(demo.Get).Should(BeStalled("NamespaceNotAllowed", "does not exist"))
		cluster.Remove(ns.Itself())
		awaitDeleted(ns)
	})
})
