//go:build e2e

package e2e_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var _ = Describe("What a cache owns", Label("core", "ownership"), func() {
	It("is put back when edited, unlabelled or deleted", func() {
		cache := ns.ReadyCache("pages", "{}")
		labels, pods := Must(cache.Deployment(0)()).Labels, Must(cache.PodUIDs())

		kubectl("", "set", "image", "deployment/pages-0", "memcached="+MissingImage)
		Eventually(cache.Images).Should(HaveExactElements(image))

		cluster.Edit(Must(cache.Deployment(0)()), "{metadata: {labels: null}}")
		Eventually(cache.Deployment(0)).Should(HaveField("Labels", labels))

		service := Must(cache.Service(0)())
		cluster.Remove(service)
		Eventually(cache.Service(0)).ShouldNot(HaveField("UID", service.UID))

		Eventually(cache.Get).Should(BeReady())
		Eventually(cache.PodUIDs).Should(Equal(pods))
		expectServing(cache)
	})

	It("keeps another manager's sidecar and annotation, with no write loop", func() {
		cache := ns.ReadyCache("pages", "{}")
		kubectl(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: pages-0, annotations: {mesh: "on"}}
spec:
  template:
    spec:
      containers:
        - name: sidecar
          image: `+image+`
          command: [memcached, --port=12000]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
`, "apply", "--server-side", "--field-manager=mesh", "-f", "-")
		withSidecar := ConsistOf(HaveField("Spec.Containers", HaveLen(2)))
		Eventually(cache.Pods).Should(withSidecar)

		cache.Change("{threads: 2}")
		Eventually(cache.Get).Should(BeReady())
		Eventually(cache.Pods).Should(withSidecar)
		Expect(cache.Deployment(0)()).To(HaveField("Annotations", HaveKeyWithValue("mesh", "on")))

		settled := time.Now()
		cache.Annotate("poke", "1")
		Consistently(func() []string { return audit.Writes(ns.Name, settled) }, 5*time.Second).
			Should(Or(BeEmpty(), HaveEach(ContainSubstring(" events "))))
	})

	DescribeTable("is never someone else's object of the same name", func(manifest, name string) {
		foreign := ns.Add(manifest)
		cache := ns.NewCache("pages", "{}")
		Eventually(cache.Get).Should(BeStalled("NameConflict", name))

		kubectl("", "delete", "mc/pages", "--cascade=foreground")
		after := foreign.DeepCopy()
		Consistently(func() error { return cluster.Get(ctx, client.ObjectKeyFromObject(after), after) }).Should(Succeed())
		Expect(after.Object["spec"]).To(Equal(foreign.Object["spec"]))
		Expect(after.GetLabels()).To(BeEmpty())
		Expect(after.GetOwnerReferences()).To(BeEmpty())
	},
		Entry("a Service", "{apiVersion: v1, kind: Service, metadata: {name: pages-0}, spec: {ports: [{port: 80}]}}",
			"Service pages-0"),
		Entry("a Deployment", IdleDeployment("pages-0"), "Deployment pages-0"),
	)

	It("goes with it in a foreground deletion, and is not recreated", func() {
		ns.ReadyCache("pages", "{replicas: 2}")
		deleted := time.Now()
		kubectl("", "delete", "mc/pages", "--cascade=foreground", "--timeout=2m")

		Expect(kubectl("", "get", "deploy,pods,svc,pdb,secrets,controllerrevisions", "-l", cachev1.NameLabel, "-o", "name")).
			To(BeEmpty())
		Expect(audit.Writes(ns.Name, deleted)).NotTo(ContainElement(MatchRegexp(`^(create|patch) \w+ pages(-\w+)*$`)))
	})

	It("is made anew when the cache is deleted and created again at once", func() {
		cache := ns.ReadyCache("pages", "{}")
		pods := Must(cache.PodUIDs())
		cluster.Remove(cache.Object())
		ns.ReadyCache("pages", "{}")
		Expect(cache.Pods()).To(ContainElement(And(
			Not(HaveField("UID", pods[0])), HaveField("Status.Phase", corev1.PodRunning))))
		Expect(cache.Events()).NotTo(ContainElement(ContainSubstring("NameConflict")))
	})

	It("does not hold up the deletion of its namespace", func() {
		ns.ReadyCache("pages", "{replicas: 2}")
		kubectl("", "delete", "namespace", ns.Name, "--wait=false")
		Eventually(Gone(Fetch[corev1.Namespace](Namespace{Cluster: cluster}, ns.Name))).Should(BeTrue())
	})
})
