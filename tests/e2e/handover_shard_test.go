//go:build e2e

package e2e_test

import (
	"context"
	"net"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// stocked is a one-shard cache with Handover, filled with keys that nothing else touches.
type stocked struct {
	Cache
	dial  history.Dial
	stock *history.Stock
	// pod is the one that last settled as the shard's only pod, and moves counts those before it.
	pod   corev1.Pod
	moves int
	// patience is how long a replacement may take.
	patience time.Duration
}

// newStocked takes the rest of the spec, without its braces.
func newStocked(spec string, stock history.Stock) *stocked {
	GinkgoHelper()
	return stockShard(ns.ReadyCache("pages", "{"+spec+"}"), 0, stock)
}

// stockShard takes a cache that is ready. Of one with several shards, only the keys and the load are of use.
func stockShard(cache Cache, shard int, stock history.Stock) *stocked {
	GinkgoHelper()
	s := &stocked{Cache: cache, stock: &stock}
	s.pod, s.patience = Must(s.Pods())[shard], 2*time.Minute
	binding := s.Binding()
	server := binding.Servers()[shard]
	Eventually(binding.Try).Should(Succeed())
	if binding.Data["tls"] == "" && binding.Data["password"] == "" {
		// Like gomemcache, resolve the name once.
		s.dial = history.TCP(Must(net.ResolveTCPAddr("tcp", server)).String())
	} else {
		s.dial = func(ctx context.Context) (net.Conn, error) {
			session, err := binding.OpenWithin(ctx, server)
			if err != nil {
				return nil, err
			}
			return session.Conn, session.SetDeadline(time.Time{})
		}
	}
	Expect(s.stock.Fill(ctx, s.dial)).To(Succeed())
	return s
}

// load runs until it is stopped, or the spec ends.
func (s *stocked) load(load history.Load) *history.Run {
	GinkgoHelper()
	load.Dial, load.Seed = s.dial, uint64(GinkgoRandomSeed())
	run := load.Start()
	DeferCleanup(func() { run.Stop() })
	goesOn(run)
	return run
}

func goesOn(run *history.Run) {
	GinkgoHelper()
	Eventually(run.Answered).Should(BeNumerically(">", run.Answered()+1000))
}

// successor waits for a pod that is none of these, and that passes a test.
func (s *stocked) successor(test func(*corev1.Pod) bool, others ...corev1.Pod) (found corev1.Pod) {
	GinkgoHelper()
	others = append(others, s.pod)
	Eventually(s.Pods).WithPolling(50 * time.Millisecond).Should(ContainElement(Satisfy(func(pod corev1.Pod) bool {
		return test(&pod) && !slices.ContainsFunc(others, func(other corev1.Pod) bool { return other.UID == pod.UID })
	}), &found))
	return found
}

func exists(*corev1.Pod) bool { return true }

// settles waits until the shard has one pod, and serves.
func (s *stocked) settles() {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		g.Expect(s.Get()).To(BeReady())
		pods, err := s.Pods()
		g.Expect(pods, err).To(HaveExactElements(HaveField("DeletionTimestamp", BeNil())))
		g.Expect(s.Binding().Try()).To(Succeed())
		s.pod = pods[0]
	}, s.patience).Should(Succeed())
	s.moves++
}

// isReplaced waits until the shard has settled on another pod.
func (s *stocked) isReplaced() {
	GinkgoHelper()
	Eventually(s.PodUIDs, s.patience).ShouldNot(ContainElement(s.pod.UID))
	s.settles()
}

// restart replaces the shard's pod as a user would, and waits until the old one has gone.
func (s *stocked) restart() {
	GinkgoHelper()
	s.Annotate(cachev1.RestartedAtAnnotation, time.Now().Format(time.RFC3339Nano))
	s.isReplaced()
}

// survived is the share of the stock that is still there. What is there must be as it was stored.
func (s *stocked) survived() float64 {
	GinkgoHelper()
	count := Must(s.stock.Count(ctx, s.dial, s.moves))
	Expect(count.Wrong).To(BeZero(), count.Example)
	return count.Survived()
}

func beWhole() OmegaMatcher { return BeNumerically(">=", 0.999) }

// wasNeverStale lets a load see the shard as it is now, ends it, and judges all that it saw.
func wasNeverStale(run *history.Run) *history.History {
	GinkgoHelper()
	goesOn(run)
	seen := run.Stop()
	Expect(seen.Check()).To(Succeed())
	return seen
}

// wasNeverStaleThroughACrash is wasNeverStale where a memcached has ended. Its shard then says that it stores nothing.
func wasNeverStaleThroughACrash(run *history.Run) {
	GinkgoHelper()
	goesOn(run)
	Expect(run.Stop().CheckRouted()).To(Succeed())
}

// wasUndisturbed is what a load may expect of handovers without a fault.
func wasUndisturbed(run *history.Run, handovers int) {
	GinkgoHelper()
	seen := wasNeverStale(run)
	AddReportEntry("clients", seen.String())
	Expect(seen).To(And(HaveField("Timeouts", 0), HaveField("Refused", 0), HaveField("Torn", 0),
		HaveField("MostClosed", BeNumerically("<=", 2*handovers))), seen.String())
}
