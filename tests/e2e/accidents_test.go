//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"net"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

var _ = DescribeTable("A crash of memcached is told", Label("bad-days", "local"), func(kind string) {
	cache := ns.ReadyCache("pages", "{"+kind+"}")
	Kill(onlyPod(cache), "memcached")
	Eventually(cache.Get).Should(And(BeReady(), haveMoved(0, cachev1.MoveEmpty, "Crashed")))
	Eventually(cache.Events).Should(ContainElement(MatchRegexp("^Warning StartedEmpty: .*Crashed.*code 137")))
}, eachKind)

var _ = It("A shard that cannot save its state restarts", Label("bad-days", "state", "local", "slow"), func() {
	const obstacle = "ownership.json.partial"
	s := newStocked("replicas: 1", history.Stock{Keys: 2000})
	run, dir := s.load(light), sharedDir(s.pod)
	Expect(dir.Mkdir(obstacle, 0o700)).To(Succeed())
	s.Change("{replicas: 2}")
	Eventually(restartsOf(s.pod, "agent")).ShouldNot(BeZero())
	Expect(s.Get()).NotTo(BeReady())
	Expect(dir.Remove(obstacle)).To(Succeed())
	s.restsAt(2)
	wasNeverStaleThroughACrash(run)
})

var _ = Describe("A cache keeps its keys", Label("bad-days", "local"), func() {
	It("when its handover Secret is deleted, and then a pod", func() {
		s := newStocked("replicas: 2", history.Stock{Keys: 2000})
		s.patience = time.Minute
		kubectl("", "delete", "secret", "pages-handover")
		kubectl("", "delete", "pod", s.pod.Name, "--wait=false")
		Eventually(s.PodUIDs, s.patience).ShouldNot(ContainElement(s.pod.UID))
		s.scaleTo(3)
		Expect(s.survived()).To(BeEquivalentTo(1))
	})

	It("when it has heard neither DNS nor the operator for a while, and serves none meanwhile", Label("slow"), func() {
		s := newStocked("replicas: 1", history.Stock{Keys: 2000})
		server, rules := dial(s.Servers()[0]), "iptables %[1]s INPUT -p udp --sport 53 -j DROP; "+
			"iptables %[1]s INPUT -p tcp --dport 9152 -j DROP"
		Expect(server.Set("value", "v")).To(Succeed())
		inNetworkOf(s.pod, "sh", "-c", fmt.Sprintf(rules, "-I"))
		Eventually(server.Holds, time.Minute).WithArguments("value", "v").ShouldNot(Succeed())
		inNetworkOf(s.pod, "sh", "-c", fmt.Sprintf(rules, "-D"))
		Eventually(server.Holds, 10*time.Second).WithArguments("value", "v").Should(Succeed())
		s.settles()
		Expect(s.survived()).To(BeEquivalentTo(1))
	})

	It("when a kubelet stops its pod without deleting it", func() {
		s := newStocked("replicas: 1", history.Stock{Keys: 2000})
		Expect(Process(s.pod, "agent").Signal(syscall.SIGTERM)).To(Succeed())
		// As the node controller does, once the node says that it is shutting down.
		kubectl("", "patch", "pod", s.pod.Name, "--subresource=status",
			"--patch", `{"status": {"conditions": [{"type": "Ready", "status": "False"}]}}`)
		s.isReplaced()
		Expect(s.survived()).To(BeEquivalentTo(1))
		Expect(s.Events()).To(ContainElement(HavePrefix("Normal PodStopping")))
	})

	It("when a search domain answers every name, and a deleted pod's successor is late", Label("dns", "slow"), func() {
		Expect(net.DefaultResolver.LookupHost(ctx, "anything.wildcard.test.")).NotTo(BeEmpty())
		s := newStocked("podTemplate: {patch: {dnsConfig: {searches: [wildcard.test]}}}", history.Stock{Keys: 2000})
		Expect(s.pod.Spec.DNSConfig.Searches).To(ContainElement("wildcard.test"))
		run := s.load(light)
		allowOnePod()
		kubectl("", "delete", "pod", s.pod.Name, "--wait=false")
		Consistently(s.survived, 15*time.Second, time.Second).Should(BeEquivalentTo(1))
		kubectl("", "delete", "quota", "one")
		s.isReplaced()
		wasNeverStale(run)
		Expect(s.survived()).To(BeEquivalentTo(1))
	})
})
