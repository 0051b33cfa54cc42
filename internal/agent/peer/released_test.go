package peer

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net"
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/contract"
)

// releasedConfig is that of either side of a released agent's connection to shard 0.
func releasedConfig(t *testing.T, version string) *tls.Config {
	t.Helper()
	proofs, _ := directory(t, pages0, sharedKey).identity(0).proofs()
	config := proofs[0].calling
	private, blank := config.Certificates[0].PrivateKey.(ed25519.PrivateKey), &x509.Certificate{}
	certificate, err := x509.CreateCertificate(rand.Reader, blank, blank, private.Public(), private)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	config.Certificates[0].Certificate, config.NextProtos = [][]byte{certificate}, []string{version}
	config.VerifyConnection = nil
	return config
}

// callAsReleased returns the answer's fields, or nil if there is none.
func callAsReleased(t *testing.T, at netip.Addr, version, hello string) map[string]any {
	t.Helper()
	raw, err := net.Dial("tcp", netip.AddrPortFrom(at, contract.PeerPort).String())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	defer raw.Close()
	conn := &Conn{Conn: tls.Client(raw, releasedConfig(t, version))}
	NewWithT(t).Expect(Send(conn, json.RawMessage(hello))).To(Succeed())
	answer, _ := Read[map[string]any](conn, nil)
	return answer
}

func TestAReleasedPodIsHeardOnlyIfItIsKnownAndNeverGivenTheShard(t *testing.T) {
	for _, known := range []bool{true, false} {
		at := serve(t, directory(t, pages0, sharedKey), handler{answer: accepting.answer, knows: known})
		for purpose, want := range map[string]bool{"ask": known, "forward": known, "take": false} {
			answer := callAsReleased(t, at, releasedWithinShard, `{"purpose": "`+purpose+`", "from": {"pod": "192.0.2.1"}}`)
			if (answer["accepted"] == true) != want {
				t.Errorf("%s, by a pod that is known (%v): %v", purpose, known, answer)
			}
		}
	}
}

func TestAReleasedRouterIsSentOnToTheOwner(t *testing.T) {
	at := servePod(t, "old", &somePod.Pod)
	NewWithT(t).Expect(callAsReleased(t, at, releasedToShard, `{"purpose": "route"}`)).
		To(And(HaveKeyWithValue("pod", at.String()), HaveKeyWithValue("via", "192.0.2.1"), Not(HaveKey("state"))))
}

func TestAReleasedGiverMustBeItsShardsOwner(t *testing.T) {
	g := NewWithT(t)
	giver, listeners := listen(t)
	config := releasedConfig(t, releasedToShard)
	go func() {
		for raw, err := listeners[1].Accept(); err == nil; raw, err = listeners[1].Accept() {
			conn := &Conn{Conn: tls.Server(raw, config)}
			_, _ = Read[Hello](conn, nil)
			_ = Send(conn, json.RawMessage(`{"pod": "`+giver.String()+`", "uid": "ours", "state": {}}`))
			conn.Cut()
		}
	}()
	d := directory(t, pages0, sharedKey)
	d.owners[0] = giver
	g.Expect(closed(d.CallOwner(t.Context(), 0, Hello{}))).
		To(HaveField("Status", role.Status{Pod: giver, Phase: role.Owner}))

	at := serve(t, d, accepting)
	g.Expect(callAsReleased(t, at, releasedToShard, `{"purpose": "give", "uid": "ours"}`)).
		To(HaveKeyWithValue("accepted", true))
	g.Expect(callAsReleased(t, at, releasedToShard, `{"purpose": "give", "uid": "restored"}`)).To(BeNil())
}
