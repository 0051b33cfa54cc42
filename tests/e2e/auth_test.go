//go:build e2e

package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// expectClosed checks that a cache turns away each login but the binding's.
func expectClosed(binding Binding) {
	GinkgoHelper()
	password := binding.Data["password"]
	for _, wrong := range []string{"", "wrong", password + "x", password[:len(password)-1]} {
		Expect(binding.With("password", wrong).Try()).To(MatchError(ErrRefused), "password %q", wrong)
	}
	Expect(binding.With("username", "other").Try()).To(MatchError(ErrRefused))
}

var _ = Describe("A bare cache with a login", Label("security", "auth"), func() {
	It("admits PHP and Dalli by SASL, on a read-only root, with the password as typed", Label("local"), func() {
		ns.PutSecret("pages-auth", Login("web", ` a:b "c" 'd' $(e) \é `))
		cache := ns.NewCache("pages", "{replicas: 2, "+Bare+", "+withSASL+"}")
		binding := reach(cache)
		Expect(cache.Pods()).To(HaveEach(HaveField("Spec.Containers",
			HaveEach(HaveField("SecurityContext.ReadOnlyRootFilesystem", HaveValue(BeTrue()))))))

		for plain, secure := range map[string]string{"PHP": "PHP, with SASL", "Dalli": "Ruby, with SASL"} {
			Expect(runSecureExample(secure, binding)).To(HaveSuffix("hello\n")) // Dalli logs its login
			Expect(runSecureExample(secure, binding.With("password", "wrong"))).Error().
				To(MatchError(MatchRegexp("(?i)authenticat|No server available")))
			output, _ := runPlainExample(plain, binding)
			Expect(output).NotTo(ContainSubstring("hello"))
		}
		expectClosed(binding)
		Expect(binding.With("auth-protocol", "").With("password", "").Try()).NotTo(Succeed(), "the text protocol")
	})

	It("admits Dalli by SASL over TLS", Label("local"), func() {
		putCertificate(NewAuthority())
		ns.PutSecret("pages-auth", Login("web@shop", "secret"))
		binding := reach(ns.NewCache("pages", "{"+Bare+", "+withTLS+", "+withSASL+"}"))
		Expect(runSecureExample("Ruby, with SASL", binding)).To(HaveSuffix("hello\n"))
	})

	It("admits Go by Text over TLS, and takes a new password with no restart", Label("local"), func() {
		putCertificate(NewAuthority())
		ns.PutSecret("pages-auth", Login("web", `a:b"c'd$(e)\é`))
		cache := ns.NewCache("pages", "{"+Bare+", "+withTLS+", "+withText+", monitoring: {enabled: true}}")
		old, pod := reach(cache), onlyPod(cache)
		Expect(runSecureExample("Go, with TLS", old)).To(Equal("hello\n"))
		expectClosed(old)
		Expect(old.With("auth-protocol", "SASL").With("password", "").Try()).NotTo(Succeed(), "the binary protocol")
		Expect(old.Fill(100)).To(Succeed())

		ns.PutSecret("pages-auth", Login("web", "second"))
		Eventually(old.Try).Should(MatchError(ErrRefused))
		Expect(cache.Binding().Check(100)).To(Succeed())
		Expect(runSecureExample("Go, with TLS", old)).Error().To(MatchError(ContainSubstring("refuses the login")))
		Expect(agentMetrics(pod)()).To(HaveSample("memcached_up 1"))
		expectUndisturbed(cache, pod)
	})

	DescribeTable("keeps the last good password, and names the fault of the next", func(auth, password, cause string) {
		ns.PutSecret("pages-auth", Login("web", "first"))
		cache := ns.NewCache("pages", "{"+Bare+", "+auth+"}")
		binding, pod := reach(cache), onlyPod(cache)

		ns.PutSecret("pages-auth", Login("web", password))
		Eventually(cache.Get).Should(BeStalled("SecretInvalid", cause))
		Eventually(agentMetrics(pod)).Should(HaveSample(`memcached_agent_last_reload_successful{secret="auth"} 0`))
		Expect(cache.Binding()).To(Equal(binding))
		Expect(binding.Try()).To(Succeed())
		expectClosed(binding)
		expectUndisturbed(cache, pod)
	},
		Entry("a trailing newline", withSASL, "second\n", "password ends with a line break"),
		Entry("a space, with Text", withText, "the second", "password holds a space"),
	)
})

var _ = Describe("A cache with a login", Label("security", "auth"), func() {
	It("keeps the last good password", func() {
		ns.PutSecret("pages-auth", Login("web", "first"))
		cache := ns.NewCache("pages", "{"+withSASL+"}")
		binding, pod := reach(cache), onlyPod(cache)

		ns.PutSecret("pages-auth", Login("web", "second\n"))
		Eventually(cache.Get).Should(BeStalled("SecretInvalid", "password ends with a line break"))
		Eventually(agentMetrics(pod)).Should(HaveSample(`memcached_agent_last_reload_successful{secret="auth"} 0`))
		Expect(cache.Binding()).To(Equal(binding))
		Expect(binding.Try()).To(Succeed())
		expectClosed(binding)
	})

	It("starts no pod while a Secret or a key is missing, and recovers unaided", func() {
		cache := ns.NewCache("pages", "{"+withTLS+", "+withSASL+"}")
		Eventually(cache.Get).Should(BeStalled("SecretMissing", "pages-(tls|auth)"))
		putCertificate(NewAuthority())
		Eventually(cache.Get).Should(BeStalled("SecretMissing", "pages-auth"))
		ns.PutSecret("pages-auth", SecretData{"username": "web"})
		Eventually(cache.Get).Should(BeStalled("SecretInvalid", "pages-auth.*password"))
		Expect(cache.Pods()).To(BeEmpty())

		ns.PutSecret("pages-auth", Login("web", "secret"))
		expectClosed(reach(cache))
	})
})
