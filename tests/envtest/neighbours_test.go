package envtest_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/resources"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

func managedObjects() (all []client.Object) {
	GinkgoHelper()
	for _, kind := range resources.Kinds() {
		Expect(cluster.List(ctx, kind.List, client.InNamespace(ns.Name))).To(Succeed())
		Expect(meta.EachListItem(kind.List, func(object runtime.Object) error {
			all = append(all, object.(client.Object))
			return nil
		})).To(Succeed())
	}
	return all
}

var _ = Describe("Objects that a backup has brought back with no owner", func() {
	const spec = "{replicas: 2, rollout: {strategy: Handover}, access: {from: [{podSelector: {}}]}}"
	var pods []corev1.Pod
	BeforeEach(func() {
		running := startOperator()
		cache := ns.ReadyCache("pages", spec)
		cache.Annotate(cachev1.RestartedAtAnnotation, "once")
		Eventually(cache.Pods).Should(HaveEach(HaveField("Annotations", HaveKey(cachev1.RestartedAtAnnotation))))
		Eventually(cache.Get).Should(BeReady())
		pods = Must(cache.Pods())
		running.stop()
		cluster.Remove(cache.Object())
		for _, object := range managedObjects() {
			cluster.Edit(object, "{metadata: {ownerReferences: null, managedFields: [{}]}}")
		}
	})

	It("are adopted by a cache of their name, with no restart and the same key", func() {
		key := Must(Fetch[corev1.Secret](ns, "pages-handover")()).Data
		startOperator("RELATED_IMAGE_MEMCACHED=memcached:newer")
		cache := ns.ReadyCache("pages", spec)
		Expect(managedObjects()).To(HaveEach(
			HaveField("GetOwnerReferences()", ContainElement(HaveField("UID", Must(cache.Get()).UID)))))
		Expect(cache.PodUIDs()).To(HaveExactElements(pods[0].UID, pods[1].UID))
		Expect(Fetch[corev1.Secret](ns, "pages-handover")()).To(HaveField("Data", key))
		Expect(cache.Events()).NotTo(ContainElement(HavePrefix("Warning")))
	})

	It("are not adopted by another cache that needs one of their names", func() {
		startOperator()
		cluster.Edit(Must(ns.Cache("pages").Service(1)()), "{metadata: {labels: {cache.example.com/name: other}}}")
		Eventually(ns.NewCache("pages", spec).Get).Should(BeStalled("NameConflict", "Service pages-1"))
	})
})

var _ = Describe("A chart's Service that selects the labels of our pods", func() {
	BeforeEach(func() { startOperator() })
	addService := func(selector string) {
		ns.Add("{apiVersion: v1, kind: Service, metadata: {name: chart}, spec: {ports: [{port: 11211}], selector: " +
			selector + "}}")
	}

	DescribeTable("keeps a new cache from being made, until the spec has a label for it", func(selector, labels string) {
		addService(selector)
		cache := ns.NewCache("pages", "{replicas: 1}")
		Eventually(cache.Get).Should(BeStalled("SelectorConflict", "Service chart.*spec.commonMetadata.labels"))
		Expect(audit.Writes(ns.Name, time.Time{})).To(HaveEach(MatchRegexp("memcacheds/status|events")))
		cache.Change("{commonMetadata: {labels: " + labels + "}}")
		Eventually(cache.Get).Should(BeReady())
	},
		Entry("with another name", "{app.kubernetes.io/name: memcached}", "{app.kubernetes.io/name: cache}"),
		Entry("with another instance", "{app.kubernetes.io/name: memcached, app.kubernetes.io/instance: pages}",
			"{app.kubernetes.io/instance: new}"),
		Entry("that asks to join", "{app.kubernetes.io/instance: pages}", "{app.kubernetes.io/instance: pages}"),
	)

	It("is told to select a routed cache's routers, since its shards take no clients", func() {
		addService("{app.kubernetes.io/name: memcached}")
		cache := ns.NewCache("pages", "{rollout: {strategy: Handover}, router: {}}")
		Eventually(cache.Get).Should(BeStalled("SelectorConflict", "have it select only cache.example.com/router=pages"))
		chart := &corev1.Service{ObjectMeta: ns.Meta("chart")}
		cluster.Edit(chart, "{spec: {selector: {app.kubernetes.io/name: null, cache.example.com/router: pages}}}")
		Eventually(cache.Get).Should(BeReady())
		selector := Must(Fetch[corev1.Service](ns, "chart")()).Spec.Selector
		var selected corev1.PodList
		Expect(cluster.List(ctx, &selected, client.InNamespace(ns.Name), client.MatchingLabels(selector))).To(Succeed())
		Expect(selected.Items).To(HaveEach(HaveField("Name", HavePrefix("pages-router-"))))
	})

	It("is not joined for one label that the spec happens to name", func() {
		addService("{app.kubernetes.io/name: memcached, app.kubernetes.io/instance: shop}")
		cache := ns.NewCache("pages", "{commonMetadata: {labels: {app.kubernetes.io/instance: shop}}}")
		Eventually(cache.Get).Should(BeStalled("SelectorConflict", "Service chart"))
	})

	It("stops no rollout of a cache that is in it already", func() {
		cache := ns.ReadyCache("pages", "{}")
		addService("{app.kubernetes.io/instance: pages}")
		cache.Change("{threads: 2}")
		Eventually(cache.Get).Should(BeReady())
		cache.Change("{commonMetadata: {labels: {app.kubernetes.io/name: cache}}}")
		Eventually(cache.Get).Should(BeReady())
	})

	DescribeTable("is not joined by a change to a running cache", func(spec, selector, change string) {
		addService(selector)
		cache := ns.ReadyCache("pages", spec)
		pods := Must(cache.PodUIDs())
		cache.Change(change)
		Eventually(cache.Get).Should(BeStalled("SelectorConflict", "Service chart"))
		Expect(cache.PodUIDs()).To(Equal(pods))
	},
		Entry("that drops its label", "{commonMetadata: {labels: {app.kubernetes.io/name: cache}}}",
			"{app.kubernetes.io/name: memcached}", "{commonMetadata: null}"),
		Entry("that gains routers", "{rollout: {strategy: Handover}}",
			"{app.kubernetes.io/name: memcached-router}", "{router: {}}"),
	)
})

var _ = Describe("A cache's Services", func() {
	It("take a type and metadata, new shards' too, with no restart, and give them up again", func() {
		startOperator()
		cache := ns.ReadyCache("pages", "{access: {from: [{ipBlock: {cidr: 192.0.2.0/24}}]}, "+Listed+"}")
		pod := Must(cache.PodUIDs())[0]
		cache.Change("{replicas: 2, service: {type: NodePort, annotations: {lb: internal}}}")
		Eventually(cache.Service(1)).Should(And(
			HaveField("Spec.Ports", ConsistOf(HaveField("NodePort", Not(BeZero())))), HaveField("Annotations", HaveKey("lb"))))
		cache.Change("{service: null}")
		Eventually(cache.Service(0)).Should(And(
			HaveField("Spec.Type", corev1.ServiceTypeClusterIP), HaveField("Annotations", Not(HaveKey("lb")))))
		Eventually(cache.Get).Should(BeReady())
		Expect(cache.PodUIDs()).To(ContainElement(pod))
	})

	It("take a traffic distribution, which is no drift where the API server drops it", Label("schema"), func() {
		running := startOperator("--resync-period=1s")
		cache := ns.ReadyCache("pages", "{service: {trafficDistribution: PreferClose}}")
		Expect(Fetch[corev1.Service](ns, "pages")()).
			To(HaveField("Spec.TrafficDistribution", Or(BeNil(), HaveValue(Equal("PreferClose")))))
		running.stop()
		startOperator("--resync-period=1s").awaitReconciles(2)
		since := time.Now()
		Consistently(audit.Writes, 2*time.Second).WithArguments(ns.Name, since).Should(BeEmpty())
		Expect(cache.Events()).NotTo(ContainElement(ContainSubstring("DriftRepaired")))
	})

	It("are published by their full names, if the operator is given the cluster's domain", func() {
		startOperator("--cluster-domain=cluster.local")
		cache, host := ns.ReadyCache("pages", "{}"), "pages."+ns.Name+".svc.cluster.local"
		Expect(cache.Servers()).To(ConsistOf(host + ":11211"))
		Expect(cache.Binding().Data).To(HaveKeyWithValue("host", host))
	})
})
