//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

const (
	// A shard of 16Mi has room for so many values of 1,000 bytes.
	keysInAShard = 16 * 885
	autoscaled   = "memory: 16Mi, autoscaling: {maxReplicas: 8, scaleDownAfterSeconds: 20}"
)

// website reads any key of its working set, and stores what it misses. It also reads hot keys that it stores only once.
type website struct {
	client *memcache.Client
	// pause is between its gets of 100 keys. With no keys, it is idle.
	keys, pause  atomic.Int64
	hotMisses    atomic.Int64
	hits, misses atomic.Int64
}

func startSite(cache Cache, hotKeys int) *website {
	GinkgoHelper()
	s, value := &website{client: connect(cache.Servers()...)}, make([]byte, 1000)
	for i := range hotKeys {
		Expect(s.client.Set(&memcache.Item{Key: fmt.Sprint("hot-", i), Value: value})).To(Succeed())
	}
	var stopped atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for n := 0; !stopped.Load(); time.Sleep(max(time.Duration(s.pause.Load()), time.Millisecond)) {
			var keys []string
			for working := s.keys.Load(); working > 0 && len(keys) < 100; n++ {
				if keys = append(keys, fmt.Sprint("page-", rand.N(working))); hotKeys > 0 && n%10 == 0 {
					keys = append(keys, fmt.Sprint("hot-", n/10%hotKeys))
				}
			}
			s.fetch(keys, value)
		}
	})
	DeferCleanup(func() {
		stopped.Store(true)
		running.Wait()
	})
	return s
}

// fetch gives up at a closed connection.
func (s *website) fetch(keys []string, value []byte) {
	found, err := s.client.GetMulti(keys)
	for _, key := range keys {
		switch {
		case err != nil:
		case found[key] != nil:
			s.hits.Add(1)
		case strings.HasPrefix(key, "hot-"):
			s.hotMisses.Add(1)
		default:
			s.misses.Add(1)
			err = s.client.Set(&memcache.Item{Key: key, Value: value})
		}
	}
}

func (s *website) works(shards float64, pause time.Duration) {
	s.keys.Store(int64(shards * keysInAShard))
	s.pause.Store(int64(pause))
}

// hitRate is that since the last call.
func (s *website) hitRate() float64 {
	hits, misses := s.hits.Swap(0), s.misses.Swap(0)
	return float64(hits) / float64(max(hits+misses, 1))
}

func replicasOf(cache Cache) func() int32 {
	return func() int32 { return *Must(cache.Get()).Spec.Replicas }
}

var _ = Describe("A cache with autoscaling", Label("copies", "autoscaling", "local", "slow"), func() {
	const quick, slow, longEnough = 10 * time.Millisecond, 100 * time.Millisecond, 75 * time.Second
	BeforeEach(func() { ownWorkers() })

	It("follows a working set that triples and shrinks again, with its hot keys", func() {
		cache := ns.ReadyCache("pages", "{replicas: 2, "+autoscaled+", "+onPlacedNodes()+"}")
		s := startSite(cache, 500)
		settlesAt := func(fewest, most int32) {
			GinkgoHelper()
			Eventually(func(g Gomega) {
				Expect(replicasOf(cache)()).To(And(BeNumerically(">=", 2), BeNumerically("<=", 6)), "it has overshot")
				g.Expect(cache.Get()).To(BeReady())
				g.Expect(replicasOf(cache)()).To(And(BeNumerically(">=", fewest), BeNumerically("<=", most)))
				g.Expect(s.hitRate()).To(BeNumerically(">", 0.97))
			}, 6*time.Minute, 5*time.Second).Should(Succeed())
		}
		s.works(1.5, quick)
		Consistently(replicasOf(cache), longEnough, time.Second).Should(BeEquivalentTo(2))

		s.works(4.5, quick)
		settlesAt(5, 6)
		generation, atRest := Must(cache.Get()).Generation, time.Now().Add(30*time.Second)
		Consistently(cache.Get, longEnough, time.Second).Should(HaveField("Generation", generation))
		Expect(audit.Writes(ns.Name, atRest)).To(BeEmpty())

		s.works(1.5, quick)
		settlesAt(2, 3)
		Consistently(replicasOf(cache), 40*time.Second, time.Second).Should(BeElementOf(int32(2), int32(3)))
		Expect(s.hotMisses.Load()).To(BeZero())
		events := Must(cache.Events())
		AddReportEntry("events", strings.Join(events, "\n"))
		Expect(events).To(ContainElement(
			MatchRegexp(`^Normal Autoscaled: Scaling from 2 to \d shards. Of the last \d+ reads`)))
	})

	It("is not scaled while idle, by a cold start, by a flush or by a failover", func() {
		stock := newTwoCopies("replicas: 2, " + autoscaled)
		s, generation := startSite(stock.Cache, 0), Must(stock.Get()).Generation
		stays := func() {
			GinkgoHelper()
			Consistently(stock.Get, longEnough, time.Second).Should(HaveField("Generation", generation))
		}
		stays()
		s.works(1.5, slow)
		stays()
		Expect(s.client.FlushAll()).To(Succeed())
		stays()
		owner, backup := stock.members(0)
		signalling("memcached", syscall.SIGKILL)(owner)
		stays()
		Expect(Must(stock.Get()).Status.Shards[0].Pod).To(Equal(backup.Name))
		s.works(0, slow)
		stays()

		By("being scaled when there is cause")
		s.works(0.3, quick)
		Eventually(replicasOf(stock.Cache), 3*time.Minute).Should(BeEquivalentTo(1))
	})
})

var _ = Describe("A flush of a prefix", Label("copies", "plugin", "insight", "local", "slow"), func() {
	It("takes every such key and no other, in mid-move and from both copies", func() {
		ownWorkers()
		kubectl("", "create", "rolebinding", "editor", "--clusterrole", "edit", "--user", "dev")
		s := newTwoCopies("replicas: 2")
		keys := fill(s.Servers(), 3000)
		giver, _ := s.members(1)
		strikeAt(giver, "Move"+string(steps.Copied), func() { s.Change("{replicas: 1}") }, func() func() {
			Expect(says(plugin("flush", "pages", "--yes", "--prefix", "key-"))).To(HavePrefix("Deleted 3000 keys"))
			Expect(hits(s.Servers(), keys)).To(BeEmpty())
			return func() {}
		})
		s.hasTwoCopies(1)
		Expect(hits(s.Servers(), keys)).To(BeEmpty())
		owner, backup := s.members(0)
		Expect(says(plugin("status", "pages"))).
			To(MatchRegexp(`BACKUP.*\npages-0 +Serving +%s +InSync on %s `, owner.Spec.NodeName, backup.Spec.NodeName))
		signalling("memcached", syscall.SIGKILL)(owner)
		Eventually(s.Get).Should(HaveField("Status.Shards", ConsistOf(HaveField("Pod", backup.Name))))
		s.hasTwoCopies(1)
		Expect(hits(s.Servers(), keys)).To(BeEmpty())
		Expect(s.survived()).To(BeEquivalentTo(1))
	})
})
