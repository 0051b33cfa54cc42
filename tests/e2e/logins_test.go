//go:build e2e

package e2e_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var _ = Describe("Logins", Label("security", "auth"), func() {
	It("never fail as a password changes, also at a router that starts meanwhile", func() {
		ns.PutSecret("pages-auth", Login("web", "first"))
		cache := ns.NewCache("pages", "{router: {}, auth: {secretName: pages-auth}}")
		old := reach(cache)
		lasting := Must(old.At(routersOf(cache)[0].Status.PodIP).Open(old.Servers()[0]))
		DeferCleanup(lasting.Close)
		atEachRouter := func(binding Binding) {
			GinkgoHelper()
			for _, router := range routersOf(cache) {
				if router.Status.PodIP != "" && router.DeletionTimestamp == nil {
					Expect(binding.At(router.Status.PodIP).Try()).To(Succeed())
				}
			}
		}

		ns.PutSecret("pages-auth", Login("web", "second"))
		Eventually(func() string {
			binding := cache.Binding()
			atEachRouter(binding)
			atEachRouter(old)
			return binding.Data["password"]
		}).WithPolling(10 * time.Millisecond).Should(Equal("second"))
		metrics := agentMetrics(routersOf(cache)[0])
		Eventually(metrics).Should(HaveSample("memcached_router_replaced_login_connections 1"))
		Expect(metrics()).To(HaveSample("memcached_router_failed_logins_total 0"))

		cache.Change("{router: {replicas: 3}}")
		Eventually(cache.Get).Should(BeReady())
		atEachRouter(old)

		By("ending the overlap")
		cache.Change("{auth: {overlapSeconds: 0}}")
		Eventually(old.Try, 2*unhindered).Should(MatchError(ErrRefused))
		atEachRouter(cache.Binding())
		Expect(lasting.Echo("key", "value")).To(Succeed())
	})

	It("admit the manual's Python client, which stores no password where none is asked for", Label("local"), func() {
		const python = "Python, with a login"
		ns.PutSecret("pages-auth", Login("web", `a:b"c'd$(e)\é`))
		binding := reach(ns.NewCache("pages", "{auth: {secretName: pages-auth}}"))
		Expect(runSecureExample(python, binding)).To(Equal("hello\n"))
		Expect(runSecureExample(python, binding.With("password", "wrong"))).Error().
			To(MatchError(ContainSubstring("refuses the login")))

		open := reach(ns.NewCache("open", "{}"))
		Expect(exampleUnder(python).with(`get("greeting").decode()`, `get("login")`).
			command("SERVICE_BINDING_ROOT=" + open.Mount("pages")).Output()).To(BeEquivalentTo("None\n"))
	})

	It("come and go with no restart, and work in both protocols on one port", func() {
		ns.PutSecret("pages-auth", Login("web", "first"))
		ns.PutSecret("batch", Login("batch", "second"))
		cache := ns.NewCache("pages", "{auth: {secretName: pages-auth}}")
		binding, pod := reach(cache), onlyPod(cache)
		batch := binding.With("username", "batch").With("password", "second")
		Expect(batch.Try()).To(MatchError(ErrRefused))
		Expect(agentMetrics(pod)()).To(HaveSample("memcached_router_failed_logins_total 1"))

		cache.Change("{auth: {additionalSecretNames: [batch]}}")
		Eventually(batch.Try).Should(Succeed())
		for _, protocol := range []cachev1.AuthProtocol{cachev1.AuthSASL, cachev1.AuthText} {
			Expect(batch.With("auth-protocol", string(protocol)).Try()).To(Succeed())
			expectClosed(binding.With("auth-protocol", string(protocol)))
		}
		Expect(cache.Binding()).To(Equal(binding))

		cache.Change("{auth: {additionalSecretNames: null}}")
		Eventually(batch.Try).Should(MatchError(ErrRefused))
		expectUndisturbed(cache, pod)
	})
})
