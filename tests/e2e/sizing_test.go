//go:build e2e

package e2e_test

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

func expectNoRestart(cache Cache) {
	GinkgoHelper()
	pod := onlyPod(cache)
	Consistently(func() (*cachev1.Memcached, error) {
		expectUndisturbed(cache, pod)
		return cache.Get()
	}).Should(BeReady())
}

var _ = Describe("A shard's size", Label("core", "sizing"), func() {
	It("is its memory, rounded down to whole MiB", func() {
		sizes := map[string]int64{"1G": 953, "1.5Gi": 1536, `"512Mi"`: 512}
		for memory, mebibytes := range sizes {
			ns.NewCache(fmt.Sprint("m", mebibytes), "{memory: "+memory+"}")
		}
		for _, mebibytes := range sizes {
			cache := ns.Cache(fmt.Sprint("m", mebibytes))
			Eventually(cache.Get).Should(BeReady())
			expectServing(cache)
			Expect(dial(cache.Servers()[0]).Stat("limit_maxbytes")).To(Equal(mebibytes << 20))
		}
	})

	It("is refused when the limit would not hold it", func() {
		cache := ns.NewCache("pages", "{"+Bare+", memory: 1Gi, resources: {limits: {memory: 1Gi}}}")
		Eventually(cache.Get).Should(BeStalled("InvalidSpec", "need 1320Mi"))
		cache.Change("{resources: {limits: {memory: 1320Mi}}}")
		Eventually(cache.Get).Should(BeReady())
	})

	DescribeTable("holds when it is filled to five times its memory, with items of every size", func(kind string) {
		cache := ns.ReadyCache("pages", "{memory: 64Mi, "+kind+"}")
		connect(cache.Servers()...)
		server := dial(cache.Servers()[0])

		// Tiny items go first: they make the largest hash table, and leave no page for the later sizes.
		out, key := bufio.NewWriter(server), 0
		for _, size := range []int{1, 100, 3000, 50_000, 900_000} {
			const header = 70
			value := strings.Repeat("x", size)
			for range 64<<20/(size+header) + 1 {
				key++
				fmt.Fprintf(out, "set %d 0 0 %d noreply\r\n%s\r\n", key, size, value)
			}
		}
		Expect(out.Flush()).To(Succeed())

		// A full server refuses a set while its own threads hold the items to evict, so more on a busy machine.
		Expect(server.Stat("cmd_set")).To(BeNumerically(">", key*9/10))
		Expect(server.Stat("evictions")).To(BeNumerically(">", 100_000))
		expectNoRestart(cache)
	}, eachKind)

	It("admits a 4 MiB value with maxItemSize 5Mi", func() {
		c := connect(ns.ReadyCache("pages", "{maxItemSize: 5Mi}").Servers()...)
		value := bytes.Repeat([]byte("0123456789abcdef"), 4<<20/16)
		Expect(c.Set(&memcache.Item{Key: "large", Value: value})).To(Succeed())
		Expect(bytes.Equal(Must(c.Get("large")).Value, value)).To(BeTrue())
	})

	DescribeTable("gives clients all of maxConnections, and stays listed when they want more", func(kind string) {
		cache := ns.ReadyCache("pages", "{maxConnections: 100, threads: 16, "+kind+"}")
		Expect(connect(cache.Servers()...).Close()).To(Succeed())
		for range 100 {
			Expect(dial(cache.Servers()[0]).Ask("version")).To(HavePrefix("VERSION"))
		}

		refused := 0
		for range 30 {
			if reply, _ := dial(cache.Servers()[0]).Ask("version"); !strings.HasPrefix(reply, "VERSION") {
				refused++
			}
		}
		Expect(refused).To(BeNumerically(">", 10))
		Consistently(cache.Get, 12*time.Second).Should(BeReady())
	}, eachKind)
})
