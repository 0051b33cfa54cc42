package rollout

import (
	"net/netip"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
)

func tainted(p *testPod) { p.Status.Conditions = []corev1.PodCondition{{Reason: evictedForATaint}} }

func TestWhichPodIsFenced(t *testing.T) {
	lost := traits{evicted, unheard}
	for name, c := range map[string]struct {
		o      Observation
		fenced bool
	}{
		"lost, and its successor is stuck":      {observe(lost, traits{cannotTake}), true},
		"lost, and another pod is the owner":    {observe(lost, traits{ready, owner}), true},
		"lost before its agent was reported":    {observe(traits{evicted, neverStarted, tainted}, traits{cannotTake}), true},
		"only its kubelet is lost":              {observe(lost, traits{receiving}), false},
		"its successor has yet to try":          {observe(lost, traits{inDoubt}), false},
		"its successor has no node":             {observe(lost, traits{unplaced}), false},
		"silent, but not deleted":               {observe(traits{unheard}, traits{cannotTake}), false},
		"evicted, and heard":                    {observe(traits{evicted, owner}, traits{cannotTake}), false},
		"evicted, unheard, and passing a probe": {observe(traits{evicted, ready, unheard}, traits{cannotTake}), false},
	} {
		NewWithT(t).Expect(assess(c.o, now).Fence.Holds("a", netip.Addr{})).To(Equal(c.fenced), name)
	}
}

func TestALostPodIsOnRecordBeforeItsSuccessorMayClaim(t *testing.T) {
	g, o := NewWithT(t), observe(traits{evicted, unheard, ofV010}, traits{cannotTake})
	ip, s := netip.MustParseAddr("10.0.0.1"), assess(o, now)
	g.Expect(s.Problem).To(BeNil())
	g.Expect(s.Fence).To(ConsistOf(contract.FencedPod{UID: "a", IP: ip}))
	g.Expect(Questions(o, now)["b"].Notice.Excused).To(BeEmpty())

	o.Fenced = s.Fence
	g.Expect(assess(o, now)).To(And(HaveField("Problem", BeNil()), HaveField("Fence", BeEmpty()),
		HaveField("Dismiss", HaveLen(1)), HaveField("Pods", 1)))
	g.Expect(Questions(o, now)).To(HaveEach(
		HaveField("Notice", And(HaveField("Excused", ConsistOf(ip)), HaveField("Fenced", o.Fenced)))))
}

func TestAPausedCacheSaysThatItCannotFence(t *testing.T) {
	g, o := NewWithT(t), observe(traits{evicted, unheard}, traits{cannotTake})
	o.Paused = true
	s := assess(o, now)
	g.Expect(s.Problem.Message).To(ContainSubstring(cachev1.PausedAnnotation))
	o.Fenced = s.Fence
	g.Expect(assess(o, now).Dismiss).To(BeEmpty())
}

func TestAnIPIsFencedOnlyWhileItsPodExists(t *testing.T) {
	g, ip := NewWithT(t), netip.MustParseAddr("10.0.0.1")
	records := contract.Fenced{{UID: "a", IP: ip}}
	g.Expect(StillFenced(records, observe(traits{evicted}).Pods).Holds("", ip)).To(BeTrue())
	g.Expect(StillFenced(records, nil)).To(ConsistOf(contract.FencedPod{UID: "a"}))
}

func TestALostPodThatFillsAQuotaIsFencedAndThenRemoved(t *testing.T) {
	g := NewWithT(t)
	g.Expect(assess(limitedTo("1", observe(traits{evicted, unheard})), now).Fence).To(BeEmpty(), "its node is well")

	o := limitedTo("1", observe(traits{evicted, unheard, tainted}))
	s := assess(o, now)
	g.Expect(s).To(And(HaveField("Fence", HaveLen(1)), HaveField("Remove", BeEmpty()), HaveField("Problem", BeNil())))
	g.Expect(s.Fence.Sought(now)).To(ConsistOf(netip.MustParseAddr("10.0.0.1")))
	g.Expect(s.Fence.Sought(now.Add(time.Hour))).To(BeEmpty())
	o.Fenced = s.Fence
	g.Expect(assess(o, now).Remove).To(HaveLen(1))
}

func TestAnUnschedulablePodGetsFiveMinutes(t *testing.T) {
	g, o := NewWithT(t), observe(traits{unplacedFor(time.Minute, "0/3 nodes")})
	g.Expect(assess(o, now)).To(And(HaveField("AwaitsNode", true), HaveField("RecheckIn", 4*time.Minute)))
	g.Expect(assess(o, now.Add(4*time.Minute))).To(And(
		HaveField("AwaitsNode", false), HaveField("Problem.Reason", cachev1.ReasonUnschedulable)))
}

func TestAPodThatItsKubeletIsStoppingIsDeleted(t *testing.T) {
	g, stopping := NewWithT(t), says(contract.Report{Owner: true, Serving: true, Stopping: true})
	o := observe(traits{stopping})
	g.Expect(assess(o, now).Replace).To(Equal(o.Pods))
	g.Expect(assess(observe(traits{stopping, evicted}), now).Replace).To(BeEmpty())
	o.Paused = true
	g.Expect(assess(o, now).Replace).To(BeEmpty())
}

func TestAPodThatWasDeletedByForceStaysListedWhileItMayRun(t *testing.T) {
	g, o := NewWithT(t), observe(traits{ready}, traits{})
	o.Vanished, o.Pods = VanishedAt(o.Pods[0], now), o.Pods[1:]
	g.Expect(Questions(o, now)["b"].Notice.Pods).To(HaveLen(2))
	g.Expect(assess(o, now).RecheckIn).To(Equal(vanishedFor))
	g.Expect(Questions(o, now.Add(vanishedFor))["b"].Notice.Pods).To(HaveLen(1))
}
