//go:build e2e

package e2e_test

import (
	"bytes"
	"encoding/base64"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// unhindered is far short of any wait for a successor, and long enough for a busy machine.
const unhindered = time.Minute

// blockPeers has a pod drop what the other agents send it.
func blockPeers(pod corev1.Pod) {
	GinkgoHelper()
	inNetworkOf(pod, "iptables", "-I", "INPUT", "-p", "tcp", "--dport", "9151", "-j", "DROP")
}

// callsTo lists the operator's connections to a pod.
func callsTo(pod corev1.Pod) string {
	GinkgoHelper()
	return inNetworkOf(pod, "ss", "--no-header", "--tcp", "state", "established", "sport = :9152")
}

func allowOnePod() {
	GinkgoHelper()
	ns.Add("{apiVersion: v1, kind: ResourceQuota, metadata: {name: one}, spec: {hard: {pods: 1}}}")
	Eventually(Fetch[corev1.ResourceQuota](ns, "one")).Should(HaveField("Status.Used", Not(BeEmpty())))
}

func haveShards(states ...cachev1.ShardState) OmegaMatcher {
	return WithTransform(func(cache *cachev1.Memcached) (got []cachev1.ShardState) {
		for _, shard := range cache.Status.Shards {
			got = append(got, shard.State)
		}
		return got
	}, Equal(states))
}

func haveMoved(shard int, result cachev1.MoveResult, reason string) OmegaMatcher {
	return WithTransform(func(cache *cachev1.Memcached) *cachev1.Move { return cache.Status.Shards[shard].LastMove },
		HaveValue(And(HaveField("Result", result), HaveField("Reason", reason))))
}

var _ = Describe("A rollout that cannot move a shard", Label("handover", "stopped"), func() {
	It("stops at a blocked port with every key, and with StartEmpty empties that shard alone", Label("local"), func() {
		s := newStocked("replicas: 3, "+Listed, history.Stock{Keys: 20_000})
		pods, others := Must(s.PodUIDs()), s.Servers()[1:]
		keys, run := fill(others, 100), s.load(light)
		blockPeers(s.pod)
		s.Change("{threads: 3}")
		Eventually(s.Get).Should(And(
			BeStalled("HandoverFailed", "pages-0.*Unreachable.*port 9151.*onFailure: StartEmpty"),
			haveShards(cachev1.ShardMoving, cachev1.ShardServing, cachev1.ShardServing),
			haveMoved(0, cachev1.MoveFailed, "Unreachable")))
		Consistently(s.PodUIDs, 5*time.Second).Should(And(HaveLen(4), ContainElements(pods)))
		Expect(s.survived()).To(BeEquivalentTo(1))

		s.Change("{rollout: {onFailure: StartEmpty}}")
		Eventually(s.Get, 2*unhindered).Should(And(BeReady(), haveMoved(0, cachev1.MoveEmpty, "Unreachable"),
			haveMoved(1, cachev1.MoveMoved, ""), haveMoved(2, cachev1.MoveMoved, "")))
		wasNeverStale(run)
		Expect(s.survived()).To(BeZero())
		Expect(hits(others, keys)).To(HaveLen(100))
		Expect(s.handovers(3)).To(ConsistOf(
			HavePrefix("Warning StartedEmpty: Shard pages-0 starts empty (Unreachable)"), beHandedOver(), beHandedOver()))
	})

	It("stops while the pods have different keys, and goes on by itself", Label("local", "slow"), func() {
		s := newStocked("replicas: 3, "+Listed, history.Stock{Keys: 20_000})
		pods, secret := Must(s.PodUIDs()), Must(Fetch[corev1.Secret](ns, "pages-handover")())
		// The kubelet would soon give the old pod a changed Secret too.
		const keyDir = "/etc/agent/handover"
		pid := strconv.Itoa(Process(s.pod, "agent").Pid)
		Must(exec.Command("mount", "--namespace", pid, "--types", "tmpfs", "tmpfs", keyDir).Output())
		Expect(os.WriteFile("/proc/"+pid+"/root"+keyDir+"/key", secret.Data["key"], 0o644)).To(Succeed())
		// The last four keys still count.
		for _, letter := range "abcde" {
			last := base64.StdEncoding.EncodeToString(secret.Data["key"])
			secret.Data["key"] = bytes.Repeat([]byte{byte(letter)}, 32)
			Expect(cluster.Update(ctx, secret)).To(Succeed())
			Eventually(func() string {
				secret = Must(Fetch[corev1.Secret](ns, "pages-handover")())
				return string(secret.Data["last-keys"])
			}).Should(ContainSubstring(last))
		}
		s.Change("{threads: 3}")
		Eventually(s.Get).Should(BeStalled("HandoverFailed", "pages-0.*WrongKey"))
		Consistently(s.PodUIDs).Should(And(HaveLen(4), ContainElements(pods)))

		Must(exec.Command("umount", "--namespace", pid, keyDir).Output())
		Eventually(s.Get, 2*unhindered).Should(And(BeReady(), haveMoved(0, cachev1.MoveMoved, ""),
			haveMoved(1, cachev1.MoveMoved, ""), haveMoved(2, cachev1.MoveMoved, "")))
		Eventually(s.PodUIDs).ShouldNot(ContainElement(s.pod.UID))
		s.moves++
		Expect(s.survived()).To(BeEquivalentTo(1))
	})

	It("stops at a memcached that is too old", Label("local", "slow", "too-old"), func() {
		s := newStocked("replicas: 2", history.Stock{Keys: 20_000})
		pods := Must(s.PodUIDs())
		s.Change("{image: 'memcached:1.6.18'}")
		Eventually(s.Get).Should(BeStalled("HandoverFailed", "pages-0.*Unsupported.*1.6.19 or later"))
		Consistently(s.PodUIDs).Should(And(HaveLen(3), ContainElements(pods)))
		Expect(s.survived()).To(BeEquivalentTo(1))
	})

	It("stops at a quota with no room for a second pod, and rolls with StartEmpty", func() {
		s := newStocked("threads: 2", history.Stock{Keys: 1000})
		allowOnePod()
		s.Change("{threads: 3}")
		Eventually(s.Get).Should(BeStalled("PodRejected", "onFailure: StartEmpty.*exceeded quota"))
		Expect(s.survived()).To(BeEquivalentTo(1))

		s.Change("{rollout: {onFailure: StartEmpty}}")
		Eventually(s.Get, unhindered).Should(BeReady())
		s.isReplaced()
		Expect(s.survived()).To(BeZero())
		Expect(s.handovers(1)).To(HaveEach(HavePrefix("Warning StartedEmpty")))
	})

	It("has the shard Down while its successor is in doubt, and loses nothing", Label("local", "slow"), func() {
		s := newStocked("threads: 2", history.Stock{Keys: 1000})
		agent := Process(s.pod, "agent")
		Expect(agent.Signal(syscall.SIGSTOP)).To(Succeed())
		s.Change("{threads: 3}")
		Eventually(s.Get).Should(And(BeStalled("HandoverFailed", "Unreachable"), haveShards(cachev1.ShardDown)))
		Expect(Must(s.Get()).Status.ReadyReplicas).To(BeZero())

		Expect(agent.Signal(syscall.SIGCONT)).To(Succeed())
		s.isReplaced()
		Expect(s.survived()).To(BeEquivalentTo(1))
	})
})

var _ = Describe("A pod that never started", Label("handover", "stopped"), func() {
	It("holds up no good pod, when a new cache is corrected, or the owner dies in a stuck rollout", func() {
		cache := ns.NewCache("pages", "{image: '"+MissingImage+"'}")
		Eventually(cache.Get).Should(And(BeStalled("ImagePullFailed", ""), haveShards(cachev1.ShardDown)))
		cache.Change("{image: null}")
		Eventually(cache.Get, unhindered).Should(BeReady())
		expectServing(cache)
		owner := Must(cache.Pods())[0]

		cache.Change("{image: '" + MissingImage + "'}")
		Eventually(cache.Get).Should(BeStalled("ImagePullFailed", ""))
		cluster.Remove(&owner, client.GracePeriodSeconds(0))
		Eventually(cache.Get, unhindered).Should(HaveField("Status.Shards", ConsistOf(And(
			HaveField("State", cachev1.ShardMoving), HaveField("Pod", Not(Equal(owner.Name)))))))
		expectServing(cache)
	})
})

var _ = Describe("A pod that no successor will follow", Label("handover", "stopped"), func() {
	// stuck leaves the first shard with an old pod that waits, and a successor that never comes.
	stuck := func(cache Cache) {
		cache.Change("{image: '" + MissingImage + "'}")
		Eventually(cache.Get).Should(BeStalled("ImagePullFailed", ""))
	}

	It("does not hold up its namespace's deletion, at rest or in mid-rollout", func() {
		ns.ReadyCache("resting", "{}")
		stuck(ns.ReadyCache("rolling", "{}"))
		began := time.Now()
		cluster.Remove(ns.Itself())
		Eventually(Gone(Fetch[corev1.Namespace](Namespace{Cluster: cluster}, ns.Name)), unhindered).Should(BeTrue())
		AddReportEntry("seconds", time.Since(began).Seconds())
	})

	It("does not hold up a scale from 20 to 1 in mid-rollout", Serial, Label("slow"), func() {
		cache := ns.ReadyCache("pages", "{replicas: 20, "+Listed+"}")
		cache.Change("{threads: 3}")
		Eventually(cache.Get).Should(HaveState("PENDING RollingOut: [1-9] of 20"))
		began := time.Now()
		cache.Change("{replicas: 1}")
		Eventually(cache.Pods, unhindered/2).Should(HaveLen(1))
		Eventually(cache.Get, unhindered/2).Should(And(BeReady(), haveShards(cachev1.ShardServing)))
		AddReportEntry("seconds", time.Since(began).Seconds())
	})
})

var _ = It("The operator asks no agent anything at rest", Label("handover", "stopped", "local"), func() {
	s := newStocked("threads: 2", history.Stock{Keys: 1000})
	s.restart()
	Expect(s.Get()).To(haveMoved(0, cachev1.MoveMoved, ""))
	Eventually(callsTo).WithArguments(s.pod).Should(BeEmpty())

	atRest := time.Now()
	s.Annotate("note", "has it reconciled")
	Consistently(audit.Writes, 5*time.Second).WithArguments(ns.Name, atRest).Should(BeEmpty())
})
