package peer

import (
	"context"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"sync"
)

// Version names the protocol: the frames, the messages and their meaning. A release that changes it must also
// speak the one before, or its first rollout starts every shard empty.
const Version = "memcached-agent/2"

// Why two agents that reach each other cannot talk.
var (
	// ErrStranger is no fault. It shows that whichever pod of the shard once had the address has ended.
	ErrStranger     = errors.New("the other agent belongs to another namespace, cache or shard")
	ErrWrongKey     = errors.New("the other agent has a different handover key")
	ErrOtherVersion = errors.New("the other agent speaks a different version of the handover protocol")
)

// identity is a pod's side of the connections to one shard, which may be its own. Both sides prove one key pair, which
// is derived from the cache's key and that shard's name.
type identity struct {
	key          *key
	self, called Name

	mutex sync.Mutex
	byKey map[string]proof
}

// proof is for one key.
type proof struct{ calling, answering *tls.Config }

// proofs are those of the keys that count, the newest first.
func (id *identity) proofs() (proofs []proof, err error) {
	keys, err := id.key.valid()
	if err != nil {
		return nil, err
	}
	id.mutex.Lock()
	defer id.mutex.Unlock()
	kept := map[string]proof{}
	for _, key := range keys {
		p, known := id.byKey[string(key)]
		if !known {
			if p, err = id.derive(key); err != nil {
				return nil, err
			}
		}
		kept[string(key)], proofs = p, append(proofs, p)
	}
	id.byKey = kept
	return proofs, nil
}

// answering proves the key that the caller names, if that counts, and else the newest.
func (id *identity) answering() *tls.Config {
	choose := func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		proofs, err := id.proofs()
		if err != nil {
			return nil, err
		}
		named := slices.IndexFunc(proofs, func(p proof) bool { return p.calling.ServerName == hello.ServerName })
		return proofs[max(named, 0)].answering, nil
	}
	return &tls.Config{MinVersion: tls.VersionTLS13, GetConfigForClient: choose}
}

func (id *identity) derive(key []byte) (proof, error) {
	seed, err := hkdf.Key(sha256.New, key, nil, "memcached handover "+id.called.host(), ed25519.SeedSize)
	if err != nil {
		return proof{}, err
	}
	private := ed25519.NewKeyFromSeed(seed)
	public := private.Public().(ed25519.PublicKey)
	// The name is in the certificate, so that a stranger is known as one whatever its key.
	named := &x509.Certificate{Subject: pkix.Name{CommonName: id.self.String()}}
	certificate, err := x509.CreateCertificate(rand.Reader, named, named, public, private)
	if err != nil {
		return proof{}, err
	}

	config := func(expected func(Name) bool) *tls.Config {
		return &tls.Config{
			MinVersion:             tls.VersionTLS13,
			ServerName:             "key-" + hex.EncodeToString(public[:8]),
			Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
			NextProtos:             append([]string{Version}, releasedVersions...),
			ClientAuth:             tls.RequireAnyClientCert,
			SessionTicketsDisabled: true,
			// There is no chain to verify: the public key is pinned.
			InsecureSkipVerify:          true,
			VerifyConnection:            func(state tls.ConnectionState) error { return verify(state, public, expected) },
			DynamicRecordSizingDisabled: true,
		}
	}
	return proof{
		calling:   config(func(n Name) bool { return n == id.called }),
		answering: config(func(n Name) bool { return n.Namespace == id.self.Namespace && n.Cache == id.self.Cache }),
	}, nil
}

func verify(state tls.ConnectionState, public ed25519.PublicKey, expected func(Name) bool) error {
	if len(state.PeerCertificates) == 0 {
		return ErrWrongKey
	}
	switch name, named := nameIn(state); {
	case named && !expected(name):
		return ErrStranger
	case !public.Equal(state.PeerCertificates[0].PublicKey):
		return ErrWrongKey
	case named && state.NegotiatedProtocol == Version, isReleased(state):
		return nil
	}
	return ErrOtherVersion
}

func nameIn(state tls.ConnectionState) (Name, bool) {
	return parseName(state.PeerCertificates[0].Subject.CommonName)
}

// handshake closes the connection on failure.
func handshake(ctx context.Context, conn *tls.Conn) (*Conn, error) {
	err := conn.HandshakeContext(ctx)
	if err == nil {
		return &Conn{Conn: conn}, nil
	}
	_ = conn.NetConn().Close()
	// crypto/tls gives the other side's alerts no type.
	if strings.HasSuffix(err.Error(), "tls: no application protocol") {
		return nil, ErrOtherVersion
	}
	return nil, err
}
