package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/example/memcached-operator/internal/contract/proof"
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

// identity is a pod's side of the connections to one shard, which may be its own, or of those from the operator.
type identity struct {
	key    *key
	derive func(key []byte) (sides, error)

	mutex sync.Mutex
	byKey map[string]sides
}

// sides are for one key.
type sides struct{ calling, answering *tls.Config }

// proofs are those of the keys that count, the newest first.
func (id *identity) proofs() (proofs []sides, err error) {
	keys, err := id.key.valid()
	if err != nil {
		return nil, err
	}
	id.mutex.Lock()
	defer id.mutex.Unlock()
	kept := map[string]sides{}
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
		named := slices.IndexFunc(proofs, func(p sides) bool { return p.answering.ServerName == hello.ServerName })
		return proofs[max(named, 0)].answering, nil
	}
	return &tls.Config{MinVersion: tls.VersionTLS13, GetConfigForClient: choose}
}

// ForOperator is for the port on which the operator dials the pod.
func (d *Directory) ForOperator() *tls.Config {
	id := &identity{key: d.key, derive: func(key []byte) (sides, error) {
		config, err := proof.ForOperator(key, d.options.Self.Namespace, d.options.Self.Cache)
		return sides{answering: config}, err
	}}
	return id.answering()
}

// between has both sides prove one key pair, which is derived from the cache's key and the called shard's name.
func between(self, called Name, key []byte) (sides, error) {
	base, err := proof.Config(key, "memcached handover "+called.host(), self.String())
	if err != nil {
		return sides{}, err
	}
	config := func(expected func(Name) bool) *tls.Config {
		c := base.Clone()
		c.NextProtos, c.DynamicRecordSizingDisabled = append([]string{Version}, releasedVersions...), true
		c.VerifyConnection = func(state tls.ConnectionState) error { return verify(state, base.VerifyConnection, expected) }
		return c
	}
	return sides{
		calling:   config(func(n Name) bool { return n == called }),
		answering: config(func(n Name) bool { return n.Namespace == self.Namespace && n.Cache == self.Cache }),
	}, nil
}

// verify looks at the name first, so that a stranger is known as one whatever its key.
func verify(state tls.ConnectionState, checkKey func(tls.ConnectionState) error, expected func(Name) bool) error {
	if len(state.PeerCertificates) == 0 {
		return ErrWrongKey
	}
	switch name, named := nameIn(state); {
	case named && !expected(name):
		return ErrStranger
	case checkKey(state) != nil:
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
