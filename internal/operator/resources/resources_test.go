package resources_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/operator/resources"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func load[T any](t *testing.T, file string) *T {
	t.Helper()
	data, err := os.ReadFile("testdata/" + file)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	object := new(T)
	NewWithT(t).Expect(yaml.UnmarshalStrict(data, object)).To(Succeed())
	return object
}

// withSpec is bare memcached, unless the spec says otherwise.
func withSpec(t *testing.T, spec string) *cachev1.Memcached {
	t.Helper()
	cache := load[cachev1.Memcached](t, "bare.yaml")
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(spec), &cache.Spec)).To(Succeed())
	return cache
}

func server(cache *cachev1.Memcached) corev1.Container {
	return resources.NewRevision(cache, resources.Defaults{}).Template.Spec.Containers[0]
}

func build(cache *cachev1.Memcached) []client.Object {
	revision := resources.NewRevision(cache, resources.Defaults{AgentImage: "example.com/agent:v1"})
	revision.Number = 1
	shards := slices.Repeat([]*resources.Revision{revision}, resources.Replicas(cache))
	var routing contract.Layout
	if revision.Endpoint.HasOneAddress() {
		routing = contract.Layout{Epoch: 1, Step: contract.Done, From: len(shards), To: len(shards)}
	}
	return resources.Build(cache, resources.Desired{
		Routing: routing,
		Target:  revision, Shards: shards, Published: revision.Endpoint, HasPodMonitors: true, HandoverKey: []byte("key"),
		Credentials: resources.Credentials{Login: credentials.Login{Username: "app", Password: "secret"}, CA: []byte("CA")},
	})
}

func TestGolden(t *testing.T) {
	for _, name := range []string{"defaults", "bare", "everything", "secure", "handover", "routed", "storage", "copies"} {
		g := NewWithT(t)
		cache := load[cachev1.Memcached](t, name+".yaml")
		original := cache.DeepCopy()
		g.Expect(resources.Validate(cache)).To(Succeed())

		var got strings.Builder
		for _, object := range build(cache) {
			data, err := yaml.Marshal(object)
			g.Expect(err).NotTo(HaveOccurred())
			got.WriteString("--- # " + resources.KeyOf(object).String() + "\n" + string(data))
		}
		g.Expect(cache).To(Equal(original))

		file := "testdata/" + name + ".golden.yaml"
		if *update {
			g.Expect(os.WriteFile(file, []byte(got.String()), 0o644)).To(Succeed())
		}
		want, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(cmp.Diff(string(want), got.String())).To(BeEmpty(), "if this is meant, run the test with -update")
	}
}

func TestEveryObjectIsNeededAndOfAWatchedKind(t *testing.T) {
	keys := func(objects []client.Object) (keys []resources.Key) {
		for _, object := range objects {
			keys = append(keys, resources.KeyOf(object))
		}
		return keys
	}
	for _, name := range []string{"defaults", "secure", "handover"} {
		cache := load[cachev1.Memcached](t, name+".yaml")
		g, target := NewWithT(t), resources.NewRevision(cache, resources.Defaults{})
		desired := resources.Desired{Target: target, Published: target.Endpoint, HasPodMonitors: true}
		g.Expect(keys(resources.Needed(cache, resources.Replicas(cache), desired))).To(ConsistOf(keys(build(cache)[1:])))
		for _, object := range build(cache) {
			g.Expect(append(resources.Kinds(), resources.PodMonitorKind())).
				To(ContainElement(HaveField("Object", BeAssignableToTypeOf(object))))
		}
	}
}

func TestOnlyAChangeToThePodMakesARevision(t *testing.T) {
	name := func(spec string) string { return resources.NewRevision(withSpec(t, spec), resources.Defaults{}).Name }
	g := NewWithT(t)
	for _, same := range []string{
		"replicas: 9", "rollout: {pauseSeconds: 5}", "memory: 67108864", "memory: 64.5Mi", "maxItemSize: 1M",
		"extraArgs: []", "podTemplate: {labels: {}}", "resources: {limits: {}}", "port: 11211",
	} {
		g.Expect(name(same)).To(Equal(name("{}")), same)
	}
	for _, other := range []string{
		"memory: 65Mi", "image: x", "port: 11311", "maxConnections: 1", "threads: 1", "maxItemSize: 2Mi",
		"extraArgs: [-v]", "resources: {requests: {cpu: 1}}", "podTemplate: {priorityClassName: x}",
	} {
		g.Expect(name(other)).NotTo(Equal(name("{}")), other)
	}
}

func TestMemoryIsRoundedDownToWholeMiB(t *testing.T) {
	for memory, want := range map[string]string{"1G": "953", "1.5Gi": "1536", `"512Mi"`: "512"} {
		NewWithT(t).Expect(server(withSpec(t, "memory: "+memory)).Args).To(ContainElement("--memory-limit=" + want))
	}
}

func TestMemoryResourcesAreDerivedUnlessGiven(t *testing.T) {
	for given, want := range map[string][2]string{
		"{}":                          {"188Mi", "188Mi"},
		"{limits: {cpu: 1}}":          {"188Mi", "188Mi"},
		"{limits: {memory: 1Gi}}":     {"188Mi", "1Gi"},
		"{requests: {memory: 100Mi}}": {"100Mi", "188Mi"},
		"{requests: {memory: 1Gi}}":   {"1Gi", "1Gi"},
	} {
		got := server(withSpec(t, "resources: "+given)).Resources
		NewWithT(t).Expect([2]string{got.Requests.Memory().String(), got.Limits.Memory().String()}).To(Equal(want), given)
	}
}

func TestValidate(t *testing.T) {
	g := NewWithT(t)
	for spec, want := range map[string]string{
		"{memory: 1Gi, resources: {limits: {memory: 1Gi}}}":                        "limits.memory is 1Gi.*need 1320Mi",
		"resources: {limits: {memory: 512m}}":                                      "is 512m.*need 188Mi",
		"resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi}}":              "spec.resources.requests.memory is 2Gi",
		"podTemplate: {annotations: {cache.example.com/restarted-at: now}}":        "move .* to metadata",
		"{extraArgs: [-vF], rollout: {strategy: Handover}}":                        "spec.extraArgs: -F .*Handover",
		"{extraArgs: ['-o modern,no_lru_crawler'], rollout: {strategy: Handover}}": "-o no_lru_crawler is not allowed",
		"{extraArgs: [-C], copies: 2, rollout: {strategy: Handover}}":              "-C is not allowed.*spec.copies",
		"extraArgs: [-m10]": "spec.extraArgs: -m .*spec.memory",
		"podTemplate: {labels: {app.kubernetes.io/managed-by: Helm}}": "spec.podTemplate.labels.*managed-by",
		`podTemplate: {labels: {cache.example.com/shard: "1"}}`:       "spec.podTemplate.labels.*shard",
	} {
		g.Expect(resources.Validate(withSpec(t, spec))).To(MatchError(MatchRegexp(want)))
	}
	for _, spec := range []string{
		"extraArgs: [-F]", "resources: {limits: {memory: 188Mi}}",
		"podTemplate: {labels: {app.kubernetes.io/name: memcached}}",
	} {
		g.Expect(resources.Validate(withSpec(t, spec))).To(Succeed())
	}
}

func TestOpenShiftPicksTheUser(t *testing.T) {
	pod := resources.NewRevision(withSpec(t, "{}"), resources.Defaults{PlatformPicksUser: true}).Template.Spec
	NewWithT(t).Expect(pod.SecurityContext).To(And(
		HaveField("RunAsUser", BeNil()), HaveField("RunAsGroup", BeNil()), HaveField("RunAsNonRoot", HaveValue(BeTrue()))))
}

func TestTheShippedDefaultImageIsTheBuiltInOne(t *testing.T) {
	NewWithT(t).Expect(os.ReadFile("../../../config/manager/manager.yaml")).
		To(ContainSubstring("value: " + resources.DefaultImage + "\n"))
}

func TestOnlyAnUnusualTimeoutWithHandoverMakesAnotherPod(t *testing.T) {
	g := NewWithT(t)
	revision := func(rollout string) *resources.Revision {
		return resources.NewRevision(withSpec(t, "rollout: {"+rollout+"}"), resources.Defaults{})
	}
	usual, hurried := revision("strategy: Handover"), revision("strategy: Handover, timeoutSeconds: 30")
	g.Expect(revision("strategy: Handover, timeoutSeconds: 600, onFailure: StartEmpty")).To(Equal(usual))
	g.Expect(revision("timeoutSeconds: 30")).To(Equal(revision("")))
	g.Expect(hurried.Name).NotTo(Equal(usual.Name))
	g.Expect(hurried.Template.Spec.TerminationGracePeriodSeconds).To(HaveValue(BeEquivalentTo(60)))
}
