package envtest_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var _ = Describe("A cache with Handover", func() {
	const spec = "{replicas: 2, rollout: {strategy: Handover}, " + Listed + "}"
	var running *operator
	BeforeEach(func() { running = startOperator() })

	It("keeps the agents' key, and has their objects for as long as any pod needs them", func() {
		cache := ns.ReadyCache("pages", spec)
		secret, peers := Fetch[corev1.Secret](ns, "pages-handover"), Fetch[corev1.Service](ns, "pages-1-peer")
		key := Must(secret()).Data["key"]
		Expect(key).To(HaveLen(32))
		ns.ReadyCache("other", spec)
		Expect(Fetch[corev1.Secret](ns, "other-handover")()).NotTo(HaveField("Data", HaveKeyWithValue("key", key)))

		By("writing nothing after a restart")
		running.stop()
		since := time.Now()
		startOperator("--resync-period=1s").awaitReconciles(4)
		Expect(audit.Writes(ns.Name, since)).To(BeEmpty())

		cache.Change("{rollout: {strategy: Replace, pauseSeconds: 3600}}")
		Eventually(cache.Get).Should(HaveState("PENDING RollingOut: 1 of 2"))
		cluster.Edit(Must(secret()), "{metadata: {labels: null}}")
		Eventually(secret).Should(And(HaveField("Labels", Not(BeEmpty())), HaveField("Data", HaveKeyWithValue("key", key))))
		Expect(peers()).To(HaveField("Spec.PublishNotReadyAddresses", true))

		cache.Change("{rollout: {pauseSeconds: 0}}")
		Eventually(Gone(secret)).Should(BeTrue())
		Eventually(Gone(peers)).Should(BeTrue())
		Expect(cache.Service(1)()).To(WithTransform(portsOf, HaveExactElements(int32(11211))))
	})

	It("is not judged by a new operator before that has asked its agents", func() {
		cache := ns.ReadyCache("pages", spec)
		pod := Must(cache.Pods())[0]
		pod.Status.Conditions, pod.Status.ContainerStatuses = nil, []corev1.ContainerStatus{{
			Name: "agent", State: corev1.ContainerState{
				Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(time.Now().Add(-time.Hour))},
			},
		}}
		Expect(cluster.Status().Update(ctx, &pod)).To(Succeed())
		Eventually(cache.Get).Should(BeStalled("NotReady", "its agent cannot be asked"))
		Eventually(cache.Events).Should(ContainElement(HavePrefix("Warning NotReady")))

		running.stop()
		since := time.Now()
		startOperator("--resync-period=1s").awaitReconciles(4)
		Expect(audit.Writes(ns.Name, since)).To(HaveEach(HaveSuffix(" pods/portforward " + pod.Name)))

		By("acting again once it has given that agent up")
		cluster.Remove(Must(cache.Service(1)()))
		Eventually(cache.Service(1)).ShouldNot(BeNil())
	})

	It("restarts no shard onto Handover while its agents would have no way to find each other", func() {
		cache := ns.ReadyCache("pages", "{replicas: 2, "+Bare+"}")
		pods := Must(cache.PodUIDs())
		refuseServices()
		cache.Change(spec)
		Eventually(cache.Get).Should(BeStalled("ObjectRejected", "Service pages-0-peer"))
		Consistently(cache.PodUIDs, time.Second).Should(Equal(pods))
	})

	It("brings back no shard while the pod that it had before is still there", func() {
		cache := ns.ReadyCache("pages", spec)
		last := Must(cache.Pods())[1]
		// Only a pod on a node gets its grace period.
		Expect(cluster.SubResource("binding").Create(ctx, &last, &corev1.Binding{Target: corev1.ObjectReference{Name: "a"}})).
			To(Succeed())
		cache.Change("{replicas: 1}")
		Eventually(Fetch[corev1.Pod](ns, last.Name)).Should(HaveField("DeletionTimestamp", Not(BeNil())))

		cache.Change("{replicas: 2}")
		Eventually(cache.Get).Should(HaveState("PENDING Starting: 1 of 2"))
		Expect(Gone(cache.Deployment(1))()).To(BeTrue())
		Expect(Gone(cache.Service(1))()).To(BeTrue())

		cluster.Remove(&last, client.GracePeriodSeconds(0))
		Eventually(cache.Get).Should(BeReady())
	})

	It("tells once of each outcome that an agent leaves behind", func() {
		cache := ns.ReadyCache("pages", spec)
		leave := func(pod corev1.Pod, message string) {
			GinkgoHelper()
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
				Name: "agent", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: message}},
			}}
			Expect(cluster.Status().Update(ctx, &pod)).To(Succeed())
			cluster.Edit(&pod, "{metadata: {labels: {seen: again}}}")
		}
		pods := Must(cache.Pods())
		leave(pods[0], `{"result":"Moved","items":1234,"seconds":2.5,"pauseSeconds":0.004,"fromALaterAgent":1}`)
		leave(pods[1], `{"result":"Empty","reason":"FromALaterAgent","detail":"it was so"}`)

		Eventually(cache.Events).Should(ContainElements(
			"Normal HandedOver: Shard pages-0 kept 1234 items. The copy took 2.5 s, and paused clients for 4.0 ms.",
			"Warning StartedEmpty: Shard pages-1 starts empty (FromALaterAgent): it was so."))
		Consistently(running.scrape, time.Second).Should(And(
			ContainSubstring(`handovers_total{reason="",result="Moved"} 1`+"\n"),
			ContainSubstring(`handovers_total{reason="Other",result="Empty"} 1`+"\n"),
			ContainSubstring(`handovers_total{reason="NoPredecessor",result="Empty"} 0`+"\n")))
	})
})
