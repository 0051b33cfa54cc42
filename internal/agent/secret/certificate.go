package secret

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/contract/credentials"
)

// TLSServer is whoever ends clients' TLS: memcached, or the agent.
type TLSServer interface {
	// Take is given each certificate that is fit for use.
	Take(*credentials.Certificate) error
	// Activate is as in User.
	Activate() error
}

// certificate decides which certificate a TLSServer gets.
type certificate struct {
	TLSServer
	verifiesClients bool
	current         atomic.Pointer[credentials.Certificate]
	// accepted is the last good one. The current one may yet be refused.
	accepted *credentials.Certificate
}

// KeepCertificate keeps the mounted certificate in force on a server.
func (k Keeper) KeepCertificate(mount string, requireClientCert bool, server TLSServer) error {
	c := &certificate{TLSServer: server, verifiesClients: requireClientCert}
	k.Metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "memcached_agent_certificate_expiry_timestamp_seconds", Help: "When the certificate in use expires.",
	}, func() float64 { return float64(c.current.Load().Pair.Leaf.NotAfter.Unix()) }))
	return k.keep("tls", mount, c,
		credentials.CertificateKey, credentials.PrivateKeyKey, credentials.AuthorityKey)
}

func (c *certificate) Stage(data credentials.Data) error {
	next, err := credentials.ParseCertificate(data, c.verifiesClients)
	if err != nil {
		return err
	}
	// An expired certificate replaces no valid one, but is better than none: clients may choose to accept it.
	if now := time.Now(); c.accepted != nil && c.accepted.CheckExpiry(now) == nil {
		if err := next.CheckExpiry(now); err != nil {
			return err
		}
	}
	if err := c.Take(next); err != nil {
		return err
	}
	c.current.Store(next)
	c.accepted = cmp.Or(c.accepted, next) // the server starts with the first
	return nil
}

func (c *certificate) Activate() error {
	err := c.TLSServer.Activate()
	if err == nil {
		c.accepted = c.current.Load()
	}
	return err
}
