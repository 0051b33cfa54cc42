package envtest_test

import (
	"crypto/tls"
	"net"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	coordinationv1 "k8s.io/api/coordination/v1"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var _ = Describe("The manager", func() {
	It("gives up its lease when it stops, and a second one takes over", func() {
		elected := []string{"--leader-elect", "--leader-election-namespace=" + OperatorNamespace}
		lease := Fetch[coordinationv1.Lease](Namespace{Cluster: cluster, Name: OperatorNamespace}, LeaseName)
		first := startOperator(elected...)
		Eventually(first.Err).Should(gbytes.Say("Starting workers"))
		holder := *Must(lease()).Spec.HolderIdentity
		second := startOperator(elected...)
		cache := ns.ReadyCache("pages", "{"+Listed+"}")
		Expect(second.log()).NotTo(ContainSubstring("pages"))

		first.stop()
		Expect(lease()).NotTo(HaveField("Spec.HolderIdentity", HaveValue(Equal(holder))))
		cache.Change("{replicas: 2}")
		Eventually(cache.Get).Should(BeReady())
	})

	It("serves metrics only to those who are bound to the reader role", func() {
		running := startOperator("--metrics-secure=true")
		scraper := &http.Client{
			Timeout: 10 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
		}
		scrape := func(token string) (*http.Response, error) {
			request := Must(http.NewRequest(http.MethodGet, "https://"+running.metrics+"/metrics", nil))
			if token != "" {
				request.Header.Set("Authorization", "Bearer "+token)
			}
			return scraper.Do(request)
		}
		ns.Add("{apiVersion: v1, kind: ServiceAccount, metadata: {name: stranger}}")
		ns.Add("{apiVersion: v1, kind: ServiceAccount, metadata: {name: prometheus}}")
		ns.Add(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: ` + ns.Name + `},
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: memcached-operator-metrics-reader},
			subjects: [{kind: ServiceAccount, name: prometheus, namespace: ` + ns.Name + `}]}`)
		ns.ReadyCache("pages", "{}")

		Eventually(scrape).WithArguments("").Should(HaveHTTPStatus(http.StatusUnauthorized))
		Eventually(scrape).WithArguments(ns.Token("stranger")).Should(HaveHTTPStatus(http.StatusForbidden))
		Eventually(scrape).WithArguments(ns.Token("prometheus")).Should(HaveHTTPBody(
			MatchRegexp(`resource_created_at_seconds\{.*kind="Memcached",name="pages"`)))

		By("dropping a connection, which must not put a line that is not JSON in the log")
		Expect(Must(net.Dial("tcp", running.metrics)).Close()).To(Succeed())
		Eventually(running.log).Should(ContainSubstring("TLS handshake error"))
	})
})
