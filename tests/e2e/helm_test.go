//go:build e2e

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/operator/resources"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

func objectsIn(stream string) (objects []unstructured.Unstructured) {
	GinkgoHelper()
	for _, document := range Documents(stream) {
		var object unstructured.Unstructured
		if Expect(yaml.Unmarshal([]byte(document), &object.Object)).To(Succeed()); object.Object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}

var _ = Describe("The Helm chart", Label("scope", "helm"), Serial, func() {
	var outside string
	try := func(args ...string) (string, error) {
		command := exec.Command("helm", args...)
		command.Dir = outside
		output, err := command.CombinedOutput()
		return string(output), err
	}
	helm := func(args ...string) string {
		GinkgoHelper()
		output, err := try(args...)
		Expect(err).NotTo(HaveOccurred(), output)
		return output
	}
	BeforeEach(func() {
		outside = GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(outside, "chart.tgz"), Must(os.ReadFile(os.Getenv("CHART"))), 0o600)).To(Succeed())
	})

	It("installs, upgrades and uninstalls the operator, and leaves a cache serving", func() {
		removeOperator()
		DeferCleanup(removeOperator)
		elsewhere := cluster.NewNamespace().Name
		release := []string{"operator", "chart.tgz", "--namespace", elsewhere, "--wait", "--set", "images.memcached=" + image}
		helm(append([]string{"install"}, release...)...)
		cache := ns.ReadyCache("pages", "{replicas: 2}")
		keys, pods := fill(cache.Servers(), 100), Must(cache.PodUIDs())
		isUntouched := func() {
			GinkgoHelper()
			Expect(cache.PodUIDs()).To(Equal(pods))
			Expect(hits(cache.Servers(), keys)).To(HaveLen(100))
		}
		isManaged := func() {
			GinkgoHelper()
			cluster.Remove(Must(Fetch[policyv1.PodDisruptionBudget](ns, "pages")()))
			Eventually(Fetch[policyv1.PodDisruptionBudget](ns, "pages")).ShouldNot(BeNil())
			Eventually(Fetch[v1alpha1.Memcached](ns, "pages")).Should(HaveField("Spec.Size", HaveValue(BeEquivalentTo(2))))
			isUntouched()
		}
		isManaged()

		helm(append([]string{"upgrade", "--set", "resources.limits.memory=128Mi"}, release...)...)
		Expect(kubectl("", "get", "pods", "--namespace", elsewhere, "-o", "yaml")).To(ContainSubstring("memory: 128Mi"))
		isManaged()

		helm("uninstall", "operator", "--namespace", elsewhere, "--wait")
		Expect(kubectl("", "get", "deployments,clusterroles", "-A", "-o", "name")).NotTo(ContainSubstring(Package))
		Expect(cache.Get()).To(BeReady())
		isUntouched()

		By("installing it again, over the CRDs that it left")
		helm(append([]string{"install"}, release...)...)
		isManaged()
		helm("uninstall", "operator", "--namespace", elsewhere, "--wait")
	})

	DescribeTable("gives what kustomize does", func(overlay string, values ...string) {
		args := append([]string{"template", "chart.tgz", "--namespace", OperatorNamespace}, values...)
		var got, want []unstructured.Unstructured
		for _, object := range objectsIn(helm(args...)) {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "helm.sh/resource-policy")
			got = append(got, object)
		}
		for _, object := range objectsIn(kubectl("", "kustomize", filepath.Join(Root, overlay))) {
			if object.GetKind() != "Namespace" {
				want = append(want, object)
			}
		}
		if strings.HasSuffix(overlay, "namespaced") {
			for _, object := range objectsIn(ReadFile("config/namespaced/access.yaml")) {
				object.SetNamespace("default")
				want = append(want, object)
			}
		}
		Expect(got).To(ConsistOf(want))
	},
		Entry("for the cluster", "."),
		Entry("for some namespaces", "config/namespaced", "--set", "scope=namespaces,watchNamespaces={default}"),
		Entry("for pods only", "config/pod-only", "--set", "scope=pods"),
	)

	operatorWith := func(flags ...string) (operator appsv1.Deployment) {
		GinkgoHelper()
		for _, document := range Documents(helm(append([]string{"template", "chart.tgz"}, flags...)...)) {
			if strings.Contains(document, "\nkind: Deployment\n") {
				Expect(yaml.UnmarshalStrict([]byte(document), &operator)).To(Succeed())
			}
		}
		return operator
	}

	DescribeTable("takes a key with no value for the default", func(values string) {
		Expect(os.WriteFile(filepath.Join(outside, "values.yaml"), []byte(values), 0o600)).To(Succeed())
		Expect(helm("template", "chart.tgz", "--values", "values.yaml")).To(Equal(helm("template", "chart.tgz")))
	},
		Entry("at the top", "{scope, watchNamespaces, images, imagePullSecrets, resources, podLabels, podAnnotations, "+
			"nodeSelector, affinity, tolerations, priorityClassName, extraArgs}"),
		Entry("below", "{images: {operator}, resources: {requests, limits: {memory}}, affinity: {podAntiAffinity}}"),
	)

	DescribeTable("keeps each request within its limit", func(value, want string) {
		Expect(yaml.Marshal(operatorWith("--set", value).Spec.Template.Spec.Containers[0].Resources)).To(MatchYAML(want))
	},
		Entry(nil, "resources.limits.memory=128Mi", "{requests: {cpu: 50m, memory: 128Mi}, limits: {memory: 128Mi}}"),
		Entry(nil, "resources.requests.memory=1G", "{requests: {cpu: 50m, memory: 1G}, limits: {memory: 1G}}"),
		Entry(nil, "resources.limits.cpu=2", `{requests: {cpu: 50m, memory: 192Mi}, limits: {cpu: "2", memory: 256Mi}}`),
	)

	It("takes labels and annotations, also those that read as a number or a boolean", func() {
		pod := operatorWith("--set", "podLabels.cost-centre=12345678,podAnnotations.scrape=true").Spec.Template
		Expect(pod.Labels).To(And(HaveKeyWithValue("cost-centre", "12345678"), HaveKey("control-plane")))
		Expect(pod.Annotations).To(HaveKeyWithValue("scrape", "true"))
	})

	It("takes images, resources and placement", func() {
		operator := operatorWith("--namespace", "2027", "--set",
			"images.operator=mirror/o:1,resources.requests.cpu=1,nodeSelector.pool=system,tolerations[0].key=system,"+
				"extraArgs={--cluster-domain=c.local}")
		pod := operator.Spec.Template.Spec
		Expect(operator.Namespace).To(Equal("2027"))
		Expect(pod.NodeSelector).To(HaveKeyWithValue("pool", "system"))
		Expect(pod.Tolerations).To(HaveLen(2))
		Expect(pod.Containers).To(ConsistOf(And(
			HaveField("Image", "mirror/o:1"),
			HaveField("Env", ContainElement(And(HaveField("Name", "RELATED_IMAGE_AGENT"), HaveField("Value", "mirror/o:1")))),
			HaveField("Args", ContainElements("--leader-elect", "--cluster-domain=c.local")))))
		Expect(yaml.Marshal(pod.Containers[0].Resources.Requests)).To(MatchYAML(`{cpu: "1", memory: 192Mi}`))
	})

	DescribeTable("refuses", func(value, message string) {
		output, err := try("template", "chart.tgz", "--set", value)
		Expect(err).To(HaveOccurred())
		Expect(output).To(ContainSubstring(message))
	},
		Entry("a misspelt value", "nodeSelecter.pool=system", "nodeSelecter"),
		Entry("a request above its limit", "resources.requests.cpu=1,resources.limits.cpu=500m", "resources.requests.cpu"),
		Entry("an amount that is none", "resources.limits.memory=128MB", "/resources/limits/memory"),
		Entry("a label of the chart's", "podLabels.control-plane=x", "podLabels has control-plane"),
		Entry("an unknown scope", "scope=all", "'namespaces'"),
		Entry("a scope with no namespace", "scope=namespaces", "list them in watchNamespaces"),
		Entry("namespaces that would be ignored", "watchNamespaces={a}", "needs scope: namespaces"),
	)
})

var _ = Describe("`kubectl apply -k` of the repository's git URL", Label("scope", "helm"), Serial, func() {
	It("runs the release's image", func() {
		removeOperator()
		DeferCleanup(removeOperator)
		inOperatorNamespace("apply", "-k", "file://"+Must(filepath.Abs(Root))+"?ref=HEAD")
		inOperatorNamespace("wait", "deployments", "--all", "--for", "condition=Available", "--timeout", "2m")
		image := regexp.QuoteMeta(resources.DefaultAgentImage)
		Expect(inOperatorNamespace("get", "pods", "-o", "yaml")).
			To(MatchRegexp(`(?s)value: %s\n.*image: %[1]s\n`, image))
	})
})
