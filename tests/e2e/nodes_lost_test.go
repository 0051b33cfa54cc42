//go:build e2e && linux

package e2e_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// dialFrom connects from the network of another process.
func dialFrom(pid, address string) (conn net.Conn, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // for good, so that the thread ends with this goroutine
		var network *os.File
		if network, err = os.Open("/proc/" + pid + "/ns/net"); err != nil {
			return
		}
		defer network.Close()
		if err = unix.Setns(int(network.Fd()), unix.CLONE_NEWNET); err == nil {
			conn, err = net.DialTimeout("tcp", address, time.Second)
		}
	}()
	<-done
	return conn, err
}

// victim is a worker that only this process of the suite cuts off.
type victim string

func (v victim) ctl(verb string) {
	GinkgoHelper()
	output, err := exec.Command(filepath.Join(Root, "hack/cluster/ctl"), verb, string(v)).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
}

func (v victim) rejoin() {
	GinkgoHelper()
	v.ctl("mend")
	Eventually(Fetch[corev1.Node](Namespace{Cluster: cluster}, string(v))).Should(HaveField("Spec.Taints", BeEmpty()))
}

// awaitKubelet waits until it admits a pod by a new label. After a mend, its view of the node can lag by half a minute.
func (v victim) awaitKubelet() {
	GinkgoHelper()
	placeOn(string(v))
	Eventually(func() string {
		defer kubectl("", "delete", "pod", "probe")
		kubectl(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: probe}, spec: {
			nodeSelector: {%s: here}, restartPolicy: Never,
			securityContext: {runAsNonRoot: true, runAsUser: 11211, seccompProfile: {type: RuntimeDefault}},
			containers: [{name: probe, image: %q, command: [memcached, -V],
				securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}`, ns.Name, image),
			"create", "-f", "-")
		Eventually(Fetch[corev1.Pod](ns, "probe")).ShouldNot(HaveField("Status.Phase", corev1.PodPending))
		return Must(Fetch[corev1.Pod](ns, "probe")()).Status.Reason
	}).WithPolling(time.Second).Should(BeEmpty())
}

// readsOn keeps a client on the victim reading the key "value", and returns when it last found "old".
func (v victim) readsOn(server string) (lastOld func() time.Time) {
	GinkgoHelper()
	pid := strings.TrimSpace(string(Must(os.ReadFile(filepath.Join(string(audit), "../..", string(v)+".pid")))))
	address := Must(net.ResolveTCPAddr("tcp", server)).String()
	var (
		last atomic.Int64
		conn net.Conn
	)
	Repeat(50*time.Millisecond, func() {
		if conn == nil {
			if conn, _ = dialFrom(pid, address); conn == nil {
				return
			}
		}
		reply := make([]byte, 64)
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		_, _ = fmt.Fprint(conn, "mg value v\r\n")
		if n, err := conn.Read(reply); err != nil {
			_, conn = conn.Close(), nil
		} else if strings.Contains(string(reply[:n]), "old") {
			last.Store(time.Now().UnixNano())
		}
	})
	Eventually(last.Load).ShouldNot(BeZero())
	return func() time.Time { return time.Unix(0, last.Load()) }
}

// setValue gives up soon, since a lost node answers nothing.
func (s *stocked) setValue(value string) error {
	within, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	conn, err := s.dial(within)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = fmt.Fprintf(conn, "ms value %d\r\n%s\r\n", len(value), value)
	_, err = fmt.Fscanf(conn, "HD\r\n")
	return err
}

var _ = Describe("A shard whose node is cut off", Label("nodes", "faults", "slow"), func() {
	const outage, staleness = 100 * time.Second, 5 * time.Second
	var (
		worker  victim
		s       *stocked
		run     *history.Run
		lastOld func() time.Time
		cutAt   time.Time
	)
	begin := func(strategy, node string) {
		GinkgoHelper()
		placeOn(node)
		s = stockShard(ns.ReadyCache("pages", "{rollout: {strategy: "+strategy+"}, "+onPlacedNodes()+"}"), 0,
			history.Stock{Keys: 5000})
		Expect(s.setValue("old")).To(Succeed())
		run = s.load(history.Load{Clients: 4, Rest: light.Rest, Timeout: light.Timeout})
		lastOld = worker.readsOn(s.Servers()[0])
	}
	cut := func() {
		GinkgoHelper()
		worker.ctl("cut")
		cutAt = time.Now()
		placeOn("node")
	}
	servesWithin := func(limit time.Duration) {
		GinkgoHelper()
		Eventually(s.setValue, limit-time.Since(cutAt)).WithArguments("new").Should(Succeed())
		AddReportEntry("served after", time.Since(cutAt).Round(time.Second).String())
		Eventually(s.Get).Should(BeReady())
	}
	servesAgain := func() {
		GinkgoHelper()
		servesWithin(outage)
	}
	wasFencedWithNoAlarm := func() {
		GinkgoHelper()
		Expect(s.Events()).To(ContainElement(HavePrefix("Warning PodFenced")))
		Expect(s.Events()).NotTo(ContainElement(HavePrefix("Warning HandoverFailed")))
	}
	comesBack := func() {
		GinkgoHelper()
		worker.ctl("mend")
		mendedAt := time.Now()
		s.settles()
		s.moves++
		s.restart()
		AddReportEntry("stale after the mend", max(lastOld().Sub(mendedAt), 0).String())
		Expect(lastOld()).To(BeTemporally("<", mendedAt.Add(staleness)))
		wasNeverStale(run)
		Expect(s.survived()).To(Or(beWhole(), BeZero()))
	}
	BeforeEach(func() {
		worker = victim(fmt.Sprint("worker-", 1+GinkgoParallelProcess()))
		worker.awaitKubelet()
		admitTheSuite()
		DeferCleanup(worker.rejoin)
	})

	It("serves again within 100 s without Handover", func() {
		begin("Replace", string(worker))
		cut()
		servesAgain()
		worker.ctl("mend")
		s.settles()
	})

	It("serves again within 100 s, and brings no old value back", func() {
		begin("Handover", string(worker))
		cut()
		servesAgain()
		wasFencedWithNoAlarm()
		comesBack()
		Expect(lastOld()).To(BeTemporally("<", cutAt.Add(role.CutOffAfter+5*time.Second)), "also beyond the cut")
	})

	It("serves again within 2 minutes when the operator is lost with it", Serial, func() {
		DeferCleanup(moveOperator, "node")
		moveOperator(string(worker))
		begin("Handover", string(worker))
		cut()
		servesWithin(2 * time.Minute)
		wasFencedWithNoAlarm()
		comesBack()
	})

	It("serves again within 100 s under a quota with no room for a second pod", func() {
		begin("Handover", string(worker))
		allowOnePod()
		cut()
		servesAgain()
		worker.ctl("mend")
		s.settles()
		wasNeverStale(run)
	})

	It("hands nothing old on when the new owner ends before the node is back", func() {
		begin("Handover", string(worker))
		cut()
		servesAgain()
		for _, pod := range Must(s.Pods()) {
			if pod.DeletionTimestamp == nil {
				log := followLog(pod)
				kubectl("", "delete", "pod", pod.Name, "--wait=false")
				// A kubelet that fails to signal the agent leaves its memcached running for the whole grace period.
				Eventually(log).WithPolling(5 * time.Millisecond).Should(gbytes.Say("Told to stop"))
				Kill(pod, "agent")
			}
		}
		comesBack()
	})

	for _, step := range steps.All {
		for _, side := range []string{"old pod", "successor"} {
			It(fmt.Sprintf("does the same when it is the %s's, at the step %s", side, step), func() {
				from, to := string(worker), "node"
				if side == "successor" {
					from, to = to, from
				}
				begin("Handover", from)
				placeOn(to)
				s.stopAt(step, func(_, _ corev1.Pod) { cut() })
				if side == "successor" && step != steps.Surrendered && step != steps.Forwarding {
					Consistently(s.Binding().Try).Should(Succeed(), "the old pod serves on")
				}
				servesAgain()
				comesBack()
			})
		}
	}
})
