package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/contract"
)

const sharedKey, otherKey = "0123456789abcdef0123456789abcdef", "fedcba9876543210fedcba9876543210"

var (
	pages0, pages1 = Name{"shop", "pages", 0}, Name{"shop", "pages", 1}
	pagesRouter    = Name{"shop", "pages", NoShard}
	somePod        = role.Status{Pod: netip.MustParseAddr("192.0.2.1"), Phase: role.Standby}
)

// directory has no DNS.
func directory(t *testing.T, self Name, key string) *Directory {
	t.Helper()
	file := filepath.Join(t.TempDir(), "key")
	NewWithT(t).Expect(os.WriteFile(file, []byte(key), 0o600)).To(Succeed())
	d, err := NewDirectory(Options{
		Self: self, KeyFile: file, ServiceDomain: "invalid.",
		Resolver: &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("no DNS")
		}},
	})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return d
}

type handler struct {
	answer func(*Call)
	knows  bool
}

func (h handler) Answer(call *Call)             { h.answer(call) }
func (h handler) Knows(string, netip.Addr) bool { return h.knows }

var accepting = handler{answer: func(call *Call) { _ = call.Reply(Answer{Accepted: true}) }}

// listen opens both ports at a loopback address of their own.
func listen(t *testing.T) (at netip.Addr, listeners []net.Listener) {
	t.Helper()
	at = netip.AddrFrom4([4]byte{127, 91, byte(rand.N(256)), byte(1 + rand.N(254))})
	for _, port := range []uint16{contract.PeerPort, contract.LinkPort} {
		listener, err := net.Listen("tcp", netip.AddrPortFrom(at, port).String())
		if err != nil {
			t.Skip("it needs a second loopback address: ", err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		listeners = append(listeners, listener)
	}
	return at, listeners
}

func serve(t *testing.T, d *Directory, pod Handler) netip.Addr {
	t.Helper()
	at, listeners := listen(t)
	for _, listener := range listeners {
		go d.Serve(t.Context(), listener, pod)
	}
	return at
}

// servePod answers as the owner if via is not valid.
func servePod(t *testing.T, uid string, via *netip.Addr) netip.Addr {
	t.Helper()
	return serve(t, directory(t, pages0, sharedKey), handler{answer: func(call *Call) {
		at := netip.MustParseAddrPort(call.Conn.LocalAddr().String()).Addr()
		answer := Answer{UID: uid, Status: role.Status{Pod: at, Phase: role.Owner}, State: &holdings.State{}}
		if via != nil {
			answer.Status.Phase, answer.Status.Via, answer.State = role.Standby, *via, nil
		}
		_ = call.Reply(answer)
	}})
}

func closed(conn *Conn, answer Answer, err error) (Answer, error) {
	if err == nil {
		conn.Cut()
	}
	return answer, err
}

func TestWhatACallerMakesOfThePodAtAnAddress(t *testing.T) {
	for name, test := range map[string]struct {
		there Name
		key   string
		want  error
	}{
		"its own shard":                  {pages0, sharedKey, nil},
		"another key":                    {pages0, otherKey, ErrWrongKey},
		"another shard":                  {pages1, sharedKey, ErrStranger},
		"a copy in another namespace":    {Name{"staging", "pages", 0}, sharedKey, ErrStranger},
		"another cache with its own key": {Name{"shop", "carts", 0}, otherKey, ErrStranger},
	} {
		at := serve(t, directory(t, test.there, test.key), accepting)
		_, err := closed(directory(t, pages0, sharedKey).CallPod(t.Context(), at.String(), Hello{}))
		if !errors.Is(err, test.want) {
			t.Errorf("%s: got %v; want %v", name, err, test.want)
		}
	}
}

// The caller would hang up first, so here it checks nothing.
func TestWhomAPodAnswers(t *testing.T) {
	at := serve(t, directory(t, pages0, sharedKey), accepting)
	for name, test := range map[string]struct {
		caller Name
		key    string
		hello  Hello
		change func(*tls.Config)
		want   bool
	}{
		"its shard's survey":   {caller: pages0, key: sharedKey, hello: Hello{Purpose: ToAsk, From: somePod}, want: true},
		"a router":             {caller: pagesRouter, key: sharedKey, hello: Hello{Purpose: ToRoute}, want: true},
		"a giver":              {caller: pages1, key: sharedKey, hello: Hello{Purpose: ToGive, Giver: 1}, want: true},
		"another key":          {caller: pages0, key: otherKey},
		"another namespace":    {caller: Name{"staging", "pages", 0}, key: sharedKey},
		"another shard's take": {caller: pages1, key: sharedKey, hello: Hello{Purpose: ToTake, From: somePod}},
		"a take by nobody":     {caller: pages0, key: sharedKey, hello: Hello{Purpose: ToTake}},
		"a misnumbered giver":  {caller: pages1, key: sharedKey, hello: Hello{Purpose: ToGive, Giver: 2}},
		"no certificate":       {caller: pages0, key: sharedKey, change: func(c *tls.Config) { c.Certificates = nil }},
		"a later version": {caller: pages0, key: sharedKey, change: func(c *tls.Config) {
			c.NextProtos = append([]string{"memcached-agent/9"}, releasedVersions...)
		}},
	} {
		d := directory(t, test.caller, test.key)
		proofs, _ := d.identity(0).proofs()
		if proofs[0].calling.VerifyConnection = nil; test.change != nil {
			test.change(proofs[0].calling)
		}
		answer, err := closed(d.call(t.Context(), 0, at.String(), contract.LinkPort, test.hello))
		if answer.Accepted != test.want {
			t.Errorf("%s: %+v, %v", name, answer, err)
		}
	}
}

func TestBothKeysCountWhileOneReplacesTheOther(t *testing.T) {
	for updated := range 2 {
		g := NewWithT(t)
		sides := []*Directory{directory(t, pages0, sharedKey), directory(t, pages0, sharedKey)}
		at := serve(t, sides[1], accepting)
		call := func() error {
			_, err := closed(sides[0].CallPod(t.Context(), at.String(), Hello{}))
			return err
		}
		key := sides[updated].key
		g.Expect(os.WriteFile(key.file, []byte(otherKey), 0o600)).To(Succeed())
		g.Expect(call()).To(Succeed())

		key.mutex.Lock()
		key.replacedAt = key.replacedAt.Add(-contract.KeyOverlap)
		key.mutex.Unlock()
		g.Expect(call()).To(MatchError(ErrWrongKey))

		g.Expect(os.WriteFile(sides[1-updated].key.file, []byte(otherKey), 0o600)).To(Succeed())
		g.Expect(call()).To(Succeed())
	}
}

func TestAShortKeyIsRefusedAndReplacesNoOther(t *testing.T) {
	g := NewWithT(t)
	d := directory(t, pages0, sharedKey)
	g.Expect(os.WriteFile(d.key.file, nil, 0o600)).To(Succeed())
	g.Expect(NewDirectory(d.options)).Error().To(MatchError(ContainSubstring("needs at least")))
	g.Expect(d.key.valid()).To(Equal([][]byte{[]byte(sharedKey)}))
}

func TestACallFindsTheOwnerAndRemembersIt(t *testing.T) {
	g := NewWithT(t)
	owner := servePod(t, "new", nil)
	former := servePod(t, "old", &owner)
	d := directory(t, pages0, sharedKey)
	g.Expect(closed(d.CallOwnerVia(t.Context(), former, Hello{}))).To(HaveField("UID", "new"))

	d.owners[0] = former
	g.Expect(closed(d.CallOwner(t.Context(), 0, Hello{}))).To(HaveField("UID", "new"))
	g.Expect(d.owners[0]).To(Equal(owner))

	fenced := filepath.Join(filepath.Dir(d.key.file), contract.FencedKey)
	g.Expect(os.WriteFile(fenced, []byte(`[{"uid": "new"}]`), 0o600)).To(Succeed())
	g.Expect(closed(d.CallOwnerVia(t.Context(), former, Hello{}))).Error().To(MatchError(errNoOwner))
}

func TestACallWaitsLongerForABusyPodThanForAConnection(t *testing.T) {
	at := serve(t, directory(t, pages0, sharedKey), handler{answer: func(call *Call) {
		time.Sleep(connectTimeout * 11 / 10)
		_ = call.Reply(Answer{Status: role.Status{Phase: role.Owner}})
	}})
	NewWithT(t).Expect(closed(directory(t, pages0, sharedKey).CallOwnerVia(t.Context(), at, Hello{}))).
		Error().To(Succeed())
}
