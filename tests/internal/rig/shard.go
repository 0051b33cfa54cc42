// Package rig runs one shard, or a cache of several, on loopback addresses: real agents and real memcached, with
// stand-ins for the kubelet, the Deployment, the Services, DNS and the operator.
package rig

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/must"
)

const (
	cacheName     = "pages"
	serviceDomain = "svc.test."
	tick          = 50 * time.Millisecond
	dnsTTL        = 500 * time.Millisecond
)

// The ports of every pod.
const (
	ClientPort = 11311
	TLSPort    = 11312
)

var errNoEndpoint = errors.New("the Service has no endpoint")

// Options describe a shard's cluster.
type Options struct {
	// Agent is the program.
	Agent string
	// Grace defaults to 12 s. The agents' timeout is three quarters of it, and their short waits shrink with it.
	Grace time.Duration
	// DirectLink lets agents talk with no proxy between them, so that their link cannot be cut.
	DirectLink bool
	// Delay is what that proxy adds each way.
	Delay time.Duration
	// Namespace defaults to shop, and KeyFile to a new key.
	Namespace, KeyFile string
	// Mislead sees each name that an agent looks up. Any addresses that it returns are added to a shard's pods, and
	// replace those of a link's Service.
	Mislead func(name string) []netip.Addr
}

func (o Options) withDefaults(t testing.TB) Options {
	o.Grace, o.Namespace = cmp.Or(o.Grace, 12*time.Second), cmp.Or(o.Namespace, "shop")
	if o.KeyFile == "" {
		o.KeyFile = NewKey(t)
	}
	return o
}

// Shard ends with its test.
type Shard struct {
	t       testing.TB
	options Options
	ctx     context.Context
	running sync.WaitGroup
	// name is empty for the routers, and cache is nil without them.
	name    string
	cache   *Cache
	service netip.Addr
	dns     *nameServer
	// unattended is set once the operator has stopped.
	unattended atomic.Bool

	mutex    sync.Mutex
	pods     []*Pod
	revision int
	deleted  bool
	// spec is that of the revision. failover is the operator's record.
	spec     Spec
	failover contract.Failover
	// mended is open while the link is cut.
	mended chan struct{}
}

// New returns a shard with no pod.
func New(t testing.TB, options Options) *Shard {
	t.Helper()
	return newShard(t, options.withDefaults(t), cacheName+"-0", nil)
}

func newShard(t testing.TB, options Options, name string, cache *Cache) *Shard {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	s := &Shard{t: t, options: options, ctx: ctx, name: name, cache: cache, mended: make(chan struct{})}
	close(s.mended)

	// Holding the Service's port reserves the whole range of addresses, also from other test processes.
	var listener net.Listener
	for attempt := 0; listener == nil; attempt++ {
		s.service = netip.AddrFrom4([4]byte{127, byte(100 + mathrand.IntN(100)), byte(mathrand.IntN(256)), 1})
		var err error
		if listener, err = listenForPeers(s.service); err != nil && attempt == 10 {
			t.Fatal(err)
		}
	}
	s.running.Go(func() { s.proxy(ctx, listener, func() (string, bool) { return s.endpoint(s.peerPort()) }) })
	if cache != nil {
		links := s.listen(s.service, contract.LinkPort)
		s.running.Go(func() { s.proxy(ctx, links, func() (string, bool) { return s.endpoint(s.linkPort()) }) })
	}
	s.dns = s.serveDNS()
	s.running.Go(func() { s.every(s.scaleDown) })
	s.running.Go(func() { s.every(s.askAgents) })
	t.Cleanup(func() {
		cancel()
		s.running.Wait()
	})
	return s
}

// NewKey returns the path of a new handover key.
func NewKey(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, []byte(rand.Text()), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Restored are the options of a copy that a backup tool has made in another namespace, Secret and all.
func (s *Shard) Restored(namespace string) Options {
	s.t.Helper()
	options := s.options
	options.Namespace, options.KeyFile = namespace, NewKey(s.t)
	key, err := os.ReadFile(s.options.KeyFile)
	must.Succeed(s.t, err)
	must.Succeed(s.t, os.WriteFile(options.KeyFile, key, 0o600))
	return options
}

// Roll changes the Deployment's template, and returns the new pod. Once that is ready, the others are deleted.
func (s *Shard) Roll(spec Spec) *Pod {
	s.t.Helper()
	s.mutex.Lock()
	s.revision, s.spec = len(s.pods)+1, spec
	revision := s.revision
	s.mutex.Unlock()
	return s.start(spec, revision)
}

// Revert changes the template back to that of an earlier pod.
func (s *Shard) Revert(to *Pod) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.revision = to.revision
}

// Evict deletes a pod, and returns the one that its ReplicaSet starts in its place.
func (s *Shard) Evict(p *Pod) *Pod {
	s.t.Helper()
	p.Delete()
	return s.startIn(p.second, p.spec, p.revision)
}

// Delete removes the shard: its Services, their names and its pods.
func (s *Shard) Delete() {
	s.mutex.Lock()
	s.deleted = true
	s.mutex.Unlock()
	for _, p := range s.Pods() {
		p.Delete()
	}
}

// Dial connects as a client of the Service does.
func (s *Shard) Dial(ctx context.Context) (net.Conn, error) { return s.DialPort(ctx, ClientPort) }

// DialPort is Dial for any port.
func (s *Shard) DialPort(ctx context.Context, port uint16) (net.Conn, error) {
	address, ok := s.endpoint(port)
	if !ok {
		return nil, errNoEndpoint
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// Await fails the test unless the condition comes true within three grace periods.
func (s *Shard) Await(what string, condition func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(3 * s.options.Grace); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// AwaitOnly waits until p owns the shard and is ready, and every other pod has ended.
func (s *Shard) AwaitOnly(p *Pod) {
	s.t.Helper()
	s.Await(fmt.Sprintf("%s is the only pod", p.IP), func() bool {
		return p.Ready() && len(s.podsThat(func(other *Pod) bool { return other != p })) == 0
	})
	s.Await(fmt.Sprintf("%s owns the shard", p.IP), func() bool { return p.Metric(`phase{phase="Owner"}`) == 1 })
}

// endpoint picks a pod as kube-proxy does: any that is ready, and a terminating one only if there is no other.
func (s *Shard) endpoint(port uint16) (string, bool) {
	pods := s.podsThat((*Pod).serving)
	if len(pods) == 0 {
		pods = s.podsThat((*Pod).Ready)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(pods) == 0 || s.deleted {
		return "", false
	}
	return netip.AddrPortFrom(pods[mathrand.IntN(len(pods))].IP, port).String(), true
}

// scaleDown is the Deployment's part: an outdated pod goes once another can take its place.
func (s *Shard) scaleDown() {
	s.mutex.Lock()
	revision, pods := s.revision, slices.Clone(s.pods) // together, or a pod that is rolled meanwhile looks outdated
	s.mutex.Unlock()
	pods = slices.DeleteFunc(pods, (*Pod).Ended)
	for _, p := range pods {
		if p.revision != revision && slices.ContainsFunc(pods, func(next *Pod) bool {
			return next.second == p.second && next.revision == revision && next.serving()
		}) {
			p.Delete()
		}
	}
}

// Pods are those that have not ended, the oldest first.
func (s *Shard) Pods() []*Pod { return s.podsThat(func(*Pod) bool { return true }) }

// podsThat lists pods that have not ended.
func (s *Shard) podsThat(match func(*Pod) bool) []*Pod {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(s.pods), func(p *Pod) bool { return p.Ended() || !match(p) })
}

func (s *Shard) every(work func()) {
	for ; s.ctx.Err() == nil; time.Sleep(tick) {
		work()
	}
}
