// Package peer connects the agents of one shard. Every connection is TLS 1.3, on which both sides prove a key
// pair derived from the cache's handover key and the shard's name, and agree on a protocol version.
package peer

import (
	"context"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
)

// Version names the protocol: the frames, the messages and their meaning. A release that changes it must also
// speak the one before, or its first rollout starts every shard empty.
const Version = "memcached-handover/1"

// Why two agents that reach each other cannot talk.
var (
	ErrWrongKey     = errors.New("the other agent has a different handover key")
	ErrOtherVersion = errors.New("the other agent speaks a different version of the handover protocol")
)

// Identity is an agent's proof of belonging to a shard, or of a right to call it.
type Identity struct {
	Key     *Key
	Shard   string
	Version string

	mutex sync.Mutex
	// configs go by key.
	configs map[string]*tls.Config
}

// dial tries the key before this one too, if that still counts.
func (id *Identity) dial(ctx context.Context, dialer *net.Dialer, address string) (*Conn, error) {
	configs, err := id.tlsConfigs()
	for _, config := range configs {
		var raw net.Conn
		if raw, err = dialer.DialContext(ctx, "tcp", address); err != nil {
			break
		}
		var conn *Conn
		if conn, err = handshake(ctx, tls.Client(raw, config)); !errors.Is(err, ErrWrongKey) {
			return conn, err
		}
	}
	return nil, err
}

// accept proves the key that the caller names, if that counts, and else the newest.
func (id *Identity) accept(ctx context.Context, raw net.Conn) (*Conn, error) {
	choose := func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		configs, err := id.tlsConfigs()
		if err != nil {
			return nil, err
		}
		named := slices.IndexFunc(configs, func(config *tls.Config) bool { return config.ServerName == hello.ServerName })
		return configs[max(named, 0)], nil
	}
	return handshake(ctx, tls.Server(raw, &tls.Config{MinVersion: tls.VersionTLS13, GetConfigForClient: choose}))
}

// handshake closes the connection on failure.
func handshake(ctx context.Context, conn *tls.Conn) (*Conn, error) {
	err := conn.HandshakeContext(ctx)
	if err == nil {
		return &Conn{Conn: conn}, nil
	}
	_ = conn.NetConn().Close()
	// crypto/tls gives the other side's alerts no type.
	switch text := err.Error(); {
	case strings.HasSuffix(text, "tls: no application protocol"), strings.Contains(text, "unsupported application"):
		return nil, ErrOtherVersion
	case strings.HasSuffix(text, "tls: bad certificate"):
		return nil, ErrWrongKey
	}
	return nil, err
}

func (id *Identity) tlsConfigs() (configs []*tls.Config, err error) {
	keys, err := id.Key.valid()
	if err != nil {
		return nil, err
	}
	id.mutex.Lock()
	defer id.mutex.Unlock()
	kept := map[string]*tls.Config{}
	for _, key := range keys {
		config := id.configs[string(key)]
		if config == nil {
			if config, err = id.derive(key); err != nil {
				return nil, err
			}
		}
		kept[string(key)], configs = config, append(configs, config)
	}
	id.configs = kept
	return configs, nil
}

func (id *Identity) derive(key []byte) (*tls.Config, error) {
	seed, err := hkdf.Key(sha256.New, key, nil, "memcached handover "+id.Shard, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	private := ed25519.NewKeyFromSeed(seed)
	public := private.Public().(ed25519.PublicKey)
	blank := &x509.Certificate{}
	certificate, err := x509.CreateCertificate(rand.Reader, blank, blank, public, private)
	if err != nil {
		return nil, err
	}

	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		ServerName:             "key-" + hex.EncodeToString(public[:8]),
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		NextProtos:             []string{id.Version},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		// There is no chain or name to verify: the certificate only carries the public key, which is pinned below.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			switch {
			case len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey):
				return ErrWrongKey
			case state.NegotiatedProtocol != id.Version:
				return ErrOtherVersion
			}
			return nil
		},
		DynamicRecordSizingDisabled: true,
	}, nil
}
