//go:build e2e

package e2e_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/contract"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

const smallBytes, largeBytes = 1000, 500_000

// crowdPatience is for a large value. Small ones pass it, so it waits behind one of nearly every other client.
const crowdPatience = 3 * time.Minute

// crowd is clients that each keep a command in flight. One in ten is a set, and one in fifty has a large value.
type crowd struct {
	answers []atomic.Int64
	// failures counts lost connections, and timeouts those of them on which a command was never answered.
	failures, timeouts atomic.Int64
	stop               func()
}

func startCrowd(dial history.Dial, clients int) *crowd {
	running, cancel := context.WithCancel(ctx)
	var working sync.WaitGroup
	c := &crowd{answers: make([]atomic.Int64, clients), stop: func() { cancel(); working.Wait() }}
	DeferCleanup(c.stop)
	for i := range clients {
		working.Go(func() {
			for running.Err() == nil {
				if conn, err := dial(running); err == nil && os.IsTimeout(sendCommands(running, conn, &c.answers[i])) {
					c.timeouts.Add(1)
				}
				select {
				case <-running.Done():
				case <-time.After(rand.N(time.Second)):
					c.failures.Add(1)
				}
			}
		})
	}
	return c
}

var crowdValue = []byte(strings.Repeat("x", largeBytes) + "\r\n")

// sendCommands returns when the connection fails.
func sendCommands(running context.Context, conn net.Conn, answers *atomic.Int64) error {
	defer conn.Close()
	defer context.AfterFunc(running, func() { _ = conn.Close() })()
	for replies := bufio.NewReader(conn); ; answers.Add(1) {
		key, size := fmt.Sprint("small:", rand.IntN(100_000)), smallBytes
		if rand.IntN(50) == 0 {
			key, size = fmt.Sprint("large:", rand.IntN(200)), largeBytes
		}
		request := net.Buffers{fmt.Appendf(nil, "mg %s v\r\n", key)}
		if rand.IntN(10) == 0 {
			request = net.Buffers{fmt.Appendf(nil, "ms %s %d\r\n", key, size), crowdValue[largeBytes-size:]}
		}
		_ = conn.SetDeadline(time.Now().Add(crowdPatience))
		_, _ = request.WriteTo(conn) // the read fails too
		line, err := replies.ReadString('\n')
		if strings.HasPrefix(line, "VA ") {
			_, err = replies.Discard(size + len("\r\n"))
		}
		if err != nil || strings.HasPrefix(line, "ERROR") {
			return err
		}
	}
}

// isServed waits until every client has had the answer to a command that it has yet to send.
func (c *crowd) isServed() {
	GinkgoHelper()
	enough := make([]int64, len(c.answers))
	for i := range enough {
		enough[i] = c.answers[i].Load() + 2
	}
	Eventually(func() (waiting int) {
		for i := range enough {
			if c.answers[i].Load() < enough[i] {
				waiting++
			}
		}
		return waiting
	}, 2*crowdPatience).Should(BeZero(), "clients that are not served")
}

// watchForCrashes returns a function that lists the namespace's containers that were OOM-killed or restarted, also in
// pods that have since gone.
func watchForCrashes() func() []string {
	GinkgoHelper()
	watch := Must(cluster.Watch(ctx, &corev1.PodList{}, client.InNamespace(ns.Name)))
	DeferCleanup(watch.Stop)
	found := make(chan []string, 1)
	go func() {
		var crashes []string
		for event := range watch.ResultChan() {
			pod, isPod := event.Object.(*corev1.Pod)
			if !isPod {
				continue
			}
			for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
				if end := status.State.Terminated; status.RestartCount > 0 || end != nil && end.Reason == "OOMKilled" {
					crashes = append(crashes, status.Name+" in "+pod.Name)
				}
			}
		}
		found <- slices.Compact(crashes)
	}()
	return func() []string {
		watch.Stop()
		return <-found
	}
}

// reportMemory adds the peak of each of a pod's containers to the spec's report.
func reportMemory(role string, pod corev1.Pod) {
	GinkgoHelper()
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		peak, given := WatchMemory(pod, container.Name), container.Resources
		DeferCleanup(func() {
			AddReportEntry(role+" "+container.Name, fmt.Sprintf("peak %dMi, and %dMi in sockets; request %s, limit %s",
				peak.Charged.Load()>>20, peak.Sockets.Load()>>20, given.Requests.Memory(), given.Limits.Memory()))
		})
	}
}

// requestedMiB counts init containers too, since ours are sidecars.
func requestedMiB(pod corev1.Pod) (sum int64) {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		sum += container.Resources.Requests.Memory().Value() >> 20
	}
	return sum
}

func runsItsAgent(pod *corev1.Pod) bool {
	return len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].State.Running != nil
}

var _ = Describe("A shard with Handover and many connections", Label("handover", "local"), func() {
	It("admits all of maxConnections: 10240 within 20,000 descriptors", func() {
		const connections, allowed = 10240, 20_000
		cache := ns.ReadyCache("pages", fmt.Sprintf("{maxConnections: %d}", connections))
		reach(cache)
		pod, server := onlyPod(cache), Must(net.ResolveTCPAddr("tcp", cache.Servers()[0])).String()
		clients := make([]*Session, connections)
		for i := range clients {
			clients[i] = Must(Binding{}.Open(server))
			defer clients[i].Close()
			clients[i].Timeout = time.Minute
			Expect(clients[i].Set(fmt.Sprint("key-", i), "value")).To(Succeed())
		}
		for i, client := range clients {
			Expect(client.Holds(fmt.Sprint("key-", i), "value")).To(Succeed())
		}

		for _, program := range []string{"agent", "memcached"} {
			dir := fmt.Sprint("/proc/", Process(pod, program).Pid)
			open, limits := len(Must(os.ReadDir(dir+"/fd"))), Must(os.ReadFile(dir+"/limits"))
			AddReportEntry(program, fmt.Sprintf("%d descriptors of %s", open,
				regexp.MustCompile(`Max open files +(\w+)`).FindSubmatch(limits)[1]))
			Expect(open).To(BeNumerically("<", allowed))
		}
		expectUndisturbed(cache, pod)
	})

	It("requests at most 1.5 times a plain shard's memory, and holds with all busy", Serial, Label("slow"), func() {
		const connections, size = 16384, "memory: 1Gi, maxConnections: 16384"
		crashes := watchForCrashes()
		plain := ns.NewCache("plain", "{"+Bare+", "+size+"}")
		s := newStocked(size, history.Stock{Keys: 1000})
		alone, relayed := requestedMiB(onlyPod(plain)), requestedMiB(s.pod)
		AddReportEntry("requests", fmt.Sprintf("%dMi, against %dMi without Handover", relayed, alone))
		Expect(relayed).To(BeNumerically("<=", alone*3/2))
		reportMemory("the old", s.pod)

		By("filling the cache")
		server := dial(s.Servers()[0])
		store(server, "large:", 800, largeBytes)
		store(server, "small:", 700_000, smallBytes)
		Expect(server.Stat("evictions")).To(BeNumerically(">", 0))
		Expect(server.Close()).To(Succeed())

		By("keeping every connection busy, but for a few that this spec needs")
		var descriptors syscall.Rlimit
		Expect(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &descriptors)).To(Succeed())
		c := startCrowd(s.dial, int(min(connections-4, descriptors.Cur-200)))
		c.isServed()

		By("evicting the pod, which bounds the copy by its grace period")
		s.patience = contract.DefaultTimeout + time.Minute
		Expect(evict(s.pod)).To(Succeed())
		reportMemory("the new", s.successor(runsItsAgent))
		s.isReplaced()
		c.isServed()
		c.stop()
		AddReportEntry("clients", fmt.Sprintf("%d, which lost %d connections", len(c.answers), c.failures.Load()))

		Expect(crashes()).To(BeEmpty())
		Expect(c.timeouts.Load()).To(BeZero(), "commands that were starved")
		Expect(s.handovers(1)).To(HaveEach(Or(beHandedOver(), HavePrefix("Warning HandedOverInPart:"))))
	})
})
