package rig

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/plan/scaling"
)

// mountLag is how often a running pod's copy of the layout is brought up to date.
const mountLag = 3 * time.Second

// Cache is shards behind routers, or with a router in each. It scales by the operator's own decisions.
type Cache struct {
	// Routers are pods behind one Service, as those of a shard are.
	Routers *Shard

	t       testing.TB
	options Options
	spec    Spec
	// hasRouters means that clients connect to Routers.
	hasRouters bool
	atRest     atomic.Bool
	// unattended is set while the operator is stopped.
	unattended atomic.Bool

	mutex    sync.Mutex
	layout   contract.Layout
	replicas int
	shards   []*Shard
	// conversion has the spec's sharding, and what clients are told.
	conversion scaling.Conversion
	// prepare sees each new shard's first pod.
	prepare func(shard int, p *Pod)
}

// NewCache returns once the cache serves. spec is that of the routers too. With none, each shard has its own.
func NewCache(t testing.TB, options Options, spec Spec, shards, routers int) *Cache {
	t.Helper()
	c := StartCache(t, options, spec, shards, routers)
	c.AwaitRest()
	return c
}

// StartCache is NewCache that does not wait.
func StartCache(t testing.TB, options Options, spec Spec, shards, routers int) *Cache {
	t.Helper()
	c := &Cache{t: t, options: options.withDefaults(t), spec: spec, hasRouters: routers > 0, replicas: shards}
	c.Routers = newShard(t, c.options, "", c)
	c.reconcile()
	for range routers {
		c.Routers.start(spec, 0)
	}
	return c
}

// Dial connects as a client of the cache's Service does.
func (c *Cache) Dial(ctx context.Context) (net.Conn, error) {
	if c.hasRouters {
		return c.Routers.Dial(ctx)
	}
	shards := slices.DeleteFunc(c.Shards(), func(s *Shard) bool { return len(s.podsThat((*Pod).Ready)) == 0 })
	if len(shards) == 0 {
		return nil, errNoEndpoint
	}
	return shards[rand.IntN(len(shards))].Dial(ctx)
}

// linkName is that of the Service with a shard's ports for agents.
func (c *Cache) linkName(s *Shard) string {
	if c.hasRouters {
		return s.name + contract.LinkSuffix
	}
	return s.name
}

// Fronts are the pods that clients connect to.
func (c *Cache) Fronts() []*Pod {
	pods := c.Routers.Pods()
	if !c.hasRouters {
		for _, s := range c.Shards() {
			pods = append(pods, s.Pods()...)
		}
	}
	return pods
}

// SetSpec changes that of the shards which scaling adds from now on.
func (c *Cache) SetSpec(spec Spec) { c.spec = spec }

// Layout is the one on record.
func (c *Cache) Layout() contract.Layout {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.layout
}

// Shards are those that exist.
func (c *Cache) Shards() []*Shard {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.shards)
}

// Pod is a shard's newest.
func (c *Cache) Pod(shard int) *Pod {
	pods := c.Shards()[shard].Pods()
	return pods[len(pods)-1]
}

// Scale changes the spec. The operator acts on that while the test is in Await.
func (c *Cache) Scale(replicas int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.replicas = replicas
	c.atRest.Store(false)
}

// OnNewShard has prepare see the first pod of each further shard.
func (c *Cache) OnNewShard(prepare func(shard int, p *Pod)) { c.prepare = prepare }

// StopOperator leaves the agents to themselves, until resume is called.
func (c *Cache) StopOperator() (resume func()) {
	c.unattended.Store(true)
	return func() { c.unattended.Store(false) }
}

// Await plays the operator until the condition comes true.
func (c *Cache) Await(what string, condition func() bool) {
	c.t.Helper()
	c.Routers.Await(what, func() bool {
		if !c.unattended.Load() {
			c.reconcile()
		}
		return condition()
	})
}

// AwaitRest waits until the cache has the shards that it was asked for, and every router reaches them.
func (c *Cache) AwaitRest() {
	c.t.Helper()
	c.Await("the cache is at rest", func() bool {
		return c.atRest.Load() && !slices.ContainsFunc(c.Shards(), (*Shard).IsChanging) &&
			!slices.ContainsFunc(c.Fronts(), func(p *Pod) bool {
				if p.spec.Unhashed {
					return false
				}
				report := p.Report().Router
				if p.spec.Copies < 2 || c.hasRouters {
					report = p.ask(contract.Notice{Pods: []netip.Addr{p.IP}, Layout: c.Layout()}).Router
				}
				return !p.serving() || report == nil || report.Unreached > 0
			})
	})
}

func (c *Cache) reconcile() {
	shards, routers := c.Shards(), c.Fronts()
	c.mutex.Lock()
	o := scaling.Observation{Layout: c.layout, Replicas: c.replicas, Timeout: c.options.Grace * 3 / 4}
	o.Conversion = c.conversion
	c.mutex.Unlock()
	for _, s := range shards {
		seen := scaling.Shard{Absent: len(s.Pods()) == 0}
		for _, p := range s.podsThat((*Pod).isCounted) {
			seen.Holdings, seen.Leftovers = cmp.Or(seen.Holdings, p.Report().Holdings), seen.Leftovers || p.Report().Leftovers
			o.Unhashed = o.Unhashed || p.spec.Unhashed
		}
		s.keepCopies()
		o.Replacing = o.Replacing || len(s.Pods()) > 1
		o.Shards = append(o.Shards, seen)
	}
	for _, p := range routers {
		if !p.spec.Unhashed && p.isCounted() {
			o.Routers = append(o.Routers, p.Report().Router)
		}
	}
	if c.hasList(o) {
		return
	}
	d := scaling.Decide(o, time.Now())
	c.atRest.Store(o.AtRest())
	defer c.replacePods(o)

	c.mutex.Lock()
	c.conversion.OneAddress = d.OneAddress
	c.layout, c.shards = d.Layout, shards[:min(len(shards), d.Shards)]
	c.mutex.Unlock()
	for _, s := range shards[min(len(shards), d.Shards):] {
		for _, p := range s.Pods() {
			p.Retire()
		}
		s.Delete()
	}
	c.addShards(d.Shards)
}

func (c *Cache) addShards(upTo int) {
	for number := len(c.Shards()); number < upTo; number++ {
		s := newShard(c.t, c.options, fmt.Sprint(cacheName, "-", number), c)
		c.mutex.Lock()
		c.shards = append(c.shards, s)
		c.mutex.Unlock()
		if p := s.Roll(c.spec); c.prepare != nil {
			c.prepare(number, p)
		}
	}
}

// mountLayout is the kubelet's part.
func (p *Pod) mountLayout() {
	text, _ := json.Marshal(p.shard.cache.Layout())
	if os.WriteFile(p.path("layout.partial"), text, 0o600) == nil {
		_ = os.Rename(p.path("layout.partial"), p.path("layout"))
	}
}

func (p *Pod) keepLayoutMounted(ctx context.Context) {
	for {
		select {
		case <-time.After(mountLag):
			p.mountLayout()
		case <-ctx.Done():
			return
		}
	}
}
