//go:build e2e

package e2e_test

import (
	"bufio"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// store writes numbered keys with values of one size. A full server may refuse a few of them.
func store(server *Session, prefix string, keys, valueBytes int) {
	GinkgoHelper()
	out, value := bufio.NewWriterSize(server, 64<<10), strings.Repeat("x", valueBytes)
	for i := range keys {
		fmt.Fprintf(out, "set %s%d 0 0 %d noreply\r\n%s\r\n", prefix, i, valueBytes, value)
	}
	Expect(out.Flush()).To(Succeed())
	Expect(server.Ask("mn")).To(Equal("MN\r\n"))
}

var _ = DescribeTable("A full cache with 2,000 hot keys", Label("handover", "slow"),
	func(replace func(*stocked), newKeys, hotKeysLeft int) {
		const valueBytes = 1000
		// The hot keys are the oldest, so only their reads can save them.
		s := newStocked("memory: 128Mi", history.Stock{Keys: 2000, ValueBytes: valueBytes})
		hotKeys := func() int { return int(s.survived()*2000 + 0.5) }
		server := dial(s.Servers()[0])
		for round := range 14 {
			Expect(hotKeys()).To(Equal(2000))
			store(server, fmt.Sprintf("cold%d:", round), 10_000, valueBytes)
		}
		Expect(server.Stat("evictions")).To(BeNumerically(">", 10_000))
		Expect(hotKeys()).To(Equal(2000))

		replace(s)
		server = dial(s.Servers()[0])
		before := Must(server.Stat("evictions"))
		store(server, "new:", newKeys, valueBytes)
		evicted, left := Must(server.Stat("evictions"))-before, hotKeys()
		AddReportEntry("afterwards", fmt.Sprintf("%d hot keys of %d items, after %d evictions",
			left, Must(server.Stat("curr_items")), evicted))
		Expect(evicted).To(BeNumerically(">", newKeys/2), "the successor must have been about full")
		Expect(left).To(BeNumerically(">=", hotKeysLeft))
	},
	Entry("keeps them all through a restart and 20,000 new keys", (*stocked).restart, 20_000, 2000),
	Entry("keeps 99% of them through a shrink to 48Mi and 10,000 new keys", func(s *stocked) {
		s.Change("{memory: 48Mi}")
		s.isReplaced()
	}, 10_000, 1980),
)

var _ = Describe("Three full shards with 40,000 hot keys", Label("bad-days", "room", "slow"), func() {
	It("keep 99% of them in a scale to one, and say how much else they have dropped", func() {
		s := newStocked("replicas: 3, memory: 64Mi", history.Stock{Keys: 40_000, ValueBytes: 200})
		server := dial(s.Servers()[0])
		for round := range 5 {
			store(server, fmt.Sprintf("cold%d:", round), 4000, 10_000)
			Expect(s.survived()).To(BeEquivalentTo(1))
		}
		Expect(server.Stat("evictions")).To(BeNumerically(">", 0))

		s.scaleTo(1)
		survived := s.survived()
		AddReportEntry("survived", survived)
		Expect(survived).To(BeNumerically(">=", 0.99))
		Expect(s.Get()).To(haveMoved(0, cachev1.MovePartial, "NoRoom"))
		Eventually(s.Events).Should(ContainElement(MatchRegexp(`^Warning KeysMovedInPart: .*\(NoRoom\).* \d{4,} `)))
	})
})
