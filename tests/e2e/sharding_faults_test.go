//go:build e2e

package e2e_test

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

var _ = Describe("A change to sharding: Server", Label("sharding", "faults", "local", "slow"), func() {
	var (
		s    *stocked
		runs []*history.Run
	)
	BeforeEach(func() {
		cache := ns.ReadyCache("pages", "{replicas: 2, rollout: {pauseSeconds: 3600}, "+Listed+"}")
		runs = nil
		for shard := range slices.Backward(cache.Servers()) {
			s = stockShard(cache, shard, history.Stock{})
			runs = append(runs, s.load(history.Load{Clients: 4, Keys: 200, Rest: light.Rest, Timeout: light.Timeout}))
		}
	})
	stopAt := func(step steps.Step, meanwhile func(giver, taker corev1.Pod)) {
		GinkgoHelper()
		others := Must(s.Pods())
		s.Change("{sharding: Server}")
		giver := s.successor(diagnosis.IsReady, others...)
		goOn, log := steer(giver, "stall-at-Move"+string(step)), followLog(giver)
		s.Change("{rollout: {pauseSeconds: 0}}")
		Eventually(log).WithPolling(5 * time.Millisecond).Should(gbytes.Say("Stalled on purpose"))
		meanwhile(giver, s.successor(exists, append(others, giver)...))
		goOn()
	}
	endsServing := func() {
		GinkgoHelper()
		Eventually(func(g Gomega) {
			cache := Must(s.Get())
			g.Expect(cache).To(And(BeReady(), HaveField("Status.Sharding", cache.Spec.Sharding)))
		}, 4*time.Minute).Should(Succeed())
		expectServing(s.Cache)
		for _, run := range runs {
			goesOn(run)
			Expect(run.Stop().CheckRouted()).To(Succeed())
		}
	}

	for _, step := range steps.All[:len(steps.All)-1] {
		for _, fault := range []struct {
			name   string
			inject func(giver, taker corev1.Pod)
		}{
			{"the giver is killed", func(giver, _ corev1.Pod) { Kill(giver, "agent") }},
			{"the taker is killed", func(_, taker corev1.Pod) { Kill(taker, "agent") }},
			{"their link is cut", cutForAWhile},
			{"the giver is evicted", func(giver, _ corev1.Pod) { cluster.Remove(&giver) }},
			{"it is taken back", func(_, _ corev1.Pod) { s.Change("{" + Listed + "}") }},
		} {
			It(fmt.Sprintf("gives no stale value when %s at the step %s", fault.name, step), func() {
				stopAt(step, fault.inject)
				endsServing()
			})
		}
	}

	It("goes on when the operator is killed", Serial, func() {
		stopAt(steps.Surrendered, func(_, _ corev1.Pod) {
			killOperator()
		})
		startOperator()
		endsServing()
	})
})
