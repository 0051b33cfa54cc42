//go:build e2e

package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// sharedDir is held open, because the agent may be killed meanwhile.
func sharedDir(pod corev1.Pod) *os.Root {
	GinkgoHelper()
	dir := Must(os.OpenRoot(fmt.Sprintf("/proc/%d/root%s", Process(pod, "agent").Pid, contract.SharedDir)))
	DeferCleanup(dir.Close)
	return dir
}

// steer leaves a file for an agent that was built with the tag `faults`, and returns a function that removes it.
func steer(pod corev1.Pod, name string) (remove func()) {
	GinkgoHelper()
	dir := sharedDir(pod)
	Expect(dir.WriteFile(name, nil, 0o644)).To(Succeed())
	return func() { _ = dir.Remove(name) } // gone with its pod, perhaps
}

// stopAt starts a rollout, and does something while the old agent is at a step.
func (s *stocked) stopAt(step steps.Step, meanwhile func(old, successor corev1.Pod)) {
	GinkgoHelper()
	goOn := steer(s.pod, "stall-at-"+string(step))
	log := followLog(s.pod)

	s.Change("{threads: 3}")
	successor := s.successor(exists)
	Eventually(log).WithPolling(5 * time.Millisecond).Should(gbytes.Say("Stalled on purpose"))
	meanwhile(s.pod, successor)
	goOn()
}

func followLog(pod corev1.Pod) *gexec.Session {
	GinkgoHelper()
	log := Must(gexec.Start(exec.Command("kubectl", "logs", "-n", ns.Name, "--follow", pod.Name), GinkgoWriter, nil))
	DeferCleanup(func() { log.Kill() })
	return log
}

// inNetworkOf runs a command in a pod's network namespace.
func inNetworkOf(pod corev1.Pod, command ...string) string {
	GinkgoHelper()
	args := append([]string{"--net", "--target", strconv.Itoa(Process(pod, "agent").Pid)}, command...)
	return string(Must(exec.Command("nsenter", args...).Output()))
}

// cutLink has the old pod drop all that it would send to its successor, for good.
func cutLink(old, successor corev1.Pod) {
	GinkgoHelper()
	// The pod's status may not show its address yet.
	addresses := inNetworkOf(successor, "ip", "address", "show", "eth0")
	address := regexp.MustCompile(`inet ([\d.]+)`).FindStringSubmatch(addresses)[1]
	inNetworkOf(old, "ip", "route", "add", "blackhole", address)
}

var _ = Describe("A handover", Label("handover", "faults", "local"), func() {
	var (
		s   *stocked
		run *history.Run
	)
	BeforeEach(func() {
		s = newStocked("threads: 2", history.Stock{Keys: 20_000})
		run = s.load(light)
	})

	faults := []struct {
		name   string
		inject func(old, successor corev1.Pod)
	}{
		{"the old agent is killed", func(old, _ corev1.Pod) { Kill(old, "agent") }},
		{"the old memcached is killed", func(old, _ corev1.Pod) { Kill(old, "memcached") }},
		{"the new agent is killed", func(_, successor corev1.Pod) { Kill(successor, "agent") }},
		{"the new memcached is killed", func(_, successor corev1.Pod) { Kill(successor, "memcached") }},
		{"the link is cut", func(old, successor corev1.Pod) {
			cutLink(old, successor)
			s.Change("{rollout: {onFailure: StartEmpty}}")
		}},
		{"the spec is reverted", func(_, successor corev1.Pod) {
			s.moves++ // a successor that gets the shard hands it back
			s.Change("{threads: 2}")
			Eventually(Fetch[corev1.Pod](ns, successor.Name)).Should(HaveField("DeletionTimestamp", Not(BeNil())))
		}},
	}
	for i, step := range steps.All {
		for j, fault := range faults {
			// The quick ones meet each fault once, and each at another step.
			var labels Labels
			if i != j+1 {
				labels = Label("slow")
			}
			It(fmt.Sprintf("ends whole or empty, never stale, when %s at the step %s", fault.name, step), labels, func() {
				s.stopAt(step, fault.inject)
				s.settles()
				if strings.Contains(fault.name, "memcached") {
					wasNeverStaleThroughACrash(run)
				} else {
					// The old pod gives misses for a successor that it cannot reach.
					goesOn(run)
					Expect(run.Stop().CheckThroughOutage()).To(Succeed())
				}
				survived := s.survived()
				AddReportEntry("survived", survived)
				Expect(survived).To(Or(beWhole(), BeZero()))
			})
		}
	}

	It("keeps no command waiting for over 3 s when the successor stalls in the grant", Label("bad-days", "slow"), func() {
		server := dial(s.Servers()[0])
		var stalled *os.Process
		s.stopAt(steps.Surrendered, func(_, successor corev1.Pod) { stalled = freeze(successor, "agent") })
		server.Timeout = 4 * time.Second
		Expect(server.Set("late", "v")).To(And(HaveOccurred(), Not(MatchError(os.ErrDeadlineExceeded))))
		Expect(stalled.Signal(syscall.SIGCONT)).To(Succeed())
		s.isReplaced()
		wasNeverStaleThroughACrash(run)
		Expect(s.survived()).To(beWhole())
	})

	It("brings nothing back that was flushed in mid-copy", func() {
		s.stopAt(steps.Copied, func(_, _ corev1.Pod) {
			Expect(dial(s.Servers()[0]).Ask("flush_all")).To(Equal("OK\r\n"))
		})
		s.isReplaced()
		wasNeverStale(run)
		Expect(s.survived()).To(BeZero())
	})

	It("keeps the contents when an eviction brings a second successor", func() {
		s.stopAt(steps.Copying, func(old, first corev1.Pod) {
			cluster.Remove(&old)
			s.successor(exists, first)
		})
		s.moves++
		s.isReplaced()
		wasNeverStale(run)
		Expect(s.survived()).To(beWhole())
	})

	It("is found stale by the checker when its last round is switched off", func() {
		steer(s.pod, "skip-last-round")
		s.stopAt(steps.CaughtUp, func(_, _ corev1.Pod) {
			Eventually(run.Answered).WithPolling(10 * time.Millisecond).Should(BeNumerically(">", run.Answered()+300))
		})
		s.isReplaced()
		goesOn(run)
		Expect(run.Stop().Check()).To(BeAssignableToTypeOf(&history.StaleError{}))
	})
})
