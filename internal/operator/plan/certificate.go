package plan

import (
	"fmt"
	"net"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract/credentials"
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
	if newest == nil || s.secrets[newest.Published.TLSSecret] == nil {
		return "", nil
	}
	secretName = newest.Published.TLSSecret
	certificate, err := credentials.ParseCertificate(s.secrets[secretName].Data, false)
	if err != nil {
		return "", nil
	}
	for _, server := range servers {
		if host, _, _ := net.SplitHostPort(server); certificate.Pair.Leaf.VerifyHostname(host) != nil {
			hosts = append(hosts, host)
		}
	}
	return secretName, hosts
}
