package envtest_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var _ = Describe("A spec that the schema cannot judge", func() {
	BeforeEach(func() { startOperator() })

	DescribeTable("is an ERROR that leaves the shards running and in repair", func(spec, undo, message string) {
		cache := ns.ReadyCache("pages", "{replicas: 2, "+Bare+"}")
		pods := Must(cache.PodUIDs())

		cache.Change(spec)
		Eventually(cache.Get).Should(And(BeStalled("InvalidSpec", message), HaveCondition("UpToDate", "False")))
		cluster.Remove(Must(cache.Service(1)()))
		Eventually(cache.Service(1)).ShouldNot(BeNil())
		Expect(cache.Servers()).To(HaveLen(2))

		cache.Change(undo)
		Eventually(cache.Get).Should(BeReady())
		Expect(cache.PodUIDs()).To(Equal(pods))
	},
		func(spec, _, _ string) string { return spec },
		Entry(nil, "{memory: 1Gi, resources: {limits: {memory: 1Gi}}}", "{memory: null, resources: null}", "need 1320Mi"),
		Entry(nil, `{extraArgs: ["-m", "10"]}`, "{extraArgs: null}", "spec.memory"),
		Entry(nil, "{extraArgs: [-m10], replicas: 1}", "{extraArgs: null, replicas: 2}", "spec.memory"),
		Entry(nil, "{commonMetadata: {labels: {a: two words}}}", "{commonMetadata: null}", "spec.commonMetadata.labels"),
		Entry(nil, "{podTemplate: {patch: {containers: [{name: memcached, args: [-v]}]}}}", "{podTemplate: null}",
			"use spec.extraArgs"),
		Entry(nil, "{extraArgs: [--memory-limit=10]}", "{extraArgs: null}", "spec.memory"),
	)

	It("lists all of its faults in one message", func() {
		cache := ns.NewCache("pages", `{extraArgs: [-m10, -p1], resources: {limits: {memory: 1Mi}},
			podTemplate: {labels: {cache.example.com/shard: "7"}}}`)
		Eventually(cache.Get).Should(BeStalled("InvalidSpec",
			`spec\.memory instead\. .*spec\.port instead\. .*limits\.memory is 1Mi.*\. spec\.podTemplate\.labels`))
	})

	It("makes nothing for a new cache", func() {
		cache := ns.NewCache("pages", "{replicas: 1, extraArgs: [-m10]}")
		Eventually(cache.Get).Should(BeStalled("InvalidSpec", "spec.memory"))
		Expect(audit.Writes(ns.Name, time.Time{})).To(HaveEach(MatchRegexp("memcacheds/status|events")))
	})

	It("quotes the API server when that refuses the Deployment", func() {
		cache := ns.ReadyCache("pages", "{replicas: 2}")
		pods := Must(cache.PodUIDs())
		cache.Change("{podTemplate: {labels: {team: no spaces allowed}}}")
		Eventually(cache.Get).Should(BeStalled("ObjectRejected", `Deployment pages-0.*"no spaces allowed"`))
		Expect(cache.PodUIDs()).To(Equal(pods))

		By("still repairing the first shard")
		cluster.Remove(Must(cache.Deployment(0)()))
		Eventually(cache.Images).Should(HaveLen(2))
		cache.Change("{podTemplate: null}")
		Eventually(cache.Get).Should(BeReady())
	})
})

var _ = Describe("A name that is taken", func() {
	const foreignService = "{apiVersion: v1, kind: Service, metadata: {name: pages-1}, spec: {ports: [{port: 80}]}}"
	BeforeEach(func() { startOperator() })

	DescribeTable("keeps a new cache from being made", func(manifest, message string) {
		ns.Add(manifest)
		cache := ns.NewCache("pages", "{replicas: 2}")
		Eventually(cache.Get).Should(BeStalled("NameConflict", message))
		Expect(cache.Servers()).To(BeEmpty())
		Expect(audit.Writes(ns.Name, time.Time{})).To(HaveEach(MatchRegexp("memcacheds/status|events")))
	},
		Entry("by a Service", foreignService, "Service pages-1"),
		Entry("by a budget", budget, "PodDisruptionBudget pages"),
		Entry("by a Secret that has the operator's labels", `{apiVersion: v1, kind: Secret, metadata: {name: pages-binding,
			labels: {app.kubernetes.io/managed-by: memcached-operator, cache.example.com/name: pages}}}`, "pages-binding"),
	)

	It("keeps a cache from growing, until the name is free", func() {
		foreign := ns.Add(foreignService)
		cache := ns.ReadyCache("pages", "{"+Listed+"}")
		cache.Change("{replicas: 2}")
		Eventually(cache.Get).Should(BeStalled("NameConflict", "Service pages-1"))
		Expect(cache.Servers()).To(HaveLen(1))

		cluster.Remove(foreign)
		Eventually(cache.Get).Should(And(BeReady(), HaveField("Status.Servers", HaveLen(2))))
	})

	It("is no error while a deleted cache's objects wait for the garbage collector", func() {
		cluster.Remove(ns.ReadyCache("pages", "{}").Object())
		Eventually(ns.NewCache("pages", "{}").Get).Should(HaveState("PENDING Starting: Waiting for the objects"))
	})
})
