//go:build e2e

package e2e_test

import (
	"net"
	"strings"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var _ = Describe("A cache", Label("core", "serving"), func() {
	It("with no spec is one shard with the defaults, in a restricted namespace, with no warning", func() {
		Expect(kubectl("apiVersion: cache.example.com/v1\nkind: Memcached\nmetadata: {name: pages}", "apply", "-f", "-")).
			To(Equal("memcached.cache.example.com/pages created\n"))
		cache := ns.Cache("pages")
		kubectl("", "wait", "mc/pages", "--for=condition=Ready", "--timeout=2m")

		Expect(cache.Servers()).To(HaveExactElements(addressOf("pages")))
		expectServing(cache)
		server := dial(cache.Servers()[0])
		Expect(server.Stat("limit_maxbytes")).To(BeEquivalentTo(64 << 20))
		Expect(server.Stat("threads")).To(BeEquivalentTo(4))
		Expect(cache.Pods()).To(And(HaveLen(1), runImage(image)))
		Expect(server.Ask("cache_memlimit 1024")).To(ContainSubstring("spec.memory"))
		Expect(server.Stat("limit_maxbytes")).To(BeEquivalentTo(64 << 20))
		Expect(kubectl("", "label", "namespace", ns.Name, "--overwrite", "--dry-run=server",
			"pod-security.kubernetes.io/enforce-version=v1.30")).NotTo(ContainSubstring("Warning"))
		Expect(operatorLog()).NotTo(ContainSubstring("PodSecurity"))
	})

	It("whose clients hash gives a second client every key that the first wrote, and spreads them", func() {
		cache := ns.ReadyCache("pages", "{replicas: 3, "+Listed+"}")
		keys := fill(cache.Servers(), 1000)

		binding := Must(Fetch[corev1.Secret](ns, "pages-binding")())
		Expect(hits(strings.Split(string(binding.Data["servers"]), ","), keys)).To(HaveLen(1000))
		for _, server := range cache.Servers() {
			Expect(dial(server).Stat("curr_items")).To(BeNumerically("~", 333, 100))
		}

		By("naming each shard under the headless Service")
		headless := "pages-headless." + ns.Name + ".svc.cluster.local."
		Eventually(func() ([]*net.SRV, error) {
			_, records, err := net.LookupSRV("memcache", "tcp", headless)
			return records, err
		}).Should(ConsistOf(HaveField("Target", "pages-0."+headless), HaveField("Target", "pages-1."+headless),
			HaveField("Target", "pages-2."+headless)))
	})

	It("that is bare answers at the same IP after its pod is deleted", func() {
		cache := ns.ReadyCache("pages", "{"+Bare+"}")
		resolvedOnce, old := connect(cache.Servers()...), Must(cache.Pods())[0]
		Expect(resolvedOnce.Set(&memcache.Item{Key: "before"})).To(Succeed())

		cluster.Remove(&old)
		Eventually(cache.PodUIDs).Should(ConsistOf(Not(Equal(old.UID))))
		Eventually(func() error { return resolvedOnce.Touch("before", 0) }).Should(MatchError(memcache.ErrCacheMiss))
		Expect(resolvedOnce.Set(&memcache.Item{Key: "after"})).To(Succeed())
	})

	It("works beside one whose name looks like its shard's", func() {
		first, second := ns.NewCache("pages", "{}"), ns.ReadyCache("pages-1", "{}")
		first.Change("{replicas: 2}")
		Eventually(first.Get).Should(BeReady())
		keys := fill(first.Servers(), 50)
		Expect(hits(second.Servers(), keys)).To(BeEmpty())
		Expect(hits(first.Servers(), keys)).To(HaveLen(50))
		expectServing(second)
	})

	It("works with names of 53 and 54 characters", func() {
		first := ns.NewCache(strings.Repeat("a", 53), "{}")
		expectServing(ns.ReadyCache(strings.Repeat("a", 54), "{}"))
		Eventually(first.Get).Should(BeReady())
		expectServing(first)
	})

	It("runs an image from a registry with a port, and one given by digest", Label("local"), func() {
		const repository = "localhost:5000/library/memcached"
		byTag := ns.ReadyCache("tag", "{image: 'localhost:5000/library/"+image+"'}")
		expectServing(byTag)

		_, digest, found := strings.Cut(Must(ns.Container(onlyPod(byTag).Name, "memcached")()).ImageID, "@")
		Expect(found).To(BeTrue())
		expectServing(ns.ReadyCache("digest", "{image: '"+repository+"@"+digest+"'}"))
	})

	It("is made by each sample", func() {
		kubectl("", "apply", "-k", Root+"/config/samples")
		for _, name := range []string{"pages", "memcached-sample", "preview"} {
			Eventually(ns.Cache(name).Get).Should(BeReady())
			expectServing(ns.Cache(name))
		}
	})

	It("serves each client in the manual", Label("local"), func() {
		cache := ns.ReadyCache("pages", "{replicas: 2}")
		connect(cache.Servers()...)
		for _, client := range []string{"gomemcache", "pymemcache", "python-memcached", "pylibmc", "PHP", "Dalli"} {
			Expect(runPlainExample(client, cache.Binding())).To(Equal("hello\n"))
		}
	})

	It("whose clients hash serves PHP's memcache extension, which stores each key twice", Label("local"), func() {
		cache := ns.ReadyCache("pages", "{replicas: 2, "+Listed+"}")
		connect(cache.Servers()...)
		Expect(runPlainExample("Several copies of each key", cache.Binding())).To(Equal("1\n"))
		for _, server := range cache.Servers() {
			Expect(dial(server).Holds("visits", "1")).To(Succeed())
		}
	})
})
