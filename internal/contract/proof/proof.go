// Package proof is how two programs show each other that they have a cache's key: over TLS 1.3, with one key pair that
// both derive from it.
package proof

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"errors"
)

// ErrWrongKey means that the other side has not proved the same key.
var ErrWrongKey = errors.New("the other side has a different handover key")

// Config is for either side. Each purpose has a key pair of its own. The name goes into the certificate, which the
// other side sees whatever its key. The ServerName tells the called side which key is meant.
func Config(key []byte, purpose, name string) (*tls.Config, error) {
	seed, err := hkdf.Key(sha256.New, key, nil, purpose, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	private := ed25519.NewKeyFromSeed(seed)
	public := private.Public().(ed25519.PublicKey)
	named := &x509.Certificate{Subject: pkix.Name{CommonName: name}}
	certificate, err := x509.CreateCertificate(rand.Reader, named, named, public, private)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		ServerName:             "key-" + hex.EncodeToString(public[:8]),
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		// There is no chain to verify: the public key is pinned.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey) {
				return ErrWrongKey
			}
			return nil
		},
	}, nil
}

// ForOperator is for the operator and any agent of one cache. A copy in another namespace has another key pair.
func ForOperator(key []byte, namespace, cache string) (*tls.Config, error) {
	return Config(key, "memcached operator "+namespace+"/"+cache, "")
}
