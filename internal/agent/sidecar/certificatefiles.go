package sidecar

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"fmt"
	"slices"

	"github.com/example/memcached-operator/internal/agent/secret"
	"github.com/example/memcached-operator/internal/agent/shareddir"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/memcache"
)

// certificateFiles hands memcached its certificate. memcached never reads the Secret itself: a reload that
// fails halfway leaves it unable to finish any handshake.
type certificateFiles struct {
	dir       shareddir.Dir
	memcached *memcache.Kept
	current   *credentials.Certificate
	// retired are the types of key that memcached may hold besides the current one.
	retired []x509.PublicKeyAlgorithm
}

func (c *certificateFiles) Take(next *credentials.Certificate) error {
	if err := cmp.Or(c.dir.Write(contract.AuthorityFile, next.AuthoritiesPEM()), c.writePair(next)); err != nil {
		return err
	}
	if c.current != nil {
		c.retired = slices.DeleteFunc(append(c.retired, c.current.Pair.Leaf.PublicKeyAlgorithm),
			func(kind x509.PublicKeyAlgorithm) bool { return kind == next.Pair.Leaf.PublicKeyAlgorithm })
	}
	c.current = next
	return nil
}

func (c *certificateFiles) writePair(certificate *credentials.Certificate) error {
	pair, err := certificate.PairPEM()
	if err != nil {
		return err
	}
	return c.dir.Write(contract.PairFile, pair)
}

func (c *certificateFiles) Activate() error {
	if err := c.refresh(); err != nil {
		return err
	}
	for ; len(c.retired) > 0; c.retired = c.retired[1:] {
		if err := c.retire(c.retired[0]); err != nil {
			return err
		}
	}
	return nil
}

func (c *certificateFiles) refresh() error {
	reply, err := c.memcached.Ask("refresh_certs")
	if err != nil {
		return secret.ErrUnreachable
	}
	if reply = bytes.TrimSpace(reply); string(reply) != "OK" {
		return fmt.Errorf("memcached refuses the certificate: %s", reply)
	}
	return nil
}

// retire makes memcached drop its key of a type. OpenSSL keeps a certificate for each type, and would go on
// giving the old one, even once expired, to the clients that prefer it. No command unloads one, but OpenSSL
// discards a key when it is given a certificate of that type which does not match it.
func (c *certificateFiles) retire(kind x509.PublicKeyAlgorithm) error {
	stranger, err := newKey(kind)
	if err != nil {
		return err
	}
	blank := &x509.Certificate{}
	decoy, err := x509.CreateCertificate(rand.Reader, blank, blank, stranger.Public(), stranger)
	if err != nil {
		return err
	}
	mismatched := *c.current
	mismatched.Pair.Certificate = [][]byte{decoy}
	if err := c.writePair(&mismatched); err != nil {
		return err
	}
	return cmp.Or(c.refresh(), c.writePair(c.current))
}

func newKey(kind x509.PublicKeyAlgorithm) (crypto.Signer, error) {
	switch kind {
	case x509.RSA:
		return rsa.GenerateKey(rand.Reader, 2048)
	case x509.ECDSA:
		return ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	_, key, err := ed25519.GenerateKey(rand.Reader)
	return key, err
}
