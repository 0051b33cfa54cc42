//go:build e2e

package e2e_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// light is the load where several specs share the machine, which alone can outlast a client's default timeout.
var light = history.Load{Rest: 10 * time.Millisecond, Timeout: 2 * time.Second}

var _ = Describe("A shard with Handover", Label("handover"), func() {
	It("keeps a million keys under load through every planned replacement", Serial, Label("slow"), func() {
		s := newStocked("memory: 192Mi", history.Stock{Keys: 1_000_000})
		through := func(what string, handovers int, replace func()) {
			By(what)
			run := s.load(history.Load{Rest: time.Millisecond})
			replace()
			s.isReplaced()
			wasUndisturbed(run, handovers)
			survived := s.survived()
			AddReportEntry("survived "+what, survived)
			Expect(survived).To(beWhole())
		}

		through("a resize", 1, func() { s.Change("{memory: 256Mi}") })
		through("a change of image", 1, func() { s.Change("{image: 'docker.io/library/" + image + "'}") })
		through("an eviction", 1, func() { Expect(evict(s.pod)).To(Succeed()) })
		through("two handovers back to back", 2, func() {
			s.Annotate(cachev1.RestartedAtAnnotation, "now")
			s.pod = s.successor(diagnosis.IsReady)
			s.moves++
			cluster.Remove(&s.pod)
		})

		var handovers []string
		Eventually(func(g Gomega) {
			g.Expect(s.Events()).To(ContainElement(HavePrefix("Normal HandedOver"), &handovers))
			g.Expect(handovers).To(HaveLen(5))
		}).Should(Succeed())
		AddReportEntry("Events", handovers)
		// The load adds keys of its own, and more on a faster machine.
		Expect(handovers).To(HaveEach(MatchRegexp(`Shard pages-0 kept 10\d{5} items. The copy took .* paused clients`)))
		Expect(s.Events()).NotTo(ContainElement(HavePrefix("Warning")))
	})

	It("keeps its contents through an upgrade from the older memcached to the default", func() {
		s := newStocked("image: '"+oldImage+"'", history.Stock{Keys: 20_000})
		serverVersion := func() *version.Version {
			return version.MustParse(strings.Fields(Must(dial(s.Servers()[0]).Ask("version")))[1])
		}
		before, run := serverVersion(), s.load(light)
		s.Change("{image: null}")
		s.isReplaced()
		wasNeverStale(run)
		Expect(s.survived()).To(beWhole())
		Expect(s.Images()).To(ConsistOf(image))
		after := serverVersion()
		AddReportEntry("memcached", before.String()+" to "+after.String())
		Expect(after.GreaterThan(before)).To(BeTrue(), "memcached went from %s to %s", before, after)
	})

	It("keeps its contents through an eviction with the operator down", Serial, func() {
		s := newStocked("threads: 2", history.Stock{Keys: 20_000})
		stopOperator()
		run := s.load(history.Load{Rest: light.Rest})
		Expect(evict(s.pod)).To(Succeed())
		s.isReplaced()
		wasUndisturbed(run, 1)
		Expect(s.survived()).To(beWhole())
	})

	It("moves its contents with TLS, a login, a policy and monitoring all on", func() {
		ns.PutSecret("tls", NewAuthority().Issue(ns, ECDSAKey(), time.Hour).Data())
		ns.PutSecret("login", Login("app", "secret"))
		s := newStocked(`tls: {secretName: tls}, auth: {secretName: login, protocol: Text},
			access: {from: [{podSelector: {}}]}, monitoring: {enabled: true}`, history.Stock{Keys: 20_000})
		Expect(s.Binding().Fill(100)).To(Succeed())
		run := s.load(light)
		s.Annotate(cachev1.RestartedAtAnnotation, "now")
		s.isReplaced()
		Expect(wasNeverStale(run).Torn).To(BeZero())
		Expect(s.survived()).To(beWhole())
		Expect(agentMetrics(s.pod)()).To(And(HaveSample("memcached_up 1"),
			MatchRegexp(`\nmemcached_agent_handover_items\{direction="in"\} 2\d{4}\n`)))

		By("changing the way to log in, which restarts nothing")
		s.Change("{auth: {protocol: SASL}}")
		Eventually(s.Binding).Should(HaveField("Data", HaveKeyWithValue("auth-protocol", "SASL")))
		expectUndisturbed(s.Cache, s.pod)
		Expect(s.Binding().Check(100)).To(Succeed())
		Expect(s.Binding().With("password", "wrong").Try()).To(MatchError(ErrRefused))
		Expect(s.Binding().With("password", "").Try()).To(HaveOccurred())
	})

	It("keeps its contents when a spot node gives it 15 s", func() {
		s := newStocked("threads: 2", history.Stock{Keys: 20_000})
		run := s.load(light)
		kubectl("", "delete", "pod", s.pod.Name, "--grace-period=15", "--wait=false")
		s.isReplaced()
		wasNeverStale(run)
		Expect(s.survived()).To(beWhole())
	})

	It("keeps its contents when a patch adds a sidecar", func() {
		s := newStocked("threads: 2", history.Stock{Keys: 1000})
		s.Change(`{podTemplate: {patch: {volumes: [{name: logs, emptyDir: {}}], containers: [{
			name: shipper, image: '` + image + `', command: [memcached, -p, "9000"],
			volumeMounts: [{name: logs, mountPath: /logs}],
			securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}}`)
		s.isReplaced()
		Expect(s.survived()).To(beWhole())
		Expect(dial(s.pod.Status.PodIP + ":9000").Ask("version")).To(HavePrefix("VERSION"))
	})

	It("keeps what fits in a successor with less memory", func() {
		s := newStocked("memory: 64Mi", history.Stock{Keys: 40_000, ValueBytes: 1000})
		run := s.load(light)
		s.Change("{memory: 16Mi}")
		s.isReplaced()
		wasNeverStale(run)
		Expect(s.survived()).To(BeNumerically("~", 0.3, 0.1))
	})

	It("serves on beside a successor that never becomes ready, and says why", func() {
		s := newStocked("threads: 2", history.Stock{Keys: 20_000})
		run, first := s.load(light), s.pod.UID
		s.Change("{extraArgs: [--no-such-flag]}")
		Eventually(s.Get).Should(BeStalled("CrashLoop", "unrecognized option '--no-such-flag'"))
		goesOn(run)

		s.Change("{extraArgs: null}")
		s.settles()
		Expect(s.pod.UID).To(Equal(first))
		Expect(wasNeverStale(run).Closed).To(BeZero())
		Expect(s.survived()).To(beWhole())
	})

	It("starts empty, and says so once, when no successor comes in time", Label("slow"), func() {
		s := newStocked("threads: 2", history.Stock{Keys: 20_000})
		s.Change("{rollout: {timeoutSeconds: 30}}")
		s.isReplaced()
		quota := ns.Add("{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {pods: 0}}}")
		Eventually(Fetch[corev1.ResourceQuota](ns, "none")).Should(HaveField("Status.Hard", Not(BeEmpty())))
		run := s.load(light)
		Expect(evict(s.pod)).To(Succeed())
		Consistently(s.Binding().Try, 25*time.Second, time.Second).Should(Succeed())
		Eventually(s.Pods, unhindered).Should(BeEmpty())
		Eventually(s.Get).Should(haveShards(cachev1.ShardDown))

		cluster.Remove(quota)
		s.restart() // Kubernetes is by now slow to try again
		wasNeverStale(run)
		Expect(s.survived()).To(BeZero())
		Expect(s.handovers(2)).To(ConsistOf(beHandedOver(), MatchRegexp(`^Warning StartedEmpty.*\(NoSuccessor\)`)))
	})

	It("starts empty once when Handover is turned off, and once when it is turned on", func() {
		s := newStocked(Listed, history.Stock{Keys: 1000})
		began := time.Now()
		s.Change("{rollout: {strategy: Replace}}")
		s.isReplaced()
		Expect(time.Since(began)).To(BeNumerically("<", time.Minute), "the old pod must not sit out its grace period")
		Expect(s.pod.Spec.InitContainers).To(BeEmpty())
		Eventually(Gone(Fetch[corev1.Service](ns, "pages-0-peer"))).Should(BeTrue())
		Eventually(Gone(Fetch[corev1.Secret](ns, "pages-handover"))).Should(BeTrue())
		Expect(s.survived()).To(BeZero())

		Expect(s.stock.Fill(ctx, s.dial)).To(Succeed())
		s.Change("{rollout: {strategy: Handover}}")
		s.isReplaced()
		Expect(s.survived()).To(BeZero())
		Expect(s.handovers(2)).To(ConsistOf(
			MatchRegexp(`^Warning StartedEmpty.*\((Unreachable|NoSuccessor)\)`),
			MatchRegexp(`^Warning StartedEmpty.*\(NoPredecessor\)`)))
	})

	It("waits for no successor when it is scaled away or deleted", func() {
		cache := ns.ReadyCache("pages", "{replicas: 2}")
		cache.Change("{replicas: 1}")
		Eventually(cache.Pods, time.Minute).Should(HaveLen(1))
		Expect(cache.Events()).NotTo(ContainElement(HavePrefix("Warning")))
		cluster.Remove(cache.Object())
		Eventually(cache.Pods, time.Minute).Should(BeEmpty())
	})
})
