package plan

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

func decode[T any](g Gomega, text string) (value T) {
	g.Expect(yaml.UnmarshalStrict([]byte(text), &value)).To(Succeed())
	return value
}

// planned is the plan for a cache whose spec names only the Secret login.
func planned(g Gomega, spec string, others []*networkingv1.NetworkPolicy, objects ...client.Object) Plan {
	s := observed(&cachev1.Memcached{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "pages", UID: "1"},
		Spec:       decode[cachev1.MemcachedSpec](g, spec),
	}, objects...)
	s.Policies = others
	s.AddSecrets(map[string]*corev1.Secret{"login": {Data: map[string][]byte{"username": {'a'}, "password": {'b'}}}})
	return For(s)
}

// rulesOf spells out what the policies let in and out.
func rulesOf(p Plan) (rules []string) {
	add := func(direction string, peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) {
		peer := "anyone"
		if len(peers) > 0 {
			peer = strings.Replace(metav1.FormatLabelSelector(peers[0].PodSelector), "<none>", "the namespace", 1)
		}
		if port := ports[0].Port.IntValue(); port != 5353 {
			rules = append(rules, fmt.Sprint(port, " ", direction, " ", strings.TrimPrefix(peer, "cache.example.com/name=")))
		}
	}
	for _, object := range p.Objects {
		if policy, is := object.(*networkingv1.NetworkPolicy); is {
			for _, rule := range policy.Spec.Ingress {
				add("from", rule.From, rule.Ports)
			}
			for _, rule := range policy.Spec.Egress {
				add("to", rule.To, rule.Ports)
			}
		}
	}
	return rules
}

func TestThePolicyAddsToOthersOnlyWhatThePodsNeed(t *testing.T) {
	const (
		own      = "9152 from anyone, 9151 from pages, 9153 from pages"
		outgoing = "53 to anyone, 9151 to pages, 9153 to pages"
		login    = "auth: {secretName: login}"
		usual    = "11211 from the namespace, " + own
		peer     = "access: {from: [{podSelector: {matchLabels: {a: b}}}]}"
	)
	isolating := func(labels string) string {
		return "{podSelector: {matchLabels: " + labels + "}, policyTypes: [Ingress]}"
	}
	for name, c := range map[string]struct{ spec, other, want string }{
		"the default":            {"{}", "", usual},
		"bare":                   {"rollout: {strategy: Replace}", "", "11211 from the namespace"},
		"with a login":           {login, "", ""},
		"others' pods isolated":  {"{}", isolating("{a: b}"), usual},
		"default-deny":           {"{}", "policyTypes: [Ingress, Egress]", own + ", " + outgoing},
		"that, with a login":     {login, "policyTypes: [Ingress]", own},
		"only egress is denied":  {"{}", "policyTypes: [Egress]", usual + ", " + outgoing},
		"that too, with a login": {login, "policyTypes: [Egress]", outgoing},
		"one shard is isolated":  {"{}", isolating("{cache.example.com/shard: '0'}"), own},
		"the spec names a peer":  {peer, "policyTypes: [Ingress]", "11211 from a=b, " + own},
	} {
		g := NewWithT(t)
		other := &networkingv1.NetworkPolicy{Spec: decode[networkingv1.NetworkPolicySpec](g, c.other)}
		rules := rulesOf(planned(g, c.spec, []*networkingv1.NetworkPolicy{other}))
		g.Expect(strings.Join(rules, ", ")).To(Equal(c.want), name)
	}
}

func TestNeitherShardsNorRoutersAdmitWhatAnotherPolicyKeepsFromTheOthers(t *testing.T) {
	for _, label := range []string{cachev1.NameLabel, cachev1.RouterLabel} {
		g := NewWithT(t)
		other := &networkingv1.NetworkPolicy{Spec: decode[networkingv1.NetworkPolicySpec](g,
			"{podSelector: {matchLabels: {"+label+": pages}}, policyTypes: [Ingress]}")}
		p := planned(g, "router: {}", []*networkingv1.NetworkPolicy{other})
		g.Expect(keysOf(p.Objects)).To(ContainElements("NetworkPolicy pages-default", "NetworkPolicy pages-router-default"))
		g.Expect(rulesOf(p)).NotTo(ContainElement(HavePrefix("11211")), label)
	}
}

// exposed lists the ports that can be reached from outside the cluster.
func exposed(p Plan) (ports []string) {
	for _, object := range p.Objects {
		if service, is := object.(*corev1.Service); is && service.Spec.Type != corev1.ServiceTypeClusterIP {
			for _, port := range service.Spec.Ports {
				ports = append(ports, fmt.Sprint(service.Name, ":", port.Port))
			}
		}
	}
	return ports
}

func TestOnlyAPublishedAndGuardedClientPortIsExposed(t *testing.T) {
	const guarded = "{replicas: 2, service: {type: LoadBalancer}, auth: {secretName: login}"
	g := NewWithT(t)
	g.Expect(exposed(planned(g, guarded+"}", nil))).To(ConsistOf("pages:11211"))
	g.Expect(exposed(planned(g, guarded+", router: {}}", nil))).To(ConsistOf("pages:11211"))
	list := planned(g, guarded+", sharding: Client}", nil)
	g.Expect(exposed(list)).To(ConsistOf("pages-0:11211", "pages-1:11211"))
	g.Expect(keysOf(list.Objects)).To(ContainElement("Service pages-1-link"))

	open := planned(g, "{}", nil).Objects
	refused := planned(g, "service: {type: NodePort}", nil, open...)
	g.Expect(refused.Fault).To(MatchError(ContainSubstring("spec.service.type is NodePort, and nothing guards")))
	g.Expect(refused.Objects).NotTo(BeEmpty())
	g.Expect(exposed(refused)).To(BeEmpty())
	g.Expect(exposed(planned(g, guarded+"}", nil, open...))).To(BeEmpty(), "the pods ask for no login yet")
}
