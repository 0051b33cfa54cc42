//go:build e2e

package e2e_test

import (
	"crypto"
	"crypto/tls"
	"fmt"
	"net"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// servedSerials returns a function that tells which certificates the shards show to new clients. It asks in both
// versions of TLS, in which Go prefers different types of key.
func servedSerials(binding Binding) func() ([]string, error) {
	return func() (serials []string, err error) {
		for _, server := range binding.Servers() {
			config := binding.TLSConfig(server)
			for _, config.MaxVersion = range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
				conn, err := tls.DialWithDialer(&net.Dialer{Timeout: 5 * time.Second}, "tcp", server, config)
				if err != nil {
					return nil, err
				}
				serials = append(serials, conn.ConnectionState().PeerCertificates[0].SerialNumber.String())
				_ = conn.Close()
			}
		}
		return serials, nil
	}
}

var _ = DescribeTableSubtree("A cache with TLS", Label("security", "tls"), func(kind string) {
	var (
		authority Authority
		first     Certificate
	)
	BeforeEach(func() {
		authority = NewAuthority()
		first = putCertificate(authority)
	})

	It("serves Go and pymemcache, and neither plaintext nor TLS 1.1", Label("local"), func() {
		cache := ns.NewCache("pages", "{replicas: 2, "+withTLS+", "+kind+"}")
		binding := reach(cache)
		Expect(cache.Servers()).To(And(Equal(binding.Servers()), HaveEach(HaveSuffix(":11212"))))
		for _, heading := range []string{"Go, with TLS", "Python, with TLS"} {
			Expect(runSecureExample(heading, binding)).To(Equal("hello\n"))
			Expect(runSecureExample(heading, binding.With("ca.crt", NewAuthority().PEM()))).Error().
				To(MatchError(ContainSubstring("certificate")))
		}

		Expect(binding.With("tls", "").Try()).NotTo(Succeed())
		Expect(net.Dial("tcp", net.JoinHostPort(Must(cache.Pods())[0].Status.PodIP, "11211"))).Error().
			To(MatchError(syscall.ECONNREFUSED))

		server := binding.Servers()[0]
		config := binding.TLSConfig(server)
		config.MinVersion, config.MaxVersion = tls.VersionTLS10, tls.VersionTLS11
		Expect(tls.Dial("tcp", server, config)).Error().To(MatchError(ContainSubstring("protocol version")))
		Expect(servedSerials(binding)()).To(HaveEach(first.Serial()))
	})

	It("admits only clients that its authority has certified, and follows a new authority", func() {
		cache := ns.ReadyCache("pages", "{tls: {secretName: pages-tls, requireClientCert: true}, "+kind+"}")
		old, pod := cache.Binding().Presenting(authority.Issue(ns, RSAKey(), season)), onlyPod(cache)
		Eventually(old.Fill).WithArguments(100).Should(Succeed())

		next := NewAuthority()
		newcomer := next.Issue(ns, ECDSAKey(), season)
		Expect(cache.Binding().Try()).NotTo(Succeed(), "no certificate")
		Expect(old.Presenting(newcomer).Try()).NotTo(Succeed(), "another authority's")
		Expect(old.Presenting(authority.Issue(ns, ECDSAKey(), -time.Hour)).Try()).NotTo(Succeed(), "an expired one")

		By("adding the next authority")
		both := first.Data()
		both["ca.crt"] += next.PEM()
		ns.PutSecret("pages-tls", both)
		Eventually(old.Presenting(newcomer).Check).WithArguments(100).Should(Succeed())
		expectUndisturbed(cache, pod)

		By("removing the first")
		putCertificate(next)
		Eventually(func(g Gomega) {
			g.Expect(old.With("ca.crt", next.PEM()).Try()).NotTo(Succeed())
			g.Expect(cache.Binding().Presenting(newcomer).Try()).To(Succeed())
		}).Should(Succeed())
		if kind == Bare { // memcached forgets an authority only as it ends
			Eventually(cache.PodUIDs).ShouldNot(ContainElement(pod.UID))
		} else {
			expectUndisturbed(cache, pod)
		}
	})

	It("keeps a good certificate when a broken one replaces it, and says so", func() {
		cache := ns.NewCache("pages", "{"+withTLS+", "+kind+"}")
		binding, pod := reach(cache), onlyPod(cache)
		Expect(binding.Fill(100)).To(Succeed())

		broken := NewAuthority().Issue(ns, ECDSAKey(), time.Hour).Data()
		broken["tls.key"] = first.Data()["tls.key"]
		ns.PutSecret("pages-tls", broken)
		Eventually(cache.Get).Should(BeStalled("SecretInvalid", "pages-tls.*not a certificate and its key"))
		Eventually(agentMetrics(pod)).Should(And(
			HaveSample(`memcached_agent_last_reload_successful{secret="tls"} 0`),
			HaveSample(`memcached_agent_reload_failures_total{secret="tls"} 1`),
			HaveSample(fmt.Sprintf("memcached_agent_certificate_expiry_timestamp_seconds %g",
				float64(first.Leaf.NotAfter.Unix())))))
		Expect(servedSerials(cache.Binding())()).To(HaveEach(first.Serial()))

		corrected := putCertificate(authority)
		Eventually(servedSerials(binding)).Should(HaveEach(corrected.Serial()))
		Eventually(agentMetrics(pod)).Should(HaveSample(`memcached_agent_last_reload_successful{secret="tls"} 1`))
		Eventually(cache.Get).Should(BeReady())
		Expect(binding.Check(100)).To(Succeed())
		expectUndisturbed(cache, pod)
	})

	It("shows every client a renewal that changes the type of key, with no restart", func() {
		cache := ns.NewCache("pages", "{"+withTLS+", "+kind+"}")
		binding, pod := reach(cache), onlyPod(cache)
		for _, key := range []crypto.Signer{RSAKey(), ECDSAKey()} {
			renewed := authority.Issue(ns, key, season)
			ns.PutSecret("pages-tls", renewed.Data())
			Eventually(servedSerials(binding)).Should(HaveEach(renewed.Serial()))
		}
		expectUndisturbed(cache, pod)
	})

	It("keeps its plaintext clients when it is turned on with allowPlaintext", func() {
		cache := ns.NewCache("pages", "{replicas: 2, "+kind+"}")
		plain := reach(cache)
		before := Must(cache.PodUIDs())

		bothBindingsWork := func() {
			GinkgoHelper()
			for _, binding := range []Binding{plain, cache.Binding()} {
				Eventually(binding.Try).WithTimeout(20 * time.Second).Should(Succeed())
			}
		}

		By("holding the rollout after one shard, where a binding that is ahead of the pods cannot come right")
		cache.Change("{tls: {secretName: pages-tls, allowPlaintext: true}, rollout: {pauseSeconds: 3600}}")
		Eventually(func(g Gomega) {
			bothBindingsWork()
			g.Expect(cache.PodUIDs()).To(HaveExactElements(Not(Equal(before[0])), Equal(before[1])))
		}).Should(Succeed())
		bothBindingsWork()

		By("letting it finish")
		cache.Change("{rollout: {pauseSeconds: null}}")
		Eventually(func() []string {
			bothBindingsWork()
			return cache.Servers()
		}).Should(HaveEach(HaveSuffix(":11212")))
		Eventually(cache.PodUIDs).Should(And(HaveLen(2), HaveEach(Not(BeElementOf(before)))))

		Expect(plain.Fill(100)).To(Succeed())
		Expect(reach(cache).Data).To(HaveKeyWithValue("tls", "true"))
		Expect(cache.Binding().Check(100)).To(Succeed())
	})
}, eachKind)
