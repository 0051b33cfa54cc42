package envtest_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

func revisions() ([]appsv1.ControllerRevision, error) {
	var list appsv1.ControllerRevisionList
	err := cluster.List(ctx, &list, client.InNamespace(ns.Name))
	return list.Items, err
}

var _ = Describe("A running cache", func() {
	const old, newer = defaultImage, "memcached:newer"
	var running *operator
	var cache Cache

	BeforeEach(func() {
		running = startOperator()
		cache = ns.ReadyCache("pages", "{replicas: 3, "+Bare+"}")
	})

	It("rolls a change out shard by shard, and then drops the old record", func() {
		cache.Change("{image: '" + newer + "', port: 11311}")
		Eventually(cache.Get).Should(And(BeReady(), HaveCondition("UpToDate", "True")))

		Expect(cache.Images()).To(HaveExactElements(newer, newer, newer))
		Expect(cache.Servers()).To(HaveEach(HaveSuffix(":11311")))
		Expect(cache.Service(0)()).To(HaveField("Spec.Ports", ConsistOf(HaveField("Port", int32(11311)))))
		Expect(revisions()).To(HaveLen(1))
		Eventually(cache.Events).Should(ContainElements(
			"Normal RestartingShard: Restarting shard pages-0.", "Normal RestartingShard: Restarting shard pages-2."))
	})

	It("keeps the clients' port until every shard has the new one", func() {
		cache.Change("{image: '" + MissingImage + "', port: 11311}")
		Eventually(cache.Get).Should(BeStalled("ImagePullFailed", ""))
		Expect(cache.Servers()).To(HaveEach(HaveSuffix(":11211")))
		Expect(cache.Service(0)()).To(HaveField("Spec.Ports", ConsistOf(HaveField("Port", int32(11211)))))

		cache.Change("{image: null, port: null}")
		Eventually(cache.Get).Should(BeReady())
		Expect(audit.Writes(ns.Name, time.Time{})).To(WithTransform(func(writes []string) int {
			return strings.Count(strings.Join(writes, "\n"), "patch services")
		}, Equal(4)), "each Service was written only when it was made")
	})

	It("does not restart again when the restart annotation is removed", func() {
		before := Must(cache.PodUIDs())
		cache.Annotate(cachev1.RestartedAtAnnotation, "now")
		Eventually(cache.PodUIDs).ShouldNot(ContainElement(BeElementOf(before)))
		Eventually(cache.Get).Should(BeReady())
		restarted := Must(cache.PodUIDs())
		cluster.Edit(cache.Object(), "{metadata: {annotations: null}}")
		Consistently(cache.PodUIDs).Should(Equal(restarted))
	})

	It("undoes edits that were made during a pause one shard at a time", func() {
		cache.Change("{rollout: {pauseSeconds: 3600}}")
		cache.Annotate(cachev1.PausedAnnotation, "true")
		Eventually(cache.Get).Should(HaveState("READY Paused"))
		for shard := range 3 {
			cluster.Edit(Must(cache.Deployment(shard)()), set(container+"/image", newer))
		}
		Eventually(cache.Pods).Should(And(HaveLen(3), HaveEach(And(
			HaveField("Spec.Containers", ConsistOf(HaveField("Image", newer))), HaveField("Status.Phase", corev1.PodRunning)))))
		Consistently(cache.Images, time.Second).Should(HaveEach(newer))

		cache.Annotate(cachev1.PausedAnnotation, "false")
		Eventually(cache.Get).Should(HaveState("PENDING RollingOut: 1 of 3"))
		Consistently(cache.Images, pastProgressDelay).Should(HaveExactElements(old, newer, newer))
	})

	It("takes a change that was made during a pause, after an edit that clashes with it", func() {
		cache.Annotate(cachev1.PausedAnnotation, "true")
		Eventually(cache.Get).Should(HaveState("READY Paused"))
		before := Must(cache.PodUIDs())
		for shard := range 2 {
			cluster.Edit(Must(cache.Deployment(shard)()), set(container+"/readinessProbe", "{exec: {command: [x]}}"))
		}
		Eventually(cache.PodUIDs).ShouldNot(ContainElement(BeElementOf(before[:2])))
		cache.Change("{image: '" + newer + "'}")
		cache.Annotate(cachev1.PausedAnnotation, "false")
		Eventually(cache.Get).Should(BeReady())
		Expect(cache.Images()).To(HaveEach(newer))
	})

	It("goes back when a restart fails and its annotation is removed", func() {
		pods := Must(cache.PodUIDs())
		running.stop()
		startOperator("RELATED_IMAGE_MEMCACHED=" + MissingImage)
		cache.Annotate(cachev1.RestartedAtAnnotation, "now")
		Eventually(cache.Get).Should(BeStalled("ImagePullFailed", ""))
		cluster.Edit(cache.Object(), "{metadata: {annotations: null}}")
		Eventually(cache.Get).Should(BeReady())
		Expect(cache.PodUIDs()).To(Equal(pods))
	})

	It("leaves a user's copy of one of its objects alone", func() {
		copied := Must(Fetch[corev1.Secret](ns, "pages-binding")())
		copied.Name, copied.ResourceVersion = "copy", ""
		Expect(cluster.Create(ctx, copied)).To(Succeed())
		Consistently(Fetch[corev1.Secret](ns, "copy")).Should(HaveField("UID", copied.UID))
	})

	It("keeps its pods when a change leaves them as they are", func() {
		pods := Must(cache.PodUIDs())
		cache.Change("{image: '" + old + "', rollout: {pauseSeconds: 0}}")
		Eventually(cache.Get).Should(BeReady())
		Expect(cache.PodUIDs()).To(Equal(pods))
	})

	It("lists the shards that it has in its status and its binding", func() {
		binding := Fetch[corev1.Secret](ns, "pages-binding")
		host := "pages-0." + ns.Name + ".svc"
		Expect(binding()).To(HaveField("Data", Not(HaveKey("host"))))

		cache.Change("{replicas: 1}")
		Eventually(cache.Get).Should(BeReady())
		Expect(cache.Get()).To(HaveField("Status", And(
			HaveField("Servers", []string{host + ":11211"}), HaveField("Replicas", int32(1)),
			HaveField("Selector", "cache.example.com/name=pages"), HaveField("Binding.Name", "pages-binding"))))
		Expect(binding()).To(HaveField("Data", HaveKeyWithValue("host", []byte(host))))
		Expect(Gone(cache.Service(1))()).To(BeTrue())
		Eventually(cache.Events).Should(ContainElements(HavePrefix("Normal Scaled: Scaled from 3 to 1"),
			MatchRegexp("^Warning KeysNotMoved: .*old values.*spec.sharding: Server")))

		cache.Change("{replicas: 0}")
		Eventually(cache.Get).Should(And(BeReady(), HaveField("Status.Servers", BeEmpty())))
		Expect(binding()).To(HaveField("Data", Not(HaveKey("host"))))
		Expect(cache.Images()).To(BeEmpty())
	})

	When("its first shard fails on a new image", func() {
		BeforeEach(func() {
			cache.Change("{image: '" + MissingImage + "'}")
			Eventually(cache.Get).Should(BeStalled("ImagePullFailed", "pages-0.*"+MissingImage))
		})

		It("restores a deleted Deployment, and adds shards, with the pod that works", func() {
			cluster.Remove(Must(cache.Deployment(2)()))
			cache.Change("{replicas: 4}")
			Eventually(cache.Images).Should(HaveExactElements(MissingImage, old, old, old))
			Eventually(cache.Get).Should(HaveField("Status.ReadyReplicas", int32(4)))
		})

		It("goes on when the image is corrected", func() {
			cache.Change("{image: '" + newer + "'}")
			Eventually(cache.Get).Should(BeReady())
			Expect(cache.Images()).To(HaveEach(newer))
		})

		It("goes back without a restart when the change is reverted, even under a newer operator", func() {
			running.stop()
			startOperator("RELATED_IMAGE_MEMCACHED=" + newer)
			var serving []types.UID
			for _, pod := range Must(cache.Pods()) {
				if pod.Status.Phase == corev1.PodRunning {
					serving = append(serving, pod.UID)
				}
			}
			cache.Change("{image: null}")
			Eventually(cache.Get).Should(BeReady())
			Expect(cache.PodUIDs()).To(HaveExactElements(serving))
		})
	})

	When("the operator is upgraded to one with another default image", func() {
		var upgraded time.Time
		BeforeEach(func() {
			running.stop()
			upgraded = time.Now()
			startOperator("RELATED_IMAGE_MEMCACHED=" + newer)
			Eventually(cache.Get).Should(And(
				BeReady(), HaveCondition("UpToDate", "False RestartNeeded: .*"+newer+".*"+cachev1.RestartedAtAnnotation)))
		})

		It("keeps the old image through a repair and a scale, until it is restarted", func() {
			Expect(audit.Writes(ns.Name, upgraded)).To(HaveEach(MatchRegexp("memcacheds/status|events")))

			cluster.Remove(Must(cache.Deployment(1)()))
			cache.Change("{replicas: 4}")
			Eventually(cache.Images).Should(HaveExactElements(old, old, old, old))

			cache.Annotate(cachev1.RestartedAtAnnotation, "now")
			Eventually(cache.Get).Should(And(BeReady(), HaveCondition("UpToDate", "True")))
			Expect(cache.Images()).To(HaveEach(newer))
		})

		It("keeps it when the record loses its labels", func() {
			cluster.Edit(&Must(revisions())[0], "{metadata: {labels: null}}")
			Eventually(revisions).Should(ConsistOf(HaveField("Labels", HaveKey(cachev1.NameLabel))))
			Expect(cache.Images()).To(HaveEach(old))
		})

		It("restarts no more than one shard at a time when the record is deleted", func() {
			cache.Change("{rollout: {pauseSeconds: 3600}}")
			cluster.Remove(&Must(revisions())[0])
			Eventually(cache.Get).Should(HaveState("PENDING RollingOut: 1 of 3"))
			Consistently(cache.Images, pastProgressDelay).Should(HaveExactElements(newer, old, old))
		})
	})
})
