//go:build e2e && linux

package e2e_test

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// failoverLoad has every habit, and clients that reconnect after a second.
var failoverLoad = history.Scenario{
	{Habit: history.SharedKeys, Clients: 4, Keys: 50, Rest: 10 * time.Millisecond, Timeout: time.Second},
	{Habit: history.OwnKeys, Clients: 4, Rest: 20 * time.Millisecond, Timeout: time.Second},
	{Habit: history.Counters, Clients: 4, Rest: 20 * time.Millisecond, Timeout: time.Second},
	{Habit: history.NewKeys, Clients: 2, Rest: 20 * time.Millisecond, Timeout: time.Second},
	{Habit: history.Locks, Clients: 2, Rest: 20 * time.Millisecond, Timeout: time.Second, Retry: true},
}

// ownWorkers are two that only this process of the suite cuts off.
func ownWorkers() (workers []string) {
	GinkgoHelper()
	for i := range 2 {
		worker := victim(fmt.Sprint("worker-", 2*GinkgoParallelProcess()+i))
		worker.awaitKubelet()
		DeferCleanup(worker.ctl, "mend")
		workers = append(workers, string(worker))
	}
	placeOn(workers...)
	admitTheSuite()
	return workers
}

func newTwoCopies(spec string) *stocked {
	GinkgoHelper()
	s := newStocked("copies: 2, "+spec+", "+onPlacedNodes(), history.Stock{Keys: 5000})
	s.moves = 4
	return s
}

// members are those of a shard that has two copies.
func (s *stocked) members(shard int) (owner, backup corev1.Pod) {
	GinkgoHelper()
	status := Must(s.Get()).Status.Shards[shard]
	Expect(status.Backup).To(HaveField("State", cachev1.BackupInSync))
	return *Must(Fetch[corev1.Pod](ns, status.Pod)()), *Must(Fetch[corev1.Pod](ns, status.Backup.Pod)())
}

// hasTwoCopies waits until each of so many shards has, on two nodes, and nothing else is left.
func (s *stocked) hasTwoCopies(shards int) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		g.Expect(s.Get()).To(And(BeReady(), HaveField("Status.Shards",
			And(HaveLen(shards), HaveEach(HaveField("Backup.State", cachev1.BackupInSync))))))
		g.Expect(s.Pods()).To(And(HaveLen(2*shards), HaveEach(HaveField("DeletionTimestamp", BeNil()))))
	}, 2*s.patience, time.Second).MustPassRepeatedly(2).Should(Succeed())
	for shard := range shards {
		owner, backup := s.members(shard)
		Expect(owner.Spec.NodeName).NotTo(Equal(backup.Spec.NodeName))
	}
}

// throughFailures returns the check that its clients lost nothing, and were never kept waiting for so long.
func (s *stocked) throughFailures(outage time.Duration) (lostNothing func()) {
	GinkgoHelper()
	end := s.record(failoverLoad)
	return func() {
		GinkgoHelper()
		seen := end()
		AddReportEntry("clients", fmt.Sprintf("out for %v; %v", seen.LongestOutage().Round(100*time.Millisecond), seen))
		Expect(seen.CheckFailover()).To(Succeed())
		Expect(seen.LongestOutage()).To(BeNumerically("<=", outage))
		Expect(s.survived()).To(BeEquivalentTo(1))
		Expect(s.Events()).NotTo(ContainElement(HavePrefix("Warning StartedEmpty")))
	}
}

type podFault struct {
	name   string
	inject func(corev1.Pod) (mend func())
}

func signalling(program string, signal syscall.Signal) func(corev1.Pod) func() {
	return func(pod corev1.Pod) func() {
		process := Process(pod, program)
		Expect(process.Signal(signal)).To(Succeed())
		return func() { _ = process.Signal(syscall.SIGCONT) }
	}
}

var podFaults = []podFault{
	{"memcached is killed", signalling("memcached", syscall.SIGKILL)},
	{"agent is killed", signalling("agent", syscall.SIGKILL)},
	{"memcached is stopped", signalling("memcached", syscall.SIGSTOP)},
	{"agent is stopped", signalling("agent", syscall.SIGSTOP)},
	{"pod is deleted by force", func(pod corev1.Pod) func() {
		cluster.Remove(&pod, client.GracePeriodSeconds(0))
		return func() {}
	}},
	{"node is cut off", func(pod corev1.Pod) func() {
		victim(pod.Spec.NodeName).ctl("cut")
		return func() { victim(pod.Spec.NodeName).ctl("mend") }
	}},
}

// faultTime is longer than a client may be kept waiting.
const servedWithin, faultTime = 10 * time.Second, 12 * time.Second

// eachFault declares a spec for each fault of the owner, and of the backup.
func eachFault(when string, labels Labels, spec func(strike func(owner, backup corev1.Pod) (mend func()))) {
	for _, fault := range podFaults {
		for i, side := range []string{"owner", "backup"} {
			It(fmt.Sprintf("when the %s's %s %s", side, fault.name, when), labels, func() {
				spec(func(owner, backup corev1.Pod) func() { return fault.inject([]corev1.Pod{owner, backup}[i]) })
			})
		}
	}
}

// strikeAt has a fault begin while a pod's agent waits at a step of a change.
func strikeAt(pod corev1.Pod, step string, change func(), strike func() (mend func())) {
	GinkgoHelper()
	goOn, log := steer(pod, "stall-at-"+step), followLog(pod)
	change()
	Eventually(log).WithPolling(5 * time.Millisecond).Should(gbytes.Say("Stalled on purpose"))
	mend := strike()
	goOn()
	time.Sleep(faultTime)
	mend()
}

var _ = Describe("A cache with two copies", Label("copies", "local"), func() {
	var workers []string
	BeforeEach(func() { workers = ownWorkers() })

	Describe("loses nothing", func() {
		eachFault("at rest", Label("slow"), func(strike func(owner, backup corev1.Pod) func()) {
			s := newTwoCopies("replicas: 1")
			lostNothing := s.throughFailures(servedWithin)
			mend := strike(s.members(0))
			time.Sleep(faultTime)
			mend()
			s.hasTwoCopies(1)
			lostNothing()
		})
		for _, step := range []string{"Copying", "Copied", "Joining", "InSync"} {
			when := "in a rollout, at the step " + step
			eachFault(when, Label("steps", "slow"), func(strike func(owner, backup corev1.Pod) func()) {
				s := newTwoCopies("replicas: 1")
				lostNothing := s.throughFailures(servedWithin)
				owner, backup := s.members(0)
				strikeAt(owner, "Backup"+step, func() { s.Change("{threads: 3}") }, func() func() { return strike(owner, backup) })
				s.hasTwoCopies(1)
				lostNothing()
			})
		}
		for _, step := range steps.All[:len(steps.All)-1] {
			for shard, side := range []string{"taker", "giver"} {
				when := fmt.Sprint("in the ", side, " of a move, at the step ", step)
				eachFault(when, Label("steps", "slow"), func(strike func(owner, backup corev1.Pod) func()) {
					s := newTwoCopies("replicas: 2")
					lostNothing := s.throughFailures(servedWithin)
					giver, _ := s.members(1)
					owner, backup := s.members(shard)
					strikeAt(giver, "Move"+string(step), func() { s.Change("{replicas: 1}") },
						func() func() { return strike(owner, backup) })
					s.hasTwoCopies(1)
					lostNothing()
				})
			}
		}
	})

	It("gives no old value on the far side of a cut, and says that it has one copy", func() {
		s := newTwoCopies("replicas: 1")
		Expect(s.setValue("old")).To(Succeed())
		owner, backup := s.members(0)
		lastOld := victim(owner.Spec.NodeName).readsOn(net.JoinHostPort(owner.Status.PodIP, "11211"))
		victim(owner.Spec.NodeName).ctl("cut")
		Eventually(s.setValue, servedWithin).WithArguments("new").Should(Succeed())
		overwrittenAt := time.Now()

		Eventually(s.Get).Should(And(HaveCondition(cachev1.ConditionDegraded, "True OneCopy.*pages-0"),
			haveMoved(0, cachev1.MoveMoved, "FailedOver"), HaveField("Status.Shards", ConsistOf(HaveField("Pod", backup.Name)))))
		Eventually(s.Events).Should(ContainElements(HavePrefix("Warning FailedOver"), HavePrefix("Warning PodFenced")))
		victim(owner.Spec.NodeName).ctl("mend")
		s.hasTwoCopies(1)
		Expect(lastOld()).To(BeTemporally("<", overwrittenAt))
		Expect(Must(s.Get()).Status.Conditions).NotTo(ContainElement(HaveField("Type", cachev1.ConditionDegraded)))
	})

	It("serves again, empty, when both are deleted by force while a successor is copied", Label("slow"), func() {
		s := newTwoCopies("replicas: 1")
		owner, backup := s.members(0)
		strikeAt(owner, "BackupCopied", func() { cluster.Remove(&owner) }, func() func() {
			defer cluster.Remove(&backup, client.GracePeriodSeconds(0))
			defer cluster.Remove(&owner, client.GracePeriodSeconds(0))
			return signalling("agent", syscall.SIGSTOP)(backup)
		})
		Eventually(s.setValue, time.Minute).WithArguments("new").Should(Succeed())
		s.hasTwoCopies(1)
		Expect(s.Events()).To(ContainElement(HavePrefix("Warning StartedEmpty")))
	})

	It("never has fewer in a resize or a drain, and keeps its keys from one to two and back", Label("slow"), func() {
		placeOn(append(workers, "node")...)
		s := newStocked("replicas: 1, router: {}, "+onPlacedNodes(), history.Stock{Keys: 5000})
		s.moves = 4
		wasUnnoticed := s.amidCloses(lightScenario, 1)
		s.Change("{copies: 2}")
		s.hasTwoCopies(1)
		s.Change("{memory: 96Mi}")
		s.hasTwoCopies(1)
		owner, _ := s.members(0)
		Eventually(drain(owner.Spec.NodeName), s.patience).Should(gexec.Exit(0))
		kubectl("", "uncordon", owner.Spec.NodeName)
		s.hasTwoCopies(1)
		s.changeTo("{copies: 1}")
		Expect(s.Pods()).To(HaveLen(1))
		wasUnnoticed()
		Expect(s.survived()).To(BeEquivalentTo(1))
		Expect(s.Events()).NotTo(ContainElement(HavePrefix("Warning")))
	})

	It("fails over with routers, flash, TLS and a login, and drops a router that is cut off", Label("slow"), func() {
		ns.PutSecret("tls", NewAuthority().Issue(ns, ECDSAKey(), time.Hour).Data())
		ns.PutSecret("login", Login("app", "secret"))
		s := newTwoCopies(`replicas: 1, router: {}, storage: {size: 1Gi}, tls: {secretName: tls},
			auth: {secretName: login, protocol: Text}`)
		lostNothing := s.throughFailures(servedWithin)
		owner, _ := s.members(0)
		victim(owner.Spec.NodeName).ctl("cut")
		Eventually(s.Events).Should(ContainElement(HavePrefix("Warning RouterCutOff")))
		victim(owner.Spec.NodeName).ctl("mend")
		s.hasTwoCopies(1)
		lostNothing()
	})

	It("gets over a crash with no operator", Serial, func() {
		s := newTwoCopies("replicas: 1")
		lostNothing := s.throughFailures(servedWithin)
		owner, backup := s.members(0)
		stopOperator()
		Kill(owner, "memcached")
		Eventually(agentMetrics(backup)).Should(HaveSample("memcached_agent_copies 2"))
		Kill(backup, "agent")
		Eventually(agentMetrics(owner)).Should(HaveSample("memcached_agent_copies 2"))
		lostNothing()
	})

	It("serves within 30 s when the operator's leader is on the lost node", Serial, Label("slow"), func() {
		s := newTwoCopies("replicas: 1")
		owner, _ := s.members(0)
		DeferCleanup(moveOperator, "node")
		moveLeader(owner.Spec.NodeName)
		lostNothing := s.throughFailures(30 * time.Second)
		victim(owner.Spec.NodeName).ctl("cut")
		Eventually(s.setValue, 30*time.Second).WithArguments("new").Should(Succeed())
		Eventually(s.Events).Should(ContainElement(HavePrefix("Warning PodFenced")))
		victim(owner.Spec.NodeName).ctl("mend")
		s.hasTwoCopies(1)
		lostNothing()
	})

	It("loses nothing on a machine with a hundred busy processes for each core", Serial, Label("busy", "slow"), func() {
		const hogsPerCore, busyTime = 100, 45 * time.Second
		s := newTwoCopies("replicas: 2")
		lostNothing := s.throughFailures(2 * busyTime)
		busy, end := context.WithTimeout(ctx, busyTime)
		defer end()
		var hogs sync.WaitGroup
		for range hogsPerCore * runtime.NumCPU() {
			hog := exec.CommandContext(busy, "sha256sum", "/dev/zero")
			Expect(hog.Start()).To(Succeed())
			hogs.Go(func() { _ = hog.Wait() })
		}
		hogs.Wait()
		s.hasTwoCopies(2)
		AddReportEntry("events", Must(s.Events()))
		lostNothing()
	})

	It("asks the API server nothing at rest", func() {
		s := newTwoCopies("replicas: 1")
		s.hasTwoCopies(1)
		atRest := time.Now()
		Consistently(func() []string { return audit.Writes(ns.Name, atRest) }, 15*time.Second).Should(BeEmpty())
	})
})
