//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"net"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// demand has the namespace refuse the objects for which a CEL expression is false.
func demand(name, resources, expression, message string) {
	GinkgoHelper()
	name = ns.Name + "-" + name
	ns.Add(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy,
		metadata: {name: %s}, spec: {validations: [{expression: %q, message: %q}], matchConstraints: {resourceRules: [
			{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE], resources: [%s]}]}}}`,
		name, expression, message, resources))
	ns.Add(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding,
		metadata: {name: %s}, spec: {policyName: %[1]s, validationActions: [Deny],
			matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}}}}`, name, ns.Name))
}

var _ = Describe("With NetworkPolicies enforced", Label("nodes"), func() {
	It("a cache with every feature runs and rolls under all of a company's policies, led by its messages", func() {
		ns.PutSecret("tls", NewAuthority().Issue(ns, ECDSAKey(), time.Hour).Data())
		ns.PutSecret("login", Login("app", "secret"))
		ns.Add(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota},
			spec: {hard: {pods: 2, requests.cpu: 1, limits.memory: 2Gi}}}`)
		ns.Add(`{apiVersion: v1, kind: LimitRange, metadata: {name: range}, spec: {limits: [
			{type: Container, min: {cpu: 100m, memory: 64Mi}, maxLimitRequestRatio: {memory: 1.5}}]}}`)
		ns.Add(denyAll)
		demand("size", "pods", "object.spec.volumes.all(v, !has(v.emptyDir) || has(v.emptyDir.sizeLimit))",
			"needs a sizeLimit")
		demand("team", "pods, deployments, replicasets, controllerrevisions, services, secrets, networkpolicies, "+
			"poddisruptionbudgets", "has(object.metadata.labels) && 'team' in object.metadata.labels", "needs the label team")
		Eventually(cluster.Create).WithArguments(ctx, &corev1.Secret{ObjectMeta: ns.Meta("probe")}, client.DryRunAll).
			Should(MatchError(ContainSubstring("label team")))

		placeOn("worker-2")
		cache := ns.NewCache("pages", `{monitoring: {enabled: true},
			tls: {secretName: tls}, auth: {secretName: login, protocol: Text},
			access: {from: [{ipBlock: {cidr: 10.200.0.1/32}}]}, `+onPlacedNodes()+"}")
		Eventually(cache.Get).Should(BeStalled("ObjectRejected", "spec.commonMetadata.*needs the label team"))
		cache.Change("{commonMetadata: {labels: {team: shop}}}")
		Eventually(cache.Get).Should(BeStalled("PodRejected", "container agent, set the memory .* spec.agent.resources"))
		cache.Change("{agent: {resources: {requests: {memory: 200Mi}, limits: {memory: 300Mi}}}}")
		Eventually(cache.Get).Should(BeReady())

		s := stockShard(cache, 0, history.Stock{Keys: 20_000})
		run := s.load(light)
		placeOn("worker-3")
		s.Change("{memory: 96Mi}")
		s.isReplaced()
		wasNeverStale(run)
		Expect(s.survived()).To(BeEquivalentTo(1))
	})

	It("a cache admits to each port only the peers that its spec names, and reaches only its own pods", func() {
		const peer = "{monitoring: {enabled: true}, podTemplate: {labels: {role: %s}}}"
		caches := map[string]Cache{
			"app": ns.NewCache("app", fmt.Sprintf(peer, "app")), "scraper": ns.NewCache("scraper", fmt.Sprintf(peer, "scraper")),
			"pages": ns.NewCache("pages", `{monitoring: {enabled: true}, access: {egress: true,
				from: [{podSelector: {matchLabels: {role: app}}}], metricsFrom: [{podSelector: {matchLabels: {role: scraper}}}]}}`),
		}
		for _, cache := range caches {
			Eventually(cache.Get).Should(BeReady())
		}
		reach := func(from, to, port string) error {
			pid := Process(Must(caches[from].Pods())[0], "agent").Pid
			conn, err := dialFrom(strconv.Itoa(pid), net.JoinHostPort(Must(caches[to].Pods())[0].Status.PodIP, port))
			if err == nil {
				err = conn.Close()
			}
			return err
		}
		Eventually(reach).WithArguments("app", "pages", "11211").Should(Succeed())
		Eventually(reach).WithArguments("scraper", "pages", "9150").Should(Succeed())
		Eventually(reach).WithArguments("scraper", "app", "11211").Should(Succeed())
		Expect(reach("app", "pages", "9150")).To(MatchError(ContainSubstring("timeout")))
		Expect(reach("scraper", "pages", "11211")).To(MatchError(ContainSubstring("timeout")))
		Expect(reach("pages", "app", "11211")).To(MatchError(ContainSubstring("timeout")))
	})
})
