//go:build e2e

package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var _ = Describe("Scaling", Label("core", "scale"), func() {
	It("from 3 to 5 and back, where clients hash, leaves the first three shards their pods and keys", func() {
		cache := ns.ReadyCache("pages", "{replicas: 3, "+Listed+"}")
		servers, pods := cache.Servers(), Must(cache.PodUIDs())
		keys := fill(servers, 300)

		kubectl("", "scale", "mc/pages", "--replicas=5")
		Eventually(cache.Get).Should(BeReady())
		Expect(cache.Servers()).To(HaveLen(5))
		Expect(cache.Servers()[:3]).To(Equal(servers))
		connect(cache.Servers()...)

		kubectl("", "scale", "mc/pages", "--replicas=3")
		Eventually(cache.Get).Should(BeReady())
		Eventually(cache.PodUIDs).Should(Equal(pods))
		Expect(cache.Servers()).To(Equal(servers))
		Expect(hits(servers, keys)).To(HaveLen(300))
	})

	DescribeTable("holds when a manifest without replicas is applied again", func(mode string) {
		apply := func(spec string) { kubectl("---\n"+Manifest("pages", spec), "apply", mode, "-f", "-") }
		cache := ns.Cache("pages")
		apply("{memory: 16Mi}")
		kubectl("", "scale", "mc/pages", "--replicas=2")
		apply("{memory: 16Mi}")
		apply("{memory: 16Mi, rollout: {pauseSeconds: 1}}")
		Eventually(cache.Get).Should(And(BeReady(), HaveField("Status.ReadyReplicas", int32(2))))
	},
		Entry("on the client", "--server-side=false"),
		Entry("on the server", "--server-side=true"),
	)
})
