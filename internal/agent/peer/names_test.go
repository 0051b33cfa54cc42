package peer

import (
	"context"
	"net"
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/net/dns/dnsmessage"
)

// answerInBothFamilies answers one query. On a stream, a message follows two bytes that give its length.
func answerInBothFamilies(conn net.Conn, v4, v6 netip.Addr) {
	defer conn.Close()
	var message dnsmessage.Message
	query := make([]byte, 1500)
	if n, err := conn.Read(query); err != nil || message.Unpack(query[2:n]) != nil {
		return
	}
	question := message.Questions[0]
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
	resolver := &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go answerInBothFamilies(server, v4, v6)
		return client, nil
	}}
	for _, self := range []netip.Addr{v4, v6} {
		d := &Directory{options: Options{IP: self, Resolver: resolver}}
		NewWithT(t).Expect(d.Resolve(t.Context(), "pages-0-peer.invalid.")).To(ConsistOf(self))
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
