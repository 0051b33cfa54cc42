package peer

import (
	"context"
	"net"
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/net/dns/dnsmessage"
)

// zone gives a name's address in each family.
type zone func(name string) (v4, v6 netip.Addr)

func (z zone) resolver() *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go z.answer(server)
		return client, nil
	}}
}

// answer is for one query. On a stream, a message follows two bytes that give its length.
func (z zone) answer(conn net.Conn) {
	defer conn.Close()
	var message dnsmessage.Message
	query := make([]byte, 1500)
	if n, err := conn.Read(query); err != nil || message.Unpack(query[2:n]) != nil {
		return
	}
	question := message.Questions[0]
	v4, v6 := z(question.Name.String())
	message.Response, message.Authoritative = true, true
	message.Answers = []dnsmessage.Resource{{
		Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
		Body: map[dnsmessage.Type]dnsmessage.ResourceBody{
			dnsmessage.TypeA: &dnsmessage.AResource{A: v4.As4()}, dnsmessage.TypeAAAA: &dnsmessage.AAAAResource{AAAA: v6.As16()},
		}[question.Type],
	}}
	reply, _ := message.Pack()
	_, _ = conn.Write(append([]byte{0, byte(len(reply))}, reply...))
}

func TestADualStackPodFindsItselfWhicheverFamilyComesFirst(t *testing.T) {
	v4, v6 := netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("2001:db8::1")
	resolver := zone(func(string) (_, _ netip.Addr) { return v4, v6 }).resolver()
	for _, self := range []netip.Addr{v4, v6} {
		d := &Directory{options: Options{IP: self, Resolver: resolver}}
		NewWithT(t).Expect(d.Resolve(t.Context(), "pages-0-peer.invalid.")).To(ConsistOf(self))
	}
}

func TestAWildcardInASearchDomainIsNotTakenForAPod(t *testing.T) {
	pod, stranger := netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("198.51.100.1")
	for shortName, want := range map[netip.Addr][]netip.Addr{pod: {pod}, stranger: {}} {
		d := &Directory{options: Options{
			Self: pages0, IP: pod, ServiceDomain: "svc", ResolvConf: "search shop.svc.k8s.example wild.example",
			Resolver: zone(func(name string) (_, _ netip.Addr) {
				if name == "pages-headless.shop.svc.k8s.example." {
					return pod, pod
				}
				return shortName, shortName
			}).resolver(),
		}}
		NewWithT(t).Expect(d.Serving(t.Context())).To(Equal(want))
	}
}

func TestAShardsHosts(t *testing.T) {
	const resolvConf = "nameserver 10.96.0.10\nsearch shop.svc.k8s.example svc.k8s.example k8s.example\noptions ndots:5\n"
	g := NewWithT(t)
	self, err := ShardName("shop", "my-pages-12")
	g.Expect(err).NotTo(HaveOccurred())
	for conf, domain := range map[string]string{"": ".shop.svc", resolvConf: ".shop.svc.k8s.example."} {
		d := &Directory{options: Options{Self: self, ServiceDomain: "svc", ResolvConf: conf}}
		g.Expect(d.Hosts()).To(Equal(Hosts{
			Service: "my-pages-12" + domain, Link: "my-pages-12-link" + domain, Listed: "my-pages-12-peer" + domain,
		}))
	}
}

func TestANamespaceCalledSvc(t *testing.T) {
	NewWithT(t).Expect(fullDomain("svc.svc", "search svc.svc.cluster.local svc.cluster.local cluster.local")).
		To(Equal("svc.svc.cluster.local."))
}

func TestAShardsNameEndsInItsNumber(t *testing.T) {
	for _, name := range []string{"", "pages", "7", "-7", "pages-"} {
		NewWithT(t).Expect(ShardName("shop", name)).Error().To(HaveOccurred(), name)
	}
}
