package holdings

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/plan/scaling"
)

// simPod is what a conversion adds to a simShard.
type simPod struct {
	// unhashed means that the shard's Deployment makes pods with no layout, and plain that such a pod runs.
	unhashed, plain bool
	router          simRouter
	// connected means that a client of the one address has a connection to it.
	connected   bool
	reconnected int64
}

// conversion is a world whose routers are in the shards' pods, and whose spec goes back and forth between sharding:
// Client and Server. Its clients never stop using the list.
type conversion struct {
	*world
	pods [simShards]simPod
	// keepsConnections switches a rule off.
	keepsConnections bool
	conversions      int
}

func newConversion(seed uint64) *conversion {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 1)), now: time.Unix(1000, 0)}
	w.heard = scaling.Observation{Replicas: 1 + w.IntN(simShards), Timeout: time.Hour}
	w.heard.ToClient, w.heard.Generation = true, 1
	c := &conversion{world: w}
	for i := range w.heard.Replicas {
		w.shards, w.heard.Shards = append(w.shards, &simShard{}), append(w.heard.Shards, scaling.Shard{})
		c.pods[i] = simPod{unhashed: true, plain: true}
	}
	return c
}

func (c *conversion) editSpec() {
	c.heard.ToClient, c.heard.Generation = !c.heard.ToClient, c.heard.Generation+1
}

// reconcile hears of one shard, sees every pod, and takes a step.
func (c *conversion) reconcile(i int) {
	pods := c.pods[:len(c.shards)]
	if c.heard.ToClient && !slices.ContainsFunc(pods, func(p simPod) bool { return !p.unhashed }) {
		c.heard.Layout = contract.Layout{}
		return
	}
	if c.heard.Layout.Valid() {
		c.ask(i)
	}
	c.heard.Unhashed = slices.ContainsFunc(pods, func(p simPod) bool { return p.unhashed })
	before := c.heard.Layout
	c.now = c.now.Add(time.Second)
	c.decide()
	if before.Converting() && !c.heard.Layout.Converting() {
		c.conversions++
	}
	if toClient := c.heard.ToClient; c.pods[i].unhashed != toClient && (!toClient || c.heard.ClientsMayHash()) {
		c.replace(i)
	}
}

func (c *conversion) ask(i int) {
	p := &c.pods[i]
	if c.askShard(i); p.plain {
		c.heard.Shards[i] = scaling.Shard{}
	}
	if c.heard.ToClient && !c.heard.OneAddress && c.IntN(2) == 0 {
		p.connected, p.reconnected = c.keepsConnections, c.heard.Generation
	}
	p.router.learn(c.current())
	c.heard.Routers = nil
	for i, p := range c.pods[:len(c.shards)] {
		if c.up(i) != nil {
			c.heard.Routers = append(c.heard.Routers,
				&contract.RouterReport{Layout: p.router.layout, Reconnected: p.reconnected})
		}
	}
}

// replace hands a shard over to the other kind of pod.
func (c *conversion) replace(i int) {
	s, was := c.shards[i], c.pods[i]
	c.pods[i], c.heard.Shards[i] = simPod{unhashed: !was.unhashed}, scaling.Shard{}
	switch {
	case was.plain:
		c.lives++
		s.Machine, s.life, s.sweep = Start(Unhashed(i, c.current())), c.lives, nil
		c.pods[i].router = c.newRouter(i)
	case s.Machine != nil:
		s.Machine, c.pods[i].plain = nil, true
	}
}

func (c *conversion) startPod(i int) {
	switch p := &c.pods[i]; {
	case p.plain || c.up(i) != nil:
	case p.unhashed:
		c.shards[i], p.plain = &simShard{}, true
	default:
		c.start(i)
		*p = simPod{router: c.newRouter(i)}
		c.shards[i].Learn(p.router.layout)
	}
}

// request comes by the list, or to pod i by the one address.
func (c *conversion) request(i, key int) {
	if c.pods[i].connected = c.pods[i].connected || c.heard.OneAddress; !c.pods[i].connected || c.IntN(2) == 0 {
		i = key % len(c.shards)
	}
	switch p, s := &c.pods[i], c.up(i); {
	case p.plain:
		c.use(c.shards[i], key)
	case s != nil:
		p.router.learn(s.State().Latest)
		c.use(c.owner(&p.router, key), key)
		s.Learn(p.router.layout)
	}
}

func (c *conversion) step(withOperator bool) {
	switch i := c.IntN(len(c.shards)); c.IntN(12) {
	case 0, 1:
		c.work(i)
	case 2, 3:
		c.advance(false)
	case 4:
		c.startPod(i)
	case 5, 6:
		if withOperator {
			c.reconcile(i)
		}
	case 7:
		if s := c.up(i); s != nil {
			s.Learn(c.mounted())
		}
	default:
		c.request(i, c.IntN(simKeys))
	}
}

func (c *conversion) fault() {
	i := c.IntN(len(c.shards))
	switch s := c.up(i); c.IntN(7) {
	case 0, 1:
		c.advance(true)
	case 2:
		c.now = c.now.Add(time.Hour)
	case 3:
		c.shards[i].Machine, c.pods[i] = nil, simPod{unhashed: c.pods[i].unhashed}
	case 4, 5:
		if s != nil {
			c.handOver(s)
			c.pods[i] = simPod{router: c.newRouter(i)}
		}
	case 6:
		if s != nil { // which has made no progress in time
			s.Surrender(s.State().Layout.Epoch, s.Due(), 0)
		}
	}
}

// settle reports whether the cache comes to rest as its spec has it.
func (c *conversion) settle() bool {
	for range 100 {
		for range 100 {
			c.step(true)
		}
		allPlain := !slices.ContainsFunc(c.pods[:len(c.shards)], func(p simPod) bool { return !p.plain })
		if c.heard.ToClient && allPlain || c.atRest() {
			return true
		}
	}
	return false
}

// run changes the spec at any moment, so most changes are taken back halfway.
func (c *conversion) run() {
	for step := range 3 * simSteps {
		switch {
		case c.IntN(400) == 0 || step == 50:
			c.editSpec()
		case c.IntN(25) == 0:
			c.fault()
		}
		c.step(step%100 < 80)
	}
}

func TestNoHistoryOfConversionsBringsAnOldValueBack(t *testing.T) {
	t.Parallel()
	conversions := 0
	for seed := range *seeds {
		c := newConversion(seed)
		c.run()
		if settled := c.settle(); c.stale > 0 || !settled {
			t.Fatalf("seed %d: %d stale reads; came to rest: %v", seed, c.stale, settled)
		}
		conversions += c.conversions
	}
	if conversions < int(*seeds) {
		t.Errorf("only %d conversions were finished", conversions)
	}
}

func TestAConversionWithNoFaultLosesNoKey(t *testing.T) {
	t.Parallel()
	for seed := range *seeds / 10 {
		c := newConversion(seed)
		c.settle()
		c.editSpec()
		if settled := c.settle(); c.stale+c.misses > 0 || !settled || c.conversions != 1 {
			t.Fatalf("seed %d: %d stale reads, %d misses; came to rest: %v", seed, c.stale, c.misses, settled)
		}
	}
}

func TestTheSimulationNoticesARuleOfConversionsThatIsSwitchedOff(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*conversion){
		"leftovers go first":                        func(c *conversion) { c.keepsLeftovers = true },
		"a giver that starts empty has surrendered": func(c *conversion) { c.trustsItsCopy = true },
		"a taker deletes an unfinished copy":        func(c *conversion) { c.keepsUnfinishedCopies = true },
		"the one address closes first":              func(c *conversion) { c.keepsConnections = true },
	} {
		stale := 0
		for seed := uint64(0); seed < 10_000 && stale == 0; seed++ {
			c := newConversion(seed)
			change(c)
			c.run()
			stale = c.stale
		}
		if stale == 0 {
			t.Errorf("nothing is stale without the rule that %s", name)
		}
	}
}
