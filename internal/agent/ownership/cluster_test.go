package ownership

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/net/dns/dnsmessage"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/shareddir"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/contract"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	SetDefaultEventuallyTimeout(20 * time.Second)
	os.Exit(m.Run())
}

// cluster is Pods on loopback addresses, with real connections and fakes for all else.
type cluster struct {
	*WithT
	t *testing.T
	// layout is zero if clients do the hashing.
	layout  contract.Layout
	timeout time.Duration
	journal journal
	// hosts are the addresses in DNS, by a name's first label.
	hosts sync.Map
	// stall is how long a memcached may take.
	stall time.Duration
}

func newCluster(t *testing.T) *cluster {
	t.Parallel()
	return &cluster{WithT: NewWithT(t), t: t, timeout: time.Minute, stall: 5 * time.Second}
}

type testPod struct {
	*Pod
	cluster   *cluster
	name      peer.Name
	ip        netip.Addr
	dir       shareddir.Dir
	label     string
	memcached *fakeMemcached
	ended     chan error
}

// pod has yet to start.
func (c *cluster) pod(label string, shard int) *testPod {
	dir, err := os.MkdirTemp("", "pod") // the path of t.TempDir can be too long for a socket
	c.Expect(err).NotTo(HaveOccurred())
	p := &testPod{
		cluster: c, name: peer.Name{Namespace: "shop", Cache: "pages", Shard: shard}, dir: shareddir.Dir(dir), label: label,
		ip:        netip.AddrFrom4([4]byte{127, 92, byte(rand.N(256)), byte(1 + rand.N(254))}),
		memcached: &fakeMemcached{keys: map[string]bool{}},
	}
	c.Expect(p.dir.Write("key", make([]byte, 32))).To(Succeed())
	listener, err := net.Listen("unix", p.dir.Path("memcached"))
	c.Expect(err).NotTo(HaveOccurred())
	go p.memcached.serve(listener)
	c.t.Cleanup(func() { _, _ = listener.Close(), os.RemoveAll(dir) })
	return p
}

// load is an agent's start, up to its Run.
func (p *testPod) load() *testPod {
	c := p.cluster
	directory, err := peer.NewDirectory(peer.Options{
		Self: p.name, IP: p.ip, UID: p.label, KeyFile: p.dir.Path("key"),
		ServiceDomain: "invalid.", Resolver: &net.Resolver{PreferGo: true, Dial: c.dialDNS},
	})
	c.Expect(err).NotTo(HaveOccurred())
	p.Pod, err = New(Options{
		Directory: directory, Relay: fakeRelay{p.label, &c.journal}, Dir: p.dir, HasLayout: c.layout.Valid(),
		Memcached: transfer.Server{Socket: p.dir.Path("memcached"), Stall: c.stall},
		Flusher:   noFlushes{}, Watchdog: p.memcached,
		Timing: role.Timing{Scale: contract.GracePeriod, Timeout: c.timeout, DNSTTL: time.Minute},
	}, prometheus.NewRegistry())
	c.Expect(err).NotTo(HaveOccurred())
	return p
}

// start runs the pod, which the operator lists beside the others.
func (p *testPod) start(others ...netip.Addr) *testPod {
	p.load().Report(contract.Notice{Pods: append(others, p.ip), Layout: p.cluster.layout})
	var listeners []net.Listener
	for _, port := range []uint16{contract.PeerPort, contract.LinkPort} {
		listener, err := net.Listen("tcp", netip.AddrPortFrom(p.ip, port).String())
		if err != nil {
			p.cluster.t.Skip("it needs a second loopback address: ", err)
		}
		listeners = append(listeners, listener)
	}
	pod, ended := p.Pod, make(chan error, 1)
	p.ended = ended
	go func() {
		_, err := pod.Run(context.Background(), listeners...)
		ended <- err
	}()
	p.cluster.t.Cleanup(func() {
		pod.mutex.Lock()
		defer pod.mutex.Unlock()
		pod.broken = context.Canceled
	})
	return p
}

func (p *testPod) awaitOwner() *testPod {
	p.cluster.Eventually(func() role.Phase { return p.status().Phase }).Should(Equal(role.Owner))
	p.cluster.hosts.Store(p.name.Cache+"-"+strconv.Itoa(p.name.Shard)+contract.LinkSuffix, p.ip)
	return p
}

// saved is what a restarted agent would find.
func (p *testPod) saved() state {
	saved, _, err := (&stateFile{dir: p.dir}).load()
	p.cluster.Expect(err).NotTo(HaveOccurred())
	return saved
}

// dialDNS answers one query. On a stream, a message follows two bytes that give its length.
func (c *cluster) dialDNS(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	go func() {
		defer server.Close()
		var message dnsmessage.Message
		query := make([]byte, 1500)
		if n, err := server.Read(query); err != nil || message.Unpack(query[2:n]) != nil {
			return
		}
		question := message.Questions[0]
		message.Response, message.Authoritative = true, true
		label, _, _ := strings.Cut(question.Name.String(), ".")
		if ip, known := c.hosts.Load(label); known && question.Type == dnsmessage.TypeA {
			message.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
				Body:   &dnsmessage.AResource{A: ip.(netip.Addr).As4()},
			}}
		}
		reply, _ := message.Pack()
		_, _ = server.Write(append([]byte{0, byte(len(reply))}, reply...))
	}()
	return client, nil
}

// inOrder matches a journal in which the entries first come in this order.
func inOrder(entries ...string) OmegaMatcher {
	return WithTransform(func(all []string) (firsts []string) {
		for _, entry := range all {
			if slices.Contains(entries, entry) && !slices.Contains(firsts, entry) {
				firsts = append(firsts, entry)
			}
		}
		return firsts
	}, Equal(entries))
}
