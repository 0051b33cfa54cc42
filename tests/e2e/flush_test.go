//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

var _ = Describe("A flush", Label("bad-days", "flush", "slow"), func() {
	// Each flush starts a copy anew, so a move ends once a copy fits between two, or else at the timeout.
	DescribeTable("succeeds again and again through a scale-out", func(interval time.Duration, spec string) {
		s := newStocked("replicas: 2, rollout: {timeoutSeconds: 30}, "+spec, history.Stock{Keys: 2000})
		server, flushes := dial(s.Servers()[0]), 0
		stop := Repeat(interval, func() {
			key := fmt.Sprint("key-", flushes)
			Expect(server.Set(key, "v")).To(Succeed())
			Expect(server.Ask("flush_all")).To(Equal("OK\r\n"))
			Expect(server.Ask("mg " + key)).To(Equal("EN\r\n"))
			flushes++
		})
		s.scaleTo(4)
		stop()
		Expect(flushes).To(BeNumerically(">", 10))
		Expect(s.survived()).To(BeZero())
	},
		Entry("every 50 ms", 50*time.Millisecond, ""),
		Entry("every 50 ms, with routers", 50*time.Millisecond, "router: {}"),
		Entry("with no time for a copy in between", time.Microsecond, ""))

	DescribeTable("leaves no key that was in use, and every later one", func(flush func(*Session)) {
		s := newStocked("replicas: 2", history.Stock{Keys: 4000})
		server := dial(s.Servers()[0])
		// memcached's own flush_all misses an item that it has just dated anew, as it does at the second read.
		Expect(s.survived()).To(BeEquivalentTo(1))
		time.Sleep(2500 * time.Millisecond)
		Repeat(time.Millisecond, func() { _, _ = s.stock.Count(ctx, s.dial, 0) })
		Expect(s.survived()).To(BeEquivalentTo(1))

		flush(server)
		Expect(s.survived()).To(BeZero())
		later := fill(s.Servers(), 1000)
		Consistently(s.survived, 6*time.Second).Should(BeZero())
		Expect(server.Ask("flush_all 1000")).To(Equal("OK\r\n"), "with which memcached shows what it has only hidden")
		Expect(s.survived()).To(BeZero())
		Expect(hits(s.Servers(), later)).To(HaveLen(1000))
	},
		Entry("from a client", func(server *Session) { Expect(server.Ask("flush_all")).To(Equal("OK\r\n")) }),
		Entry("from the plugin", Label("plugin"), func(*Session) {
			allowEditing()
			allow("create", "pods/portforward")
			says(shell("echo y | kubectl memcached flush pages"))
		}))

	DescribeTable("with a delay reaches a shard that starts empty before it is due", Label("local"),
		func(startEmpty func(*stocked)) {
			s := newStocked("replicas: 2", history.Stock{Keys: 2000})
			Expect(dial(s.Servers()[0]).Ask("flush_all 75")).To(Equal("OK\r\n"))
			due := time.Now().Add(75 * time.Second)
			startEmpty(s)
			Eventually(func(g Gomega) {
				g.Expect(s.stock.Fill(ctx, s.dial)).To(Succeed())
				g.Expect(s.stock.Count(ctx, s.dial, 0)).To(HaveField("Missing", 0))
			}, time.Until(due)-2*time.Second).Should(Succeed())
			Eventually(s.survived, time.Until(due)+3*time.Second, time.Second).Should(BeZero())
		},
		Entry("as a new shard", func(s *stocked) { s.scaleTo(3) }),
		Entry("after a crash", func(s *stocked) {
			Kill(s.pod, "memcached")
			Eventually(s.Get).Should(And(BeReady(), haveMoved(0, cachev1.MoveEmpty, "Crashed")))
		}),
		Entry("in a new pod", func(s *stocked) {
			freeze(s.pod, "agent")
			cluster.Remove(&s.pod, client.GracePeriodSeconds(1))
			Eventually(s.Events).Should(ContainElement(HavePrefix("Warning StartedEmpty")))
		}))
})
