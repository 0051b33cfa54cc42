package plan

import (
	"crypto/x509"
	"fmt"
	"net"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// setCertificateIncomplete warns of servers that clients would refuse. It is no ERROR: they may use other names.
func setCertificateIncomplete(status *cachev1.MemcachedStatus, s *Snapshot) {
	secret, hosts := s.unnamedHosts(status.Servers)
	if len(hosts) == 0 {
		meta.RemoveStatusCondition(&status.Conditions, cachev1.ConditionCertificateIncomplete)
		return
	}
	const most = 5
	_, domain, _ := strings.Cut(hosts[0], ".")
	list := strings.Join(hosts[:min(len(hosts), most)], ", ")
	if len(hosts) > most {
		list += fmt.Sprintf(" and %d more", len(hosts)-most)
	}
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: cachev1.ConditionCertificateIncomplete, Status: metav1.ConditionTrue, Reason: cachev1.ReasonHostNotNamed,
		ObservedGeneration: s.Cache.Generation,
		Message: fmt.Sprintf("The certificate in Secret %s does not name %s, so clients that check it cannot connect there. "+
			"Add each name, or *.%s.", secret, list, domain),
	})
}

// unnamedHosts checks the servers against the certificate that clients are told to expect, if that is usable.
func (s *Snapshot) unnamedHosts(servers []string) (secretName string, hosts []string) {
	newest := s.newest()
	if newest == nil {
		return "", nil
	}
	secretName = newest.Published.TLSSecret
	leaf := s.certificate(secretName)
	for _, server := range servers {
		if host, _, _ := net.SplitHostPort(server); leaf != nil && leaf.VerifyHostname(host) != nil {
			hosts = append(hosts, host)
		}
	}
	return secretName, hosts
}

// certifies reports whether the certificate in a Secret names one of the cache's Services.
func (s *Snapshot) certifies(secretName, service string) bool {
	leaf := s.certificate(secretName)
	return leaf != nil && leaf.VerifyHostname(service+"."+resources.Domain(s.Cache, s.Defaults.ClusterDomain)) == nil
}

// certificate is nil unless the Secret has been read, and is usable.
func (s *Snapshot) certificate(secretName string) *x509.Certificate {
	if s.secrets[secretName] == nil {
		return nil
	}
	certificate, err := credentials.ParseCertificate(s.secrets[secretName].Data, false)
	if err != nil {
		return nil
	}
	return certificate.Pair.Leaf
}
