package envtest_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

func oldManifest(name, spec string) string {
	return "{apiVersion: cache.example.com/v1alpha1, kind: Memcached, metadata: {name: " + name + "}, spec: " + spec + "}"
}

var _ = Describe("v1alpha1", Label("schema"), func() {
	var cache Cache
	var original cachev1.MemcachedSpec
	getOld := func() (*v1alpha1.Memcached, error) { return Fetch[v1alpha1.Memcached](ns, "pages")() }

	BeforeEach(func() {
		cache = ns.NewCache("pages", `{replicas: 2, sharding: Client, port: 11311, memory: 128Mi, extraArgs: [-v],
			podTemplate: {nodeSelector: {pool: a}}, rollout: {pauseSeconds: 9}}`)
		original = Must(cache.Get()).Spec
	})

	When("the webhook runs", func() {
		BeforeEach(func() {
			startOperatorWithWebhook()
			Eventually(cache.Get).Should(BeReady())
			Eventually(getOld).Should(HaveField("Spec", v1alpha1.MemcachedSpec{Size: new(int32(2)), ContainerPort: 11311}))
		})

		It("makes a cache from the tutorial's manifest", func() {
			created := ns.Add(oldManifest("old", "{size: 3, containerPort: 11400}"))
			Expect(created.Object["status"]).To(HaveKeyWithValue("serviceState", "PENDING"))
			Eventually(ns.Cache("old").Get).Should(BeReady())
			Expect(ns.Cache("old").Servers()).To(ConsistOf("old." + ns.Name + ".svc:11400"))
			Expect(ns.Cache("old").Pods()).To(HaveLen(3))
		})

		DescribeTable("keeps the fields that only v1 has", func(scaleToFour func() error) {
			Expect(scaleToFour()).To(Succeed())
			original.Replicas = new(int32(4))
			Expect(cache.Get()).To(And(HaveField("Spec", original), HaveField("Annotations", BeEmpty())))
		},
			Entry("through an update", func() error {
				old := Must(getOld())
				old.Spec.Size = new(int32(4))
				return cluster.Update(ctx, old)
			}),
			Entry("through a manifest that replaces it", func() error {
				manifest := ns.Object(oldManifest("pages", "{size: 4, containerPort: 11311}"))
				manifest.SetResourceVersion(Must(getOld()).ResourceVersion)
				return cluster.Update(ctx, manifest)
			}),
			Entry("through a patch", func() error { return cluster.TryEdit(Must(getOld()), "{spec: {size: 4}}") }),
			Entry("through a server-side apply", func() error {
				manifest := client.ApplyConfigurationFromUnstructured(ns.Object(oldManifest("pages", "{size: 4}")))
				return cluster.Apply(ctx, manifest, client.ForceOwnership)
			}),
		)

		It("refuses an empty spec, as a client would have read it while conversion was off", func() {
			stale := Must(getOld())
			stale.Annotations, stale.Spec = nil, v1alpha1.MemcachedSpec{}
			Expect(cluster.Update(ctx, stale)).To(MatchError(ContainSubstring("read the object again")))
		})

		It("refuses a v1 field rather than drop it", func() {
			const message = "for other fields use apiVersion cache.example.com/v1"
			Expect(cluster.Create(ctx, ns.Object(oldManifest("old", "{size: 1, memory: 1Gi}")))).
				To(MatchError(ContainSubstring(message)))
			Expect(cluster.TryEdit(Must(getOld()), "{spec: {memory: 1Gi}}")).To(MatchError(ContainSubstring(message)))
		})
	})

	When("conversion is off, as OLM leaves it during an upgrade", func() {
		BeforeEach(func() {
			editCRD(func(spec *apiextensionsv1.CustomResourceDefinitionSpec) { spec.Conversion = nil })
			DeferCleanup(useLocalWebhook)
			Eventually(getOld).Should(HaveField("Spec.Size", BeNil()))
		})

		It("lets a label be set, and loses nothing", func() {
			cluster.Edit(Must(getOld()), "{metadata: {labels: {team: shop}}}")
			Expect(cache.Get()).To(And(HaveField("Spec", original), HaveField("Labels", HaveKey("team"))))
		})

		It("refuses a create, which would lose the size", func() {
			guardWithPolicies()
			create := func() error { return cluster.Create(ctx, ns.Object(oldManifest("old", "{size: 3}")), client.DryRunAll) }
			Eventually(create).Should(MatchError(ContainSubstring("cannot be created through v1alpha1 while")))
			ns.NewCache("new", "{replicas: 3}")

			useLocalWebhook()
			startOperatorWithWebhook()
			Eventually(create).Should(Succeed())
		})

		It("refuses the writes that would lose something", func() {
			refused := MatchError(ContainSubstring("while the conversion webhook is off"))
			Expect(cluster.Update(ctx, Must(getOld()))).To(refused)
			Expect(cluster.TryEdit(Must(getOld()), "{spec: {size: 4}}")).To(refused)
			Expect(cluster.TryEdit(Must(getOld()), "{spec: {memory: banana}}")).To(refused)
			Expect(cache.Get()).To(HaveField("Spec", original))
		})
	})

	It("is not served after `make install`, and `make run` needs no webhook", func() {
		var installed apiextensionsv1.CustomResourceDefinition
		for _, object := range Kustomize("config/crd") {
			if object.GetName() == CRDName {
				Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &installed)).To(Succeed())
			}
		}
		editCRD(func(spec *apiextensionsv1.CustomResourceDefinitionSpec) { *spec = installed.Spec })
		DeferCleanup(useLocalWebhook)
		Eventually(Gone(getOld)).Should(BeTrue())

		startOperator()
		Eventually(cache.Get).Should(BeReady())
	})
})
