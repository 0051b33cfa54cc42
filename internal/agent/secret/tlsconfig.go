package secret

import (
	"crypto/tls"
	"crypto/x509"
	"sync/atomic"

	"github.com/example/memcached-operator/internal/contract/credentials"
)

// ownTLS ends TLS in the agent. Each certificate gets a configuration of its own, so that nothing of the last one, its
// authorities or its sessions, is trusted after it.
type ownTLS struct {
	requireClientCert bool
	config            atomic.Pointer[tls.Config]
}

// TLSConfig is KeepCertificate for an agent that ends clients' TLS itself.
func (k Keeper) TLSConfig(mount string, requireClientCert bool) (*tls.Config, error) {
	c := &ownTLS{requireClientCert: requireClientCert}
	config := &tls.Config{
		MinVersion:         tls.VersionTLS12,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return c.config.Load(), nil },
	}
	return config, k.KeepCertificate(mount, requireClientCert, c)
}

func (c *ownTLS) Take(next *credentials.Certificate) error {
	config := &tls.Config{
		MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{next.Pair}, SessionTicketsDisabled: true,
	}
	if c.requireClientCert {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		for _, authority := range next.Authorities {
			config.ClientCAs.AddCert(authority)
		}
	}
	c.config.Store(config)
	return nil
}

func (*ownTLS) Activate() error { return nil }
