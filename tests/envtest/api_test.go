package envtest_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/resources"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var _ = Describe("With no operator running, the API server", Label("schema"), func() {
	DescribeTable("answers a create with PENDING and the defaults", func(rest string) {
		created := ns.Add("apiVersion: cache.example.com/v1\nkind: Memcached\nmetadata: {name: pages}\n" + rest)

		Expect(yaml.Marshal(created.Object["status"])).
			To(MatchYAML("{serviceState: PENDING, observedGeneration: -1, replicas: 0, readyReplicas: 0}"))
		Expect(yaml.Marshal(created.Object["spec"])).To(MatchYAML(`{memory: 64Mi, port: 11211,
  maxConnections: 1024, threads: 4, maxItemSize: 1Mi,
  rollout: {strategy: Handover, pauseSeconds: 0, onFailure: Stop, timeoutSeconds: 600}}`))

		By("using the same defaults as the builders")
		stored, bare := Must(ns.Cache("pages").Get()), ns.Cache("pages").Object()
		Expect(resources.NewRevision(stored, resources.Defaults{})).
			To(Equal(resources.NewRevision(bare, resources.Defaults{})))
	},
		Entry("for no spec", ""),
		Entry("for a spec with nothing under it", "spec:"),
		Entry("for fields with nothing after them", "spec: {memory: null, rollout: null, extraArgs: null}"),
		Entry("for a pasted status", "status: {serviceState: READY}"),
	)

	It("gives a Go client's empty object the defaults", func() {
		cache := ns.Cache("pages").Object()
		Expect(cluster.Create(ctx, cache)).To(Succeed())
		Expect(cache.Status.ServiceState).To(Equal(cachev1.StatePending))
		Expect(cache.Spec.Memory.String()).To(Equal("64Mi"))
	})

	DescribeTable("accepts", func(spec string) {
		Expect(ns.NewCache("pages", spec).Get()).NotTo(BeNil())
	},
		EntryDescription("%s"),
		Entry(nil, "{memory: 1G}"),
		Entry(nil, "{memory: 1.5Gi}"),
		Entry(nil, `{memory: "512Mi"}`),
		Entry(nil, "{memory: 16Mi, replicas: 0}"),
		Entry(nil, "{memory: 67108864, maxItemSize: 33554432}"),
		Entry(nil, `{memory: "67108864", maxItemSize: 32Mi}`),
		Entry(nil, "{memory: 1181116006400m, maxItemSize: 1153433600m}"),
		Entry(nil, `{storage: {size: 1.5Ti, storageClassName: ""}}`),
		Entry(nil, `{image: ""}`),
		Entry(nil, "{tls: {secretName: a.b, port: 11211}, access: {from: [{namespaceSelector: {}}]}}"),
		Entry(nil, "{resources: {requests: {cpu: 1}, limits: {cpu: 1500m, memory: '129e7'}}}"),
	)

	DescribeTable("refuses, with one message that names the field and the fix,", func(spec, message string) {
		err := cluster.Create(ctx, ns.Object(Manifest("pages", spec)))
		Expect(err).To(MatchError(MatchRegexp(message)))
		Expect(strings.Count(err.Error(), "Invalid value")).To(BeNumerically("<=", 1), err.Error())
	},
		func(spec, _ string) string { return spec },
		Entry(nil, "{rollout: {onFailure: startEmpty}}", `spec.rollout.onFailure.*"Stop", "StartEmpty"`),
		Entry(nil, "{rollout: {timeoutSeconds: 29}}", "spec.rollout.timeoutSeconds.*greater than or equal to 30"),
		Entry(nil, "{rollout: {timeoutSeconds: 7201}}", "spec.rollout.timeoutSeconds.*less than or equal to 7200"),
		Entry(nil, "{sharding: server}", `spec.sharding.*"Server", "Client"`),
		Entry(nil, "{sharding: Server, rollout: {strategy: Replace}}",
			"spec.sharding.*needs spec.rollout.strategy: Handover"),
		Entry(nil, "{sharding: Client, router: {}}", "spec.sharding.*cannot have spec.router"),
		Entry(nil, "{autoscaling: {}}", "spec.autoscaling.maxReplicas: Required"),
		Entry(nil, "{autoscaling: {minReplicas: 3, maxReplicas: 2}}", "spec.autoscaling.minReplicas.*at most maxReplicas"),
		Entry(nil, "{autoscaling: {minReplicas: 0, maxReplicas: 2}}", "spec.autoscaling.minReplicas.*equal to 1"),
		Entry(nil, "{autoscaling: {maxReplicas: 2}, sharding: Client}", "spec.autoscaling.*needs spec.sharding: Server"),
		Entry(nil, "{copies: 3}", "spec.copies.*less than or equal to 2"),
		Entry(nil, "{copies: 0}", "spec.copies.*greater than or equal to 1"),
		Entry(nil, "{copies: 2, sharding: Client}", "spec.copies.*needs spec.sharding: Server"),
		Entry(nil, "{copies: 2, "+Bare+"}", "spec.copies.*spec.rollout.strategy: Handover"),
		Entry(nil, "{auth: {secretName: a, additionalSecretNames: [b]}, "+Bare+"}", "additionalSecretNames.*one login"),
		Entry(nil, "{auth: {secretName: a, additionalSecretNames: [shop/b]}}", "additionalSecretNames.*names of Secrets"),
		Entry(nil, "{auth: {secretName: a, overlapSeconds: -1}}", "spec.auth.overlapSeconds.*0"),
		Entry(nil, "{service: {trafficDistribution: Close}}", `spec.service.trafficDistribution.*"PreferClose"`),
		Entry(nil, "{service: {type: ExternalName}}", `spec.service.type.*"NodePort", "LoadBalancer"`),
		Entry(nil, "{agent: {resources: {limits: {cpu: '1e999'}}}}", "spec.agent.resources.limits"),
		Entry(nil, "{access: {from: [{podSelector: {}}], metricsFrom: [{}]}}", "spec.access.metricsFrom.*each peer needs"),
		Entry(nil, "{memory: 64m}", "spec.memory.*64m means thousandths of a byte; write 64Mi"),
		Entry(nil, "{memory: 64}", "spec.memory.*64 means 64 bytes; write 64Mi"),
		Entry(nil, `{memory: "512"}`, "spec.memory.*write 512Mi"),
		Entry(nil, "{memory: 512MB}", "spec.memory.*such as 512Mi"),
		Entry(nil, "{memory: 1 Gi}", "spec.memory.*no space"),
		Entry(nil, "{memory: 1gi}", "spec.memory.*such as 512Mi"),
		Entry(nil, "{memory: -1Gi}", "spec.memory.*such as 512Mi"),
		Entry(nil, "{memory: '1e999999999'}", "spec.memory.*such as 512Mi"),
		Entry(nil, "{memory: 8Mi}", "spec.memory.*between 16Mi and 1Ti"),
		Entry(nil, "{memory: 9000000000m}", "spec.memory.*between 16Mi and 1Ti"),
		Entry(nil, "{memory: 0}", "spec.memory.*between 16Mi and 1Ti"),
		Entry(nil, "{memory: 2Ti}", "spec.memory.*between 16Mi and 1Ti"),
		Entry(nil, "{memory: 64Mi, maxItemSize: 40Mi}", "spec.maxItemSize.*at most half of spec.memory"),
		Entry(nil, "{maxItemSize: 41943040}", "spec.maxItemSize.*at most half of spec.memory"),
		Entry(nil, "{storage: {}}", "spec.storage.size: Required"),
		Entry(nil, "{storage: {size: 100}}", "spec.storage.size.*such as 100Gi"),
		Entry(nil, "{storage: {size: 100GB}}", "spec.storage.size.*such as 100Gi"),
		Entry(nil, "{storage: {size: 900m}}", "spec.storage.size.*between 1Gi and 4Ti"),
		Entry(nil, "{maxItemSize: 5m}", "spec.maxItemSize.*write 5Mi"),
		Entry(nil, "{maxItemSize: 5}", "spec.maxItemSize.*such as 5Mi"),
		Entry(nil, "{replicas: 257}", "spec.replicas.*256"),
		Entry(nil, "{port: 80}", "spec.port.*1024"),
		Entry(nil, "{threads: 0}", "spec.threads.*1"),
		Entry(nil, `{image: "memcached:1.6 "}`, "spec.image.*no space"),
		Entry(nil, "{resources: {limits: {cpu: '1e1.5'}}}", "spec.resources.limits.*such as 500m"),
		Entry(nil, "{podTemplate: {imagePullSecrets: [{name: a}, {name: a}]}}", "imagePullSecrets.*Duplicate"),
		Entry(nil, `{podTemplate: {topologySpreadConstraints: [
			{maxSkew: 99999999999, topologyKey: a, whenUnsatisfiable: ScheduleAnyway}]}}`, "maxSkew"),
		Entry(nil, `{podTemplate: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
			{weight: 99999999999, preference: {}}]}}}}`, "weight"),
		Entry(nil, "{access: {from: []}}", "spec.access.from.*admits everyone"),
		Entry(nil, "{access: {}}", "spec.access.from.*at least one peer"),
		Entry(nil, "{access: {from: [{}]}}", "spec.access.from.*each peer needs"),
		Entry(nil, "{access: {from: [{podSelector: null}]}}", "spec.access.from.*each peer needs"),
		Entry(nil, "{auth: {secretName: shop/login}}", "spec.auth.secretName.*in the cache's namespace"),
		Entry(nil, `{tls: {secretName: ""}}`, "spec.tls.secretName.*name of a Secret"),
		Entry(nil, "{tls: {secretName: a, port: 11211, allowPlaintext: true}}", "spec.tls.port.*differ from spec.port"),
		Entry(nil, "{size: 3}", `unknown field "spec.size"`),
	)

	DescribeTable("refuses a name that a Service cannot have", func(name string) {
		Expect(cluster.Create(ctx, ns.Object(Manifest(name, "{}")))).
			To(MatchError(ContainSubstring("start it with a letter, and use at most 54")))
	},
		Entry("with 55 characters", strings.Repeat("a", 55)),
		Entry("with a digit first", "1st"),
		Entry("with a dot", "a.b"),
	)

	It("holds the scale subresource to the same limits", func() {
		cache := ns.NewCache("pages", "{}")
		scale := func(replicas int32) error {
			body := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}
			return cluster.SubResource("scale").Update(ctx, cache.Object(), client.WithSubResourceBody(body))
		}
		Expect(scale(256)).To(Succeed())
		Expect(scale(257)).To(MatchError(ContainSubstring("256")))
	})
})
