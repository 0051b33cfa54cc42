//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// freeze sends a program SIGSTOP, until it is killed or the spec ends.
func freeze(pod corev1.Pod, program string) *os.Process {
	GinkgoHelper()
	process := Process(pod, program)
	Expect(process.Signal(syscall.SIGSTOP)).To(Succeed())
	DeferCleanup(func() { _ = process.Signal(syscall.SIGCONT) })
	return process
}

func restartsOf(pod corev1.Pod, container string) func() (int32, error) {
	return func() (int32, error) {
		status, err := ns.Container(pod.Name, container)()
		return status.RestartCount, err
	}
}

var _ = Describe("A process that hangs", Label("bad-days", "local"), func() {
	It("is Down in 15 s if it is memcached, serves again in 60, and the loss is told", func() {
		s := newStocked("replicas: 2", history.Stock{Keys: 2000})
		freeze(s.pod, "memcached")
		began := time.Now()
		Eventually(s.Get, 15*time.Second).Should(haveShards(cachev1.ShardDown, cachev1.ShardServing))
		Eventually(s.Get, time.Minute-time.Since(began)).Should(And(BeReady(), haveMoved(0, cachev1.MoveEmpty, "Crashed")))
		Expect(s.survived()).To(BeNumerically("~", 0.5, 0.05))
		Eventually(s.Events).Should(ContainElement(HavePrefix("Warning StartedEmpty: Shard pages-0 starts empty (Crashed)")))
	})

	It("is restarted with the shard's contents if it is the agent", func() {
		s := newStocked("replicas: 1", history.Stock{Keys: 2000})
		freeze(s.pod, "agent")
		began := time.Now()
		Eventually(s.Get, 20*time.Second).Should(haveShards(cachev1.ShardDown))
		Eventually(s.Get, time.Minute-time.Since(began)).Should(BeReady())
		Eventually(s.Binding().Try).Should(Succeed())
		Expect(s.survived()).To(BeEquivalentTo(1))
		Expect(restartsOf(s.pod, "memcached")()).To(BeZero())
	})

	It("leaves the Service in 20 s if it is a router, and is restarted", func() {
		s := newStocked("router: {}", history.Stock{Keys: 10})
		router := routersOf(s.Cache)[0]
		freeze(router, "agent")
		Eventually(func() string {
			return kubectl("", "get", "endpointslices", "--selector=kubernetes.io/service-name=pages",
				"--output=jsonpath={.items[*].endpoints[?(@.conditions.ready==true)].targetRef.name}")
		}, 20*time.Second).ShouldNot(ContainSubstring(router.Name))
		Eventually(restartsOf(router, router.Spec.Containers[0].Name), 40*time.Second).Should(BeEquivalentTo(1))
	})

	It("lets no write land that its client has given up, if it is a router", Label("stalls", "slow"), func() {
		routers := routersOf(newRouted("replicas: 2", history.Stock{Keys: 10}).Cache)
		address := func(router corev1.Pod) string { return router.Status.PodIP + ":11211" }
		open, other := dial(address(routers[0])), dial(address(routers[1]))
		Expect(open.Ask("mn")).To(Equal("MN\r\n"))
		router := freeze(routers[0], "agent")
		for key, server := range map[string]*Session{"open": open, "unaccepted": dial(address(routers[0]))} {
			server.Timeout = 500 * time.Millisecond
			Expect(server.Set(key, "late")).To(MatchError(os.ErrDeadlineExceeded))
			Expect(server.Close()).To(Succeed())
			Expect(other.Set(key, "new")).To(Succeed())
			Expect(other.Ask("delete " + key)).To(Equal("DELETED\r\n"))
		}
		Expect(router.Signal(syscall.SIGCONT)).To(Succeed())
		woken := dial(address(routers[0]))
		Consistently(woken.Ask, 5*time.Second).WithArguments("get open unaccepted").Should(Equal("END\r\n"))
	})

	It("does not keep its deleted pod waiting for a successor, if it is memcached", func() {
		s := newStocked("replicas: 1", history.Stock{Keys: 10})
		freeze(s.pod, "memcached")
		kubectl("", "delete", "pod", s.pod.Name, "--wait=false")
		s.patience = 90 * time.Second
		s.isReplaced()
	})

	// The kubelet neither probes a pod that it is stopping, nor shortens its wait.
	It("does not keep the successor of its deleted pod waiting, if it is the agent", func() {
		s := newStocked("replicas: 1", history.Stock{Keys: 10})
		freeze(s.pod, "agent")
		kubectl("", "delete", "pod", s.pod.Name, "--wait=false")
		Eventually(s.Events, time.Minute).Should(ContainElement(HavePrefix("Warning StartedEmpty")))
		Eventually(s.Get).Should(BeReady())
		Eventually(s.Binding().Try).Should(Succeed())
	})
})

var _ = Describe("A memcached that is not to blame is never restarted", Label("bad-days", "local", "slow"), func() {
	It("though it has a tenth of a core, and floods its clients", func() {
		s := newStocked("resources: {limits: {cpu: 100m}}, agent: {resources: {limits: {cpu: 1}}}",
			history.Stock{Keys: 40, ValueBytes: 500_000})
		for range 20 {
			Repeat(time.Millisecond, func() { _, _ = s.stock.Count(ctx, s.dial, 0) })
		}
		Consistently(s.Get, time.Minute, time.Second).Should(BeReady())
		expectUndisturbed(s.Cache, s.pod)
	})

	It("though its whole pod was frozen for a minute", func() {
		s := newStocked("replicas: 1", history.Stock{Keys: 2000})
		groups := Must(os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", Process(s.pod, "memcached").Pid)))
		group := regexp.MustCompile(`:freezer:(.*/pod` + string(s.pod.UID) + `)/`).FindSubmatch(groups)
		if group == nil {
			Skip("it needs the freezer of cgroup v1")
		}
		set := func(state string) error {
			return os.WriteFile(filepath.Join("/sys/fs/cgroup/freezer", string(group[1]), "freezer.state"), []byte(state), 0)
		}
		DeferCleanup(func() { _ = set("THAWED") })
		Expect(set("FROZEN")).To(Succeed())
		Consistently(restartsOf(s.pod, "memcached"), time.Minute, time.Second).Should(BeZero())
		Expect(set("THAWED")).To(Succeed())
		s.settles()
		Consistently(restartsOf(s.pod, "memcached"), 40*time.Second, time.Second).Should(BeZero())
	})
})
