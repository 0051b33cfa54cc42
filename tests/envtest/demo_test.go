package envtest_test

import (
	"encoding/json"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var _ = Describe("With no operator running, a Demo", Label("schema"), func() {
	It("is PENDING, with its defaults", func() {
		created := ns.Add("apiVersion: cache.example.com/v1\nkind: Demo\nmetadata: {name: pr}")
		Expect(yaml.Marshal(created.Object["status"])).To(MatchYAML("{serviceState: PENDING, observedGeneration: -1}"))
		Expect(yaml.Marshal(created.Object["spec"])).To(MatchYAML("{lifetime: 1h, replicas: 1, memory: 64Mi}"))
	})

	It("is accepted with each lifetime that the operator can read", func() {
		demo := ns.NewDemo("pr", "{}")
		for _, lifetime := range []string{
			"90m", "1h30m", "2d", "1d12h", "1.5h", "45s", "9999.999d999999.999h999999m99999999s",
		} {
			demo.Change("{lifetime: " + lifetime + "}")
			Expect(Must(demo.Get()).Spec.Lifetime.Duration()).To(BeNumerically(">", 0))
		}
	})

	It("is refused, with examples, for any other lifetime", func() {
		for _, lifetime := range []string{"60", `"60"`, "0s", `""`, "-1h", "2 days", "1w", "1H", "30m1h", "99999999999h"} {
			Expect(cluster.Create(ctx, ns.Object(DemoManifest("pr", "{lifetime: "+lifetime+"}")))).
				To(MatchError(MatchRegexp("spec.lifetime.*such as 90m, 1h30m or 2d")), lifetime)
		}
	})

	DescribeTable("is refused", func(name, spec, message string) {
		Expect(cluster.Create(ctx, ns.Object(DemoManifest(name, spec)))).To(MatchError(MatchRegexp(message)))
	},
		Entry("with a name that no cache can have", "pr.42", "{}", "set spec.name"),
		Entry("with a bad name for its cache", "pr", "{name: 42nd}", "spec.name.*start with a letter"),
		Entry("with a bad namespace", "pr", "{targetNamespace: a/b}", "spec.targetNamespace"),
		Entry("with memory in thousandths", "pr", "{memory: 64m}", "write 64Mi"),
		Entry("with an image", "pr", "{image: mine}", `unknown field "spec.image"`),
	)

	DescribeTable("cannot be aimed elsewhere", func(before, change string) {
		Expect(cluster.TryEdit(ns.NewDemo("pr", before).Object(), "{spec: "+change+"}")).
			To(MatchError(ContainSubstring("cannot be changed")))
	},
		EntryDescription("from %s by %s"),
		Entry(nil, "{name: a}", "{name: b}"),
		Entry(nil, "{}", "{name: b}"),
		Entry(nil, "{targetNamespace: a}", "{targetNamespace: null}"),
	)
})

var _ = Describe("A Demo", func() {
	var running *operator
	var cache Cache
	BeforeEach(func() {
		cache = newNamespace().Cache("preview")
		cache.Namespace.AllowDemosFrom("ci, " + ns.Name)
		running = startOperator()
	})

	It("passes on its size, undoes changes to it, and leaves other fields alone", func() {
		demo := ns.NewDemoIn(cache, "42.pr", "replicas: 2")
		Eventually(demo.Get).Should(BeReady())
		created := Must(demo.Get())
		Expect(created.Status.Servers).To(And(HaveLen(1), Equal(cache.Servers())))
		Expect(created.Status.ExpiresAt.Time).To(Equal(created.CreationTimestamp.Add(time.Hour)))

		cache.Change("{replicas: 3, threads: 2}")
		Eventually(cache.Get).Should(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(2))))
		demo.Change("{replicas: 0, memory: 1.1Gi}")
		Eventually(demo.Get).Should(BeReady())
		Expect(cache.Get()).To(HaveField("Spec", And(
			HaveField("Memory.Value()", int64(1181116007)), HaveField("Threads", int32(2)))))
	})

	It("reports its cache's errors as its own", func() {
		demo := ns.NewDemoIn(cache, "pr", "")
		Eventually(demo.Get).Should(BeReady())
		cache.Change("{extraArgs: [-m1]}")
		Eventually(demo.Get).Should(BeStalled("InvalidSpec", "spec.extraArgs"))
	})

	It("causes no write at rest or after a restart", func() {
		Eventually(ns.NewDemoIn(cache, "pr", "").Get).Should(BeReady())
		Eventually(ns.Events).WithArguments("Demo", "pr").ShouldNot(BeEmpty())
		Eventually(cache.Events).ShouldNot(BeEmpty())
		atRest := time.Now()
		running.stop()
		startOperator("--resync-period=1s").awaitReconciles(3)
		Expect(audit.Writes("", atRest)).To(BeEmpty())
	})

	It("wins a name over a younger one, whichever the operator meets first", func() {
		running.stop()
		older := ns.NewDemoIn(cache, "z", "")
		Eventually(time.Now).Should(BeTemporally(">", Must(older.Get()).CreationTimestamp.Add(time.Second)))
		younger := ns.NewDemoIn(cache, "a", "")
		startOperator("--max-concurrent-reconciles=1")
		Eventually(younger.Get).Should(BeStalled("NameConflict", "preview"))
		Eventually(older.Get).Should(BeReady())
	})

	It("waits for a target namespace that does not exist yet", func() {
		demo := ns.NewDemo("pr", "{replicas: 0, targetNamespace: "+ns.Name+"-later}")
		Eventually(demo.Get).Should(BeStalled("NamespaceNotAllowed", "does not exist"))
		ns.Add(`{apiVersion: v1, kind: Namespace, metadata: {name: ` + ns.Name + `-later,
			annotations: {cache.example.com/allow-demos-from: "*"}}}`)
		Eventually(demo.Get).Should(BeReady())
		cluster.Remove(demo.Object())
		Eventually(Gone(demo.Get)).Should(BeTrue())
	})

	It("leaves no cache behind even if its finalizer was taken off while the operator was down", func() {
		demo := ns.NewDemoIn(cache, "pr", "")
		Eventually(demo.Get).Should(And(BeReady(), HaveField("Finalizers", HaveLen(1))))
		running.stop()
		cluster.Edit(demo.Object(), "{metadata: {finalizers: null}}")
		cluster.Remove(demo.Object())
		startOperator()
		Eventually(Gone(cache.Get)).Should(BeTrue())
	})

	It("that was stored with an unreadable spec stops no other", func() {
		running.stop()
		crd := Must(Fetch[apiextensionsv1.CustomResourceDefinition](Namespace{Cluster: cluster}, "demos.cache.example.com")())
		const rules = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/lifetime/x-kubernetes-validations"
		original := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["lifetime"].XValidations
		cluster.Edit(crd, set(rules, "[]"))
		DeferCleanup(cluster.Edit, crd, set(rules, string(Must(json.Marshal(original)))))

		number := ns.Object(DemoManifest("number", "{lifetime: 60}"))
		Eventually(cluster.Create).WithArguments(ctx, number).Should(Succeed())
		DeferCleanup(func() { cluster.Remove(number) })
		words := ns.NewDemo("words", "{lifetime: soon}")

		startOperator()
		Eventually(ns.NewDemo("good", "{}").Get).Should(BeReady())
		Eventually(words.Get).Should(BeStalled("InvalidSpec", `spec.lifetime: "soon"`))
		Eventually(ns.Events).WithArguments("Demo", "number").Should(ContainElement(ContainSubstring("spec.lifetime cannot")))
	})
})
