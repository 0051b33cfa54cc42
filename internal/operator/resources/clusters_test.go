package resources_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/resources"
)

func TestFieldsThatSayNothingOfThePodKeepItsRevision(t *testing.T) {
	want := resources.NewRevision(withSpec(t, "{}"), resources.Defaults{})
	for _, spec := range []string{
		"commonMetadata: {labels: {}, annotations: {}}", "podTemplate: {patch: {}}", "agent: {resources: {limits: {cpu: 1}}}",
		"service: {type: NodePort, labels: {a: b}}", "access: {egress: true}",
	} {
		NewWithT(t).Expect(resources.NewRevision(withSpec(t, spec), resources.Defaults{})).To(Equal(want), spec)
	}
}

func TestARequiredAntiAffinityAvoidsAllThatItDidButThePodsOwnShard(t *testing.T) {
	pod := func(cache, shard string) labels.Set {
		return labels.Set{cachev1.NameLabel: cache, cachev1.ShardLabel: shard, "app.kubernetes.io/name": "memcached"}
	}
	name := withSpec(t, "{}").Name
	for selector, avoidsOtherCaches := range map[string]bool{
		"{matchLabels: {cache.example.com/name: " + name + "}}": false,
		"{matchLabels: {app.kubernetes.io/name: memcached}}":    true,
		"{}": true,
	} {
		g, terms := NewWithT(t), templateOf(t, `podTemplate: {affinity: {podAntiAffinity: {
  requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: `+selector+`}]}}}`).
			Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		avoids := func(other labels.Set) bool {
			return slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool {
				selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
				return err == nil && selector.Matches(other)
			})
		}
		g.Expect(avoids(pod(name, "2"))).To(BeFalse(), selector)
		g.Expect(avoids(pod(name, "1"))).To(BeTrue(), selector)
		g.Expect(avoids(pod("other", "2"))).To(Equal(avoidsOtherCaches), selector)
	}
}

// Karpenter gives up the heaviest preference first.
func TestSeparateNodesAreThePreferenceThatIsGivenUpLast(t *testing.T) {
	terms := templateOf(t, "{}").Spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	slices.SortFunc(terms, func(a, b corev1.WeightedPodAffinityTerm) int { return int(b.Weight - a.Weight) })
	NewWithT(t).Expect(terms).To(HaveExactElements(HaveField("PodAffinityTerm.TopologyKey", corev1.LabelTopologyZone),
		HaveField("PodAffinityTerm.TopologyKey", corev1.LabelHostname)))
}

func TestOnlyStorageThatIsHandedOverIsSafeToEvict(t *testing.T) {
	const annotation = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
	g, template := NewWithT(t), templateOf(t, "{rollout: {strategy: Handover}, storage: {size: 1Gi}}")
	onDisk := slices.DeleteFunc(template.Spec.Volumes, func(v corev1.Volume) bool {
		return v.EmptyDir == nil || v.EmptyDir.Medium == corev1.StorageMediumMemory
	})
	g.Expect(onDisk).To(HaveExactElements(HaveField("Name", template.Annotations[annotation])))
	g.Expect(templateOf(t, "{rollout: {strategy: Replace}, storage: {size: 1Gi}}").Annotations).NotTo(HaveKey(annotation))
}

func TestAUsersOwnTolerationOfALostNodeStands(t *testing.T) {
	for tolerations, count := range map[string]int{
		"[]": 1, "[{key: pool, operator: Exists}]": 2, "[{operator: Exists}]": 1,
		"[{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 600}]": 1,
	} {
		NewWithT(t).Expect(templateOf(t, "podTemplate: {tolerations: "+tolerations+"}").Spec.Tolerations).To(HaveLen(count))
	}
}

func TestCommonMetadataIsOnEverything(t *testing.T) {
	const spec = `{rollout: {strategy: Handover}, monitoring: {enabled: true}, access: {from: [{podSelector: {}}]},
  commonMetadata: {labels: {team: shop, app.kubernetes.io/name: ours}, annotations: {note: hello}},
  service: {type: LoadBalancer, annotations: {lb: internal}}}`
	g, all := NewWithT(t), []metav1.Object{new(templateOf(t, spec))}
	for _, object := range build(withSpec(t, spec)) {
		all = append(all, object)
	}
	for _, object := range all {
		g.Expect(object.GetLabels()).
			To(And(HaveKeyWithValue("team", "shop"), HaveKeyWithValue("app.kubernetes.io/name", "ours")), object.GetName())
		g.Expect(object.GetAnnotations()).To(HaveKeyWithValue("note", "hello"), object.GetName())

		service, forClients := object.(*corev1.Service)
		if forClients && strings.HasSuffix(service.Name, "-peer") {
			forClients = false
			g.Expect(service.Spec.IPFamilyPolicy).To(HaveValue(Equal(corev1.IPFamilyPolicyPreferDualStack)))
		}
		_, annotated := object.GetAnnotations()["lb"]
		g.Expect(annotated).To(Equal(forClients), object.GetName())
		if forClients {
			g.Expect(resources.IsExposed(service.Spec.Type)).To(Equal(service.Name == "pages"), service.Name)
		}
	}
}

func TestRoutersAndStorageMeetPoliciesOnLabelsAndEmptyDirs(t *testing.T) {
	g, emptyDirs, pods := NewWithT(t), 0, 0
	for _, object := range build(withSpec(t, `{replicas: 1, rollout: {strategy: Handover}, router: {}, memory: 256Mi,
  storage: {size: 1Gi}, commonMetadata: {labels: {team: shop}}}`)) {
		g.Expect(object.GetLabels()).To(HaveKeyWithValue("team", "shop"), object.GetName())
		deployment, ok := object.(*appsv1.Deployment)
		if !ok {
			continue
		}
		pods++
		g.Expect(deployment.Spec.Template.Labels).To(HaveKeyWithValue("team", "shop"), object.GetName())
		for _, volume := range deployment.Spec.Template.Spec.Volumes {
			if volume.EmptyDir != nil {
				emptyDirs++
				g.Expect(volume.EmptyDir.SizeLimit).NotTo(BeNil(), volume.Name)
			}
		}
	}
	g.Expect(pods).To(Equal(2))
	g.Expect(emptyDirs).To(BeNumerically(">=", 2))
}

func TestTheAgentsResources(t *testing.T) {
	agent := templateOf(t, `{monitoring: {enabled: true}, resources: {limits: {cpu: 1}},
  agent: {resources: {requests: {memory: 64Mi}, limits: {cpu: 100m}}}}`).Spec.InitContainers[0].Resources
	NewWithT(t).Expect([]string{
		agent.Requests.Memory().String(), agent.Limits.Memory().String(), agent.Requests.Cpu().String(),
		agent.Limits.Cpu().String(),
	}).To(HaveExactElements("64Mi", "64Mi", "100m", "100m"))
}

func TestFaultsInTheFieldsForPolicies(t *testing.T) {
	for spec, want := range map[string]string{
		"agent: {resources: {limits: {memory: 64Mi}}}":                "spec.agent.resources.limits.memory.*needs 140Mi",
		"agent: {resources: {requests: {cpu: 2}, limits: {cpu: 1}}}":  "spec.agent.resources.requests.cpu is 2",
		"commonMetadata: {labels: {team: two words}}":                 "spec.commonMetadata.labels.*no valid value",
		"commonMetadata: {labels: {app.kubernetes.io/managed-by: a}}": "spec.commonMetadata.labels: the operator sets",
		"service: {annotations: {cache.example.com/owner: a}}":        "spec.service.annotations.*own prefix",
		"service: {labels: {'a b': c}}":                               "spec.service.labels.*no valid key",
	} {
		g, cache := NewWithT(t), withSpec(t, "{rollout: {strategy: Handover}, "+spec+"}")
		g.Expect(resources.Validate(cache)).To(MatchError(MatchRegexp(want)))
		g.Expect(build(cache)[2].GetLabels()).To(Equal(build(withSpec(t, "rollout: {strategy: Handover}"))[2].GetLabels()))
	}
}

func TestNoLabelMakesABarePodPassForOneThatHandsOver(t *testing.T) {
	const labelled = "podTemplate: {labels: {cache.example.com/handover: 'true'}}"
	g := NewWithT(t)
	g.Expect(resources.Validate(withSpec(t, labelled))).To(MatchError(ContainSubstring("spec.podTemplate.labels")))
	g.Expect(resources.Validate(withSpec(t, "{rollout: {strategy: Handover}, "+labelled+"}"))).To(Succeed())
}

func TestMetricsFromNarrowsThePort(t *testing.T) {
	policy := build(withSpec(t, `{monitoring: {enabled: true},
  access: {from: [{podSelector: {}}], metricsFrom: [{ipBlock: {cidr: 10.0.0.0/8}}]}}`))[1].(*networkingv1.NetworkPolicy)
	NewWithT(t).Expect(policy.Spec).To(And(HaveField("Egress", BeEmpty()), HaveField("Ingress", ContainElement(And(
		HaveField("Ports", ConsistOf(HaveField("Port.IntVal", int32(9150)))),
		HaveField("From", ConsistOf(HaveField("IPBlock.CIDR", "10.0.0.0/8"))))))))
}

func TestAPodHasAUserWhereOpenShiftPicksNone(t *testing.T) {
	cache := withSpec(t, "{rollout: {strategy: Handover}, router: {}}")
	for _, cache.Namespace = range []string{
		"default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node",
	} {
		revision := resources.NewRevision(cache, resources.Defaults{PlatformPicksUser: true})
		NewWithT(t).Expect([]corev1.PodSpec{revision.Template.Spec, revision.Router.Spec}).
			To(HaveEach(HaveField("SecurityContext.RunAsUser", HaveValue(BeEquivalentTo(11211)))), cache.Namespace)
	}
}

func TestEveryDefaultImageHasItsRegistry(t *testing.T) {
	NewWithT(t).Expect([]string{resources.DefaultImage, resources.DefaultAgentImage}).
		To(HaveEach(MatchRegexp(`^\w+\.\w+/`)))
}
