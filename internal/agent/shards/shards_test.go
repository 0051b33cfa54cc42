package shards

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/contract"
)

func TestACallWaitsLongerForABusyPodThanForAConnection(t *testing.T) {
	g := NewWithT(t)
	pod := netip.MustParseAddr("127.0.91.53")
	listener, err := net.Listen("tcp", netip.AddrPortFrom(pod, contract.LinkPort).String())
	if err != nil {
		t.Skip("it needs a second loopback address: ", err)
	}
	d := &Directory{
		Cache: "pages", Domain: "invalid.", Key: &peer.Key{File: filepath.Join(t.TempDir(), "key")},
		Resolver: &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("no DNS")
		}},
	}
	g.Expect(os.WriteFile(d.Key.File, make([]byte, 32), 0o600)).To(Succeed())
	d.update(0, func(e *entry) { e.owner = pod })
	go peer.Serve(t.Context(), listener, d.Identity(0), func(conn *peer.Conn, _ Call) {
		time.Sleep(connectTimeout * 11 / 10)
		_ = peer.Send(conn, Answer{Pod: pod, State: &holdings.State{}})
	})

	conn, answer, err := d.Call(t.Context(), 0, Call{Purpose: ToAsk})
	g.Expect(err).NotTo(HaveOccurred())
	conn.Cut()
	g.Expect(answer.Pod).To(Equal(pod))
}
