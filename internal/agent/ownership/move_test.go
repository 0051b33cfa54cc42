package ownership

import (
	"slices"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/contract"
)

var (
	oneShard = contract.Layout{Epoch: 1, Step: contract.Done, From: 1, To: 1}
	growing  = contract.Layout{Epoch: 2, Step: contract.Begun, From: 1, To: 2}
)

// keysOf are those of a hundred that belong to one of two shards.
func keysOf(shard int) (keys []string) {
	for i := range 100 {
		if key := strconv.Itoa(i); holdings.HashOf([]byte(key)).Shard(2) == shard {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// fullShard is the only one of its cache.
func (c *cluster) fullShard() *testPod {
	c.layout = oneShard
	p := c.pod("giver", 0).start().awaitOwner()
	p.Report(contract.Notice{Layout: oneShard})
	p.memcached.set(slices.Concat(keysOf(0), keysOf(1))...)
	return p
}

func (p *testPod) taken() contract.Outcome { return p.saved().Holdings.Taken }

func TestAMoveSurrendersBeforeItGrantsAndThenSweeps(t *testing.T) {
	c := newCluster(t)
	giver := c.fullShard()
	taker := c.pod("taker", 1).start().awaitOwner()
	giver.Learn(growing)

	c.Eventually(giver.memcached.list).Should(Equal(keysOf(0)))
	c.Expect(taker.memcached.list()).To(Equal(keysOf(1)))
	c.Expect(c.journal.all()).To(inOrder("giver holds", "giver surrendered [1]", "taker granted [0]", "giver resumes"))
	c.Expect(taker.taken()).To(And(HaveField("Result", contract.Moved), HaveField("Items", int64(len(keysOf(1))))))
	c.Eventually(giver.saved).Should(HaveField("Holdings.Clean", true))
}

func TestAGiverThatMakesNoProgressPassesItsKeysEmpty(t *testing.T) {
	c := newCluster(t)
	c.timeout = 500 * time.Millisecond
	giver := c.fullShard()
	taker := c.pod("taker", 1).start().awaitOwner()
	giver.memcached.mutex.Lock()
	giver.memcached.unlisted = true
	giver.memcached.mutex.Unlock()
	giver.Learn(growing)

	c.Eventually(taker.taken).Should(HaveField("Result", contract.Empty))
	c.Expect(giver.saved().Holdings.Surrendered).To(ConsistOf(1))
	c.Expect(taker.memcached.list()).To(BeEmpty())
}

func TestACopyThatMemcachedCarriesOutLateRevivesNothing(t *testing.T) {
	c := newCluster(t)
	giver := c.fullShard()
	c.stall = 300 * time.Millisecond
	taker := c.pod("taker", 1)
	taker.memcached.late = make(chan struct{})
	taker.start().awaitOwner()
	giver.Learn(growing)

	c.Eventually(taker.memcached.waiting.Load).Should(BeTrue())
	for _, key := range keysOf(1)[1:] {
		giver.memcached.reply([]string{"md", key})
	}
	c.Consistently(taker.saved, 5*c.stall).Should(HaveField("Holdings.Granted", BeEmpty()))
	close(taker.memcached.late)
	c.Eventually(taker.taken).Should(HaveField("Result", contract.Moved))
	c.Consistently(taker.memcached.list).Should(Equal(keysOf(1)[:1]))
}

func TestAFencedGiverPassesNoKeys(t *testing.T) {
	c := newCluster(t)
	c.timeout = 500 * time.Millisecond
	giver := c.fullShard()
	taker := c.pod("taker", 1).start().awaitOwner()
	c.Expect(taker.dir.Write(contract.FencedKey, []byte(`[{"uid": "giver"}]`))).To(Succeed())
	giver.Learn(growing)

	c.Eventually(giver.memcached.list).Should(Equal(keysOf(0)))
	c.Expect(taker.memcached.list()).To(BeEmpty())
	c.Expect(taker.saved().Holdings.Granted).To(BeEmpty())
}

func TestASuccessorGoesOnWithTheMoveThatItsPredecessorOwed(t *testing.T) {
	c := newCluster(t)
	giver := c.fullShard()
	giver.Learn(growing)
	successor := c.pod("successor", 0).start(giver.ip).awaitOwner()
	c.Expect(giver.saved().Holdings).To(BeNil())

	taker := c.pod("taker", 1).start().awaitOwner()
	c.Eventually(successor.memcached.list).Should(Equal(keysOf(0)))
	c.Expect(taker.memcached.list()).To(Equal(keysOf(1)))
}

func TestContentsThatComeWithNoHoldingsAreSwept(t *testing.T) {
	c := newCluster(t)
	old := c.pod("old", 0).start().awaitOwner()
	old.memcached.set("a")
	c.layout = oneShard
	successor := c.pod("new", 0).start(old.ip).awaitOwner()
	c.Eventually(successor.saved).Should(HaveField("Holdings.Void", false))
	c.Expect(successor.memcached.list()).To(BeEmpty())
}
