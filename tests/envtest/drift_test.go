package envtest_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

const (
	deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: pages-0}}"
	service    = "{apiVersion: v1, kind: Service, metadata: {name: pages-0}}"
	headless   = "{apiVersion: v1, kind: Service, metadata: {name: pages-headless}}"
	budget     = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: pages}}"
	binding    = "{apiVersion: v1, kind: Secret, metadata: {name: pages-binding}}"
	container  = "/spec/template/spec/containers/0"
)

// content returns a function that reads an object as JSON, without what the cluster itself changes.
func content(stub string) func() ([]byte, error) {
	return func() ([]byte, error) {
		object := ns.Object(stub)
		err := cluster.Get(ctx, client.ObjectKeyFromObject(object), object)
		for _, field := range []string{"resourceVersion", "generation", "managedFields", "uid", "creationTimestamp"} {
			unstructured.RemoveNestedField(object.Object, "metadata", field)
		}
		delete(object.Object, "status")
		return Must(object.MarshalJSON()), err
	}
}

func set(path, value string) string {
	return fmt.Sprintf("[{op: add, path: %s, value: %s}]", path, value)
}

var _ = Describe("Drift", func() {
	var running *operator
	var cache Cache
	BeforeEach(func() {
		running = startOperator()
		cache = ns.ReadyCache("pages", "{"+Bare+"}")
	})

	DescribeTable("is undone", func(stub, edit string) {
		original := Must(content(stub)())
		cluster.Edit(ns.Object(stub), edit)
		Eventually(content(stub)).Should(MatchJSON(original))
		Eventually(cache.Get).Should(BeReady())
	},
		Entry("on an image", deployment, set(container+"/image", "other")),
		Entry("on arguments", deployment, set(container+"/args/-", "-m1")),
		Entry("on a removed limit", deployment, set(container+"/resources", "{}")),
		Entry("on replicas", deployment, "{spec: {replicas: 0}}"),
		Entry("on the strategy", deployment, set("/spec/strategy", "{type: Recreate}")),
		Entry("on a renumbered container port", deployment, set(container+"/ports/0/containerPort", "9999")),
		Entry("on a probe of another kind", deployment, set(container+"/readinessProbe", "{exec: {command: [x]}}")),
		Entry("on removed labels", deployment, "{metadata: {labels: null}}"),
		Entry("on removed annotations", deployment, "{metadata: {annotations: null}}"),
		Entry("on a removed owner", deployment, "{metadata: {ownerReferences: null}}"),
		Entry("on a selector", service, "{spec: {selector: {cache.example.com/shard: null, app: other}}}"),
		Entry("on a renumbered Service port", service, set("/spec/ports/0/port", "9999")),
		Entry("on a Service's type", service, "{spec: {type: NodePort}}"),
		Entry("on a budget of another kind", budget, "{spec: {maxUnavailable: null, minAvailable: 1}}"),
		Entry("on the binding", binding, "{data: {servers: eA==, port: null}}"),
	)

	DescribeTable("by deletion is undone", func(stub string) {
		original := Must(content(stub)())
		cluster.Remove(ns.Object(stub))
		Eventually(content(stub)).Should(MatchJSON(original))
		Eventually(cache.Events).Should(ContainElement(HavePrefix("Warning DriftRepaired: Recreated")))
	},
		Entry("for a Deployment", deployment),
		Entry("for the headless Service", headless),
		Entry("for the budget", budget),
		Entry("for the binding", binding),
	)

	It("is named in an Event", func() {
		cluster.Edit(ns.Object(deployment), set(container+"/image", "other"))
		Eventually(cache.Events).Should(ContainElement(MatchRegexp(`DriftRepaired: .*Deployment pages-0: .*\.image$`)))
	})

	It("leaves no trace that blocks a later change", func() {
		cluster.Edit(ns.Object(service), set("/spec/ports/0/port", "9999"))
		Eventually(cache.Service(0)).Should(HaveField("Spec.Ports", ConsistOf(HaveField("Port", int32(11211)))))
		cache.Change("{port: 11311}")
		Eventually(cache.Service(0)).Should(HaveField("Spec.Ports", ConsistOf(HaveField("Port", int32(11311)))))
	})

	It("stays while the cache is paused, as does a change to the spec", func() {
		cache.Annotate(cachev1.PausedAnnotation, "true")
		Eventually(cache.Get).Should(HaveState("READY Paused"))
		cluster.Edit(ns.Object(deployment), set(container+"/image", "other"))
		cache.Change("{replicas: 2}")
		Eventually(cache.Get).Should(HaveState("PENDING Paused"))
		Consistently(cache.Images).Should(HaveExactElements("other"))
		Expect(cache.Servers()).To(HaveLen(1))

		cache.Annotate(cachev1.PausedAnnotation, "false")
		Eventually(cache.Images).Should(HaveExactElements(defaultImage, defaultImage))
	})

	It("stays when the pause is misspelled, and the status says so", func() {
		cache.Annotate(cachev1.PausedAnnotation, "yes")
		Eventually(cache.Get).Should(BeStalled("InvalidSpec", `paused is "yes"; write "true"`))
		cluster.Edit(ns.Object(deployment), set(container+"/image", "other"))
		Consistently(cache.Images).Should(HaveExactElements("other"))
	})

	It("is not what a mutating webhook does, even to the operator's own fields", func() {
		mutateDeployments(func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.Containers[0].Image = "mirror/" + defaultImage
			d.Spec.Template.Annotations["mesh"] = "on"
		})
		running.stop()
		running = startOperator("--resync-period=1s")
		cache.Change("{threads: 2}")
		Eventually(cache.Get).Should(BeReady())
		Expect(cache.Images()).To(HaveExactElements("mirror/" + defaultImage))
		running.awaitReconciles(2)

		settled := time.Now()
		running.awaitReconciles(2)
		Expect(audit.Writes(ns.Name, settled)).To(BeEmpty())

		By("asking the API server once after a restart, and reporting nothing")
		running.stop()
		startOperator("--resync-period=1s").awaitReconciles(3)
		Expect(audit.Writes(ns.Name, settled)).To(HaveExactElements("patch deployments pages-0"))
	})

	It("is not what a mutating webhook does to a new object, which someone then labels", func() {
		mutateDeployments(func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = "mirror/" + defaultImage })
		cache := ns.ReadyCache("mirrored", "{"+Bare+"}")
		pods, labelled := Must(cache.PodUIDs()), time.Now()
		ns.Edit(&appsv1.Deployment{ObjectMeta: ns.Meta("mirrored-0")}, "{metadata: {labels: {team: shop}}}")

		writes := func() []string { return audit.Writes(ns.Name, labelled) }
		Eventually(writes).Should(ContainElement("patch deployments mirrored-0"), "the dry run")
		Consistently(cache.Get).Should(BeReady())
		Expect(cache.PodUIDs()).To(Equal(pods))
		Expect(cache.Events()).NotTo(ContainElement(ContainSubstring("DriftRepaired")))
	})
})

// mutateDeployments installs a mutating webhook for the spec's namespace, and waits until it is called.
func mutateDeployments(mutate func(*appsv1.Deployment)) {
	GinkgoHelper()
	server := httptest.NewTLSServer(&admission.Webhook{
		Handler: admission.HandlerFunc(func(_ context.Context, req admission.Request) admission.Response {
			defer GinkgoRecover()
			var d appsv1.Deployment
			Expect(json.Unmarshal(req.Object.Raw, &d)).To(Succeed())
			mutate(&d)
			return admission.PatchResponseFromRaw(req.Object.Raw, Must(json.Marshal(d)))
		}),
	})
	DeferCleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	ns.Add(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration,
		metadata: {name: %[1]s}, webhooks: [{name: mutate.example.com, sideEffects: None, admissionReviewVersions: [v1],
		clientConfig: {url: %q, caBundle: %s}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
		rules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE, UPDATE]}]}]}`,
		ns.Name, server.URL, base64.StdEncoding.EncodeToString(ca)))

	Eventually(func(g Gomega) {
		probe := Must(ns.Cache("pages").Deployment(0)())
		before := probe.Spec.DeepCopy()
		g.Expect(cluster.Update(ctx, probe, client.DryRunAll)).To(Succeed())
		g.Expect(&probe.Spec).NotTo(Equal(before))
	}).Should(Succeed())
}
