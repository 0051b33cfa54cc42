//go:build e2e

package e2e_test

import (
	"fmt"
	"net"
	"slices"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

const (
	withTLS  = "tls: {secretName: pages-tls}"
	withSASL = "auth: {secretName: pages-auth}"
	withText = "auth: {secretName: pages-auth, protocol: Text}"

	season = 90 * 24 * time.Hour
)

// putCertificate stores a new one as pages-tls.
func putCertificate(authority Authority) Certificate {
	GinkgoHelper()
	certificate := authority.Issue(ns, ECDSAKey(), season)
	ns.PutSecret("pages-tls", certificate.Data())
	return certificate
}

// reach returns a cache's binding once it works, which kube-proxy may delay.
func reach(cache Cache) Binding {
	GinkgoHelper()
	Eventually(cache.Get).Should(BeReady())
	Eventually(func() error { return cache.Binding().Try() }).Should(Succeed())
	return cache.Binding()
}

func onlyPod(cache Cache) corev1.Pod {
	GinkgoHelper()
	Eventually(cache.Pods).Should(HaveLen(1))
	return Must(cache.Pods())[0]
}

func agentMetrics(pod corev1.Pod) func() (string, error) {
	return func() (string, error) { return Scrape(net.JoinHostPort(pod.Status.PodIP, "9150")) }
}

// expectUndisturbed checks that a cache still has these pods, and that no container of theirs has restarted.
func expectUndisturbed(cache Cache, before ...corev1.Pod) {
	GinkgoHelper()
	pods := Must(cache.Pods())
	Expect(pods).To(HaveLen(len(before)))
	for i, pod := range pods {
		Expect(pod.UID).To(Equal(before[i].UID))
		Expect(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)).
			To(HaveEach(HaveField("RestartCount", BeZero())))
	}
}

var _ = Describe("The agent", Label("security", "agent"), func() {
	It("is not in a bare cache, nor in one that only limits access", func() {
		Expect(cluster.Create(ctx, ns.Object(Manifest("open", "{access: {from: []}}")))).
			To(MatchError(ContainSubstring("admits everyone")))

		plain := ns.NewCache("plain", "{"+Bare+"}")
		limited := ns.NewCache("limited", "{"+Bare+", access: {from: [{ipBlock: {cidr: 10.0.0.0/8}}]}}")
		for _, cache := range []Cache{plain, limited} {
			Eventually(cache.Get).Should(BeReady())
			Expect(onlyPod(cache).Spec).To(And(HaveField("InitContainers", BeEmpty()), HaveField("Containers", HaveLen(1))))
		}
		Expect(Fetch[networkingv1.NetworkPolicy](ns, "limited")()).To(HaveField("Spec.Ingress", ConsistOf(And(
			HaveField("From", ConsistOf(HaveField("IPBlock.CIDR", "10.0.0.0/8"))),
			HaveField("Ports", ConsistOf(HaveField("Port.IntVal", BeEquivalentTo(11211))))))))
	})

	It("keeps its way into memcached to itself", func() {
		ns.PutSecret("pages-auth", Login("web", "secret"))
		cache := ns.NewCache("pages", "{"+Bare+", "+withSASL+", monitoring: {enabled: true}}")
		reach(cache)
		pod := onlyPod(cache)

		Expect(agentMetrics(pod)()).To(HaveSample("memcached_up 1"))
		Expect(net.Dial("tcp", net.JoinHostPort(pod.Status.PodIP, "9152"))).Error().To(MatchError(syscall.ECONNREFUSED))
	})

	DescribeTable("reports on a shard whose clients have taken every connection", func(strategy string, limit int) {
		cache := ns.NewCache("pages",
			"{maxConnections: 20, monitoring: {enabled: true}, rollout: {strategy: "+strategy+"}}")
		server, metrics := reach(cache).Servers()[0], agentMetrics(onlyPod(cache))
		Eventually(metrics).Should(And(HaveSample("memcached_up 1"), HaveSample("memcached_connections_rejected_total 0")))
		for range 50 {
			dial(server)
		}
		Eventually(metrics).WithTimeout(10 * time.Second).Should(And(
			HaveSample("memcached_up 1"),
			HaveSample(fmt.Sprint("memcached_max_connections ", limit)),
			MatchRegexp(`\nmemcached_current_connections [23]\d\n`),
			MatchRegexp(`\nmemcached_connections_rejected_total [1-3]\d\n`)))
	},
		Entry("with Replace, the limit has memcached's own descriptors in it", "Replace", 65),
		Entry("with Handover, the figures are the relay's", "Handover", 20),
	)

	It("beside a bare server loses no key when it is killed, and no login succeeds meanwhile", Label("local"), func() {
		putCertificate(NewAuthority())
		ns.PutSecret("pages-auth", Login("web", "secret"))
		cache := ns.NewCache("pages", "{"+Bare+", "+withTLS+", "+withSASL+"}")
		binding, pod := reach(cache), onlyPod(cache)
		Expect(binding.Fill(100)).To(Succeed())
		open := Must(binding.Open(binding.Servers()[0]))
		DeferCleanup(open.Close)

		By("killing it three times, since the kubelet waits 20 s before the third restart")
		agent := ns.Container(pod.Name, "agent")
		for restarts := range int32(2) {
			Kill(pod, "agent")
			Eventually(agent).Should(And(HaveField("RestartCount", restarts+1), HaveField("Ready", true)))
		}
		Kill(pod, "agent")
		Eventually(agent).Should(HaveField("State.Running", BeNil()))

		// The Service drops a pod that is not ready, which would hide what memcached does.
		for _, password := range []string{"secret", "wrong", ""} {
			Expect(binding.With("password", password).At(pod.Status.PodIP).Try()).To(MatchError(ErrRefused))
		}
		Expect(open.Holds("key-0", "key-0")).To(Succeed())

		Eventually(binding.Check).WithArguments(100).Should(Succeed())
		Expect(ns.Container(pod.Name, "memcached")()).To(HaveField("RestartCount", BeZero()))
		Eventually(agentMetrics(pod)).Should(HaveSample("memcached_up 1"))
	})
})
