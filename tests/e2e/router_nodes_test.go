//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

var _ = Describe("On several nodes, a cache with a router", Label("router", "nodes"), func() {
	It("takes a million keys through 3, 5, 2 and 3 shards, a resize and a drain", Serial, Label("slow"), func() {
		admitTheSuite()
		kubectl("", "cordon", "worker-3")
		DeferCleanup(func() { kubectl("", "uncordon", "worker-3") })
		s := newRouted("replicas: 3, memory: 128Mi", history.Stock{Keys: 1_000_000})
		kubectl("", "uncordon", "worker-3")
		s.patience = 5 * time.Minute
		wasUnnoticed := s.underScenario(history.Everything)

		s.scaleTo(5, 2, 3)
		s.Change("{memory: 160Mi}")
		s.restsAt(3)
		Expect(nodesOf(s.Cache)).To(ContainElement("worker-3"))
		Eventually(drain("worker-3"), s.patience).Should(gexec.Exit(0))
		s.restsAt(3)
		wasUnnoticed()
		AddReportEntry("events", slices.DeleteFunc(Must(s.Events()), regexp.MustCompile("^Normal [^KH]").MatchString))
		Expect(s.survived()).To(beWhole())
	})

	It("scales under a default-deny policy, with only the rules that the operator makes", func() {
		ns.Add(denyAll)
		s := newRouted("access: {from: [{ipBlock: {cidr: 10.200.0.0/16}}]}", history.Stock{Keys: 1000})
		s.scaleTo(2)
		Expect(s.survived()).To(BeEquivalentTo(1))
	})
})

func cutForAWhile(giver, taker corev1.Pod) {
	GinkgoHelper()
	inNetworkOf(giver, "ip", "route", "add", "blackhole", taker.Status.PodIP)
	go func() {
		defer GinkgoRecover()
		time.Sleep(8 * time.Second)
		inNetworkOf(giver, "ip", "route", "del", "blackhole", taker.Status.PodIP)
	}()
}

// The moves here go from two shards to three and back. Shard 0 has half of the keys, and gives a sixth.
var _ = Describe("A move", Label("router", "nodes", "faults", "slow"), func() {
	var (
		s   *stocked
		run *history.Run
	)
	BeforeEach(func() {
		admitTheSuite()
		s = newRouted("replicas: 2", history.Stock{Keys: 10_000})
		run = s.load(history.Load{Clients: 4, Keys: 200, Rest: light.Rest, Timeout: light.Timeout})
	})
	stopAt := func(step steps.Step, meanwhile func(giver, taker corev1.Pod)) {
		GinkgoHelper()
		goOn := steer(s.pod, "stall-at-Move"+string(step))
		log := Must(gexec.Start(exec.Command("kubectl", "logs", "-n", ns.Name, "--follow", s.pod.Name), GinkgoWriter, nil))
		DeferCleanup(func() { log.Kill() })
		s.Change("{replicas: 3}")
		Eventually(log).WithPolling(5 * time.Millisecond).Should(gbytes.Say("Stalled on purpose"))
		meanwhile(s.pod, Must(s.Pods())[2])
		goOn()
	}
	endsWith := func(least, most float64) {
		GinkgoHelper()
		s.restsAt(int(*Must(s.Get()).Spec.Replicas))
		goesOn(run)
		s.scaleTo(2)
		goesOn(run)
		Expect(run.Stop().CheckRouted()).To(Succeed())
		survived := s.survived()
		AddReportEntry("survived", survived)
		Expect(survived).To(And(BeNumerically(">=", least), BeNumerically("<=", most)))
	}

	for _, step := range steps.All[:len(steps.All)-1] {
		for _, fault := range []struct {
			name        string
			least, most float64
			inject      func(giver, taker corev1.Pod)
		}{
			{"the giver is killed", 0.8, 1, func(giver, _ corev1.Pod) { Kill(giver, "agent") }},
			{"the taker is killed", 0.64, 1, func(_, taker corev1.Pod) { Kill(taker, "agent") }},
			{"a router is killed", 0.8, 1, func(_, _ corev1.Pod) { Kill(routersOf(s.Cache)[0], "agent") }},
			{"their link is cut", 0.8, 1, cutForAWhile},
			{"the giver is evicted", 0.8, 1, func(giver, _ corev1.Pod) { cluster.Remove(&giver) }},
			{"a second scale comes", 1, 1, func(_, _ corev1.Pod) { s.Change("{replicas: 1}") }},
		} {
			It(fmt.Sprintf("empties at most its range when %s at the step %s", fault.name, step), func() {
				stopAt(step, fault.inject)
				endsWith(fault.least, fault.most)
			})
		}

		It(fmt.Sprint("keeps no key that was flushed at the step ", step), func() {
			flushed := make(chan string, 1)
			stopAt(step, func(_, _ corev1.Pod) {
				session := dial(s.Servers()[0])
				go func() {
					reply, _ := session.Ask("flush_all")
					flushed <- reply
				}()
				Consistently(run.Answered, 500*time.Millisecond).ShouldNot(BeZero()) // a pause holds it too
			})
			Eventually(flushed).Should(Receive(Equal("OK\r\n")))
			endsWith(0, 0)
		})
	}

	It("loses nothing when the operator is killed at each step", Serial, func() {
		DeferCleanup(moveOperator, "node") // later specs cut the workers off
		log := Must(gexec.Start(exec.Command("kubectl", "logs", "-n", ns.Name, "--follow", s.pod.Name), GinkgoWriter, nil))
		DeferCleanup(func() { log.Kill() })
		for i, step := range steps.All[:len(steps.All)-1] {
			goOn := steer(s.pod, "stall-at-Move"+string(step))
			s.Change("{replicas: 3}")
			Eventually(log).WithPolling(5 * time.Millisecond).Should(gbytes.Say("Stalled on purpose"))
			killOperator()
			goOn()
			startOperator()
			s.restsAt(3)
			if i < len(steps.All)-2 {
				s.scaleTo(2)
			}
		}
		endsWith(1, 1)
	})

	It("is found stale by the checker when leftovers are kept", func() {
		for _, pod := range Must(s.Pods()) {
			steer(pod, "keep-leftovers")
		}
		run.Stop()
		run = s.load(history.Load{Clients: 4, Keys: 5000, Rest: time.Millisecond, Timeout: light.Timeout})
		s.scaleTo(3)
		goesOn(run)
		s.scaleTo(2)
		goesOn(run)
		Expect(run.Stop().CheckRouted()).To(BeAssignableToTypeOf(&history.StaleError{}))
	})
})
