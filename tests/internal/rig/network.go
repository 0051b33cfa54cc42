package rig

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/example/memcached-operator/internal/contract"
)

// Cut makes the network between the agents drop everything. Clients still reach each pod.
func (s *Shard) Cut() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.mended = make(chan struct{})
}

// Mend undoes Cut. What was sent meanwhile arrives late.
func (s *Shard) Mend() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	close(s.mended)
}

// StopDNS makes every lookup fail from now on.
func (s *Shard) StopDNS() { s.dns.down.Store(true) }

// peerPort is where agents listen, behind a proxy on the port that they dial unless the link is direct.
func (s *Shard) peerPort() uint16 {
	if s.options.DirectLink {
		return contract.PeerPort
	}
	return contract.PeerPort + 10
}

func (s *Shard) linkPort() uint16 { return s.peerPort() + contract.LinkPort - contract.PeerPort }

func (s *Shard) listen(ip netip.Addr, port uint16) net.Listener {
	listener, err := net.Listen("tcp", netip.AddrPortFrom(ip, port).String())
	if err != nil {
		s.t.Fatal(err)
	}
	return listener
}

func listenForPeers(ip netip.Addr) (net.Listener, error) {
	return net.Listen("tcp", netip.AddrPortFrom(ip, contract.PeerPort).String())
}

func (s *Shard) proxy(ctx context.Context, listener net.Listener, target func() (string, bool)) {
	wire{delay: s.options.Delay, await: s.awaitLink}.serve(ctx, listener, target)
}

func (s *Shard) awaitLink() {
	s.mutex.Lock()
	mended := s.mended
	s.mutex.Unlock()
	select {
	case <-mended:
	case <-s.ctx.Done():
	}
}

// nameServer answers for the shard's three names, and caches each answer as a cluster's DNS does.
type nameServer struct {
	address string
	down    atomic.Bool
	cache   map[string]cachedAnswer
}

type cachedAnswer struct {
	at  time.Time
	ips []netip.Addr
}

func (s *Shard) serveDNS() *nameServer {
	conn, err := net.ListenPacket("udp", netip.AddrPortFrom(s.service, 0).String())
	if err != nil {
		s.t.Fatal(err)
	}
	context.AfterFunc(s.ctx, func() { _ = conn.Close() })
	n := &nameServer{address: conn.LocalAddr().String(), cache: map[string]cachedAnswer{}}
	s.running.Go(func() {
		for buffer := make([]byte, 1500); ; {
			size, from, err := conn.ReadFrom(buffer)
			if err != nil {
				return
			}
			var message dnsmessage.Message
			if message.Unpack(buffer[:size]) == nil && len(message.Questions) == 1 {
				n.answer(&message, s.lookUp)
				reply, _ := message.Pack()
				_, _ = conn.WriteTo(reply, from)
			}
		}
	})
	return n
}

func (n *nameServer) answer(message *dnsmessage.Message, lookUp func(string) []netip.Addr) {
	question := message.Questions[0]
	name := question.Name.String()
	if time.Since(n.cache[name].at) > dnsTTL {
		n.cache[name] = cachedAnswer{time.Now(), lookUp(name)}
	}
	message.Response, message.Authoritative, message.Additionals = true, true, nil
	switch ips := n.cache[name].ips; {
	case n.down.Load():
		message.RCode = dnsmessage.RCodeServerFailure
	case len(ips) == 0:
		message.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		for _, ip := range ips {
			message.Answers = append(message.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
				Body:   &dnsmessage.AResource{A: ip.As4()},
			})
		}
	}
}

func (s *Shard) domain() string { return s.options.Namespace + "." + serviceDomain }

func (s *Shard) lookUp(name string) (ips []netip.Addr) {
	if s.options.Mislead != nil {
		ips = s.options.Mislead(name)
	}
	if s.cache != nil {
		isLink := strings.Contains(name, contract.LinkSuffix+".")
		if isLink && len(ips) > 0 {
			return ips
		}
		for _, other := range s.cache.Shards() {
			if name == s.cache.linkName(other)+"."+s.domain() {
				return other.linkAddresses()
			}
		}
		if isLink {
			return nil
		}
	}
	s.mutex.Lock()
	deleted := s.deleted
	s.mutex.Unlock()
	var pods []*Pod
	switch {
	case deleted:
	case name == s.name+"."+s.domain():
		return append(ips, s.service)
	case name == s.name+"-peer."+s.domain():
		pods = s.podsThat(func(p *Pod) bool { return !p.spec.Plain })
	case name == s.name+".pages-headless."+s.domain(), name == "pages-headless."+s.domain():
		pods = s.podsThat((*Pod).serving)
	}
	for _, p := range pods {
		ips = append(ips, p.IP)
	}
	return ips
}

// linkAddresses bypass the Service when links are direct: here it is a proxy, which a cluster's is not.
func (s *Shard) linkAddresses() (ips []netip.Addr) {
	if !s.options.DirectLink {
		return []netip.Addr{s.service}
	}
	for _, p := range s.podsThat((*Pod).serving) {
		ips = append(ips, p.IP)
	}
	return ips
}
