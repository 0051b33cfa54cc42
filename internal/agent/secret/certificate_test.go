package secret

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/agent/shareddir"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// pickyServer refuses every certificate but its first.
type pickyServer struct{ first, last *credentials.Certificate }

func (s *pickyServer) Take(next *credentials.Certificate) error {
	if s.last = next; s.first == nil {
		s.first = next
	}
	return nil
}

func (s *pickyServer) Activate() error {
	if !s.last.Pair.Leaf.Equal(s.first.Pair.Leaf) {
		return errors.New("memcached refuses the certificate")
	}
	return nil
}

func TestARefusedCertificateGivesWayToTheLastGoodOne(t *testing.T) {
	for name, left := range map[string]time.Duration{"valid": time.Hour, "expired": -time.Hour} {
		t.Run(name, func(t *testing.T) {
			mount, server := t.TempDir(), &pickyServer{}
			issue := func(left time.Duration) {
				public, private, _ := ed25519.GenerateKey(rand.Reader)
				template := &x509.Certificate{NotAfter: time.Now().Add(left)}
				der, _ := x509.CreateCertificate(rand.Reader, template, template, public, private)
				pair := credentials.Certificate{Pair: tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}}
				text, _ := pair.PairPEM()
				_ = os.WriteFile(filepath.Join(mount, credentials.CertificateKey), text, 0o600)
				_ = os.WriteFile(filepath.Join(mount, credentials.PrivateKeyKey), text, 0o600)
			}
			gauge := prometheus.NewGauge(prometheus.GaugeOpts{Name: "unused"})
			s := &secret{
				name: "tls", mount: mount, keys: []string{credentials.CertificateKey, credentials.PrivateKeyKey},
				user: &certificate{TLSServer: server}, dir: shareddir.Dir(t.TempDir()),
				reloads: gauge, failures: gauge, successful: gauge,
			}
			issue(left)
			if err := s.start(); err != nil {
				t.Fatal(err)
			}
			s.poll()
			issue(24 * time.Hour)
			for range 3 {
				s.poll()
			}
			if server.Activate() != nil {
				t.Error("memcached is left with the certificate that it has refused")
			}
		})
	}
}
