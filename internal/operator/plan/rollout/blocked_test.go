package rollout

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

func limitedTo(pods string, o Observation) Observation {
	o.Deployment.Status.Conditions = []appsv1.DeploymentCondition{
		{
			Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue,
			Message: "exceeded quota: q, requested: cpu=1,pods=1, used: cpu=2,pods=1, limited: cpu=2,pods=" + pods,
		},
	}
	return o
}

func TestAHeldUpSuccessorStopsTheRolloutOrRetiresTheOldPod(t *testing.T) {
	old := traits{earlier, ready, owner}
	for reason, o := range map[string]Observation{
		cachev1.ReasonHandoverFailed: observe(old, traits{cannotTake}),
		cachev1.ReasonUnschedulable:  observe(old, traits{unplaced}),
		cachev1.ReasonPodRejected:    limitedTo("1", observe(old)),
	} {
		g, s := NewWithT(t), assess(o, now)
		g.Expect(s.Serving).To(BeTrue(), reason)
		g.Expect(s.Retire).To(BeEmpty(), reason)
		g.Expect(s.Problem).To(And(
			HaveField("Reason", reason), HaveField("Message", ContainSubstring("onFailure: StartEmpty"))))

		o.StartEmpty = true
		g.Expect(assess(o, now)).To(And(
			HaveField("Retire", ConsistOf(HaveField("Name", "a"))), HaveField("Problem", BeNil())), reason)

		o.MayRetire = false
		g.Expect(assess(o, now).Retire).To(BeEmpty(), reason)
	}
}

func TestStartEmptyRetiresNothingForASuccessorThatIsBrokenOrOnItsWay(t *testing.T) {
	old := traits{earlier, ready, owner}
	for name, o := range map[string]Observation{
		"no image": observe(old, traits{neverStarted}), "crashing": observe(old, traits{crashedAgo(0)}),
		"copying": observe(old, traits{receiving}), "in doubt": observe(old, traits{inDoubt}),
		"larger than the quota": limitedTo("0", observe(old)),
		"a mistyped selector":   observe(old, traits{unplacedFor(time.Hour, "didn't match Pod's node affinity/selector")}),
		"a node may yet come":   observe(old, traits{unplacedFor(time.Minute, "1 Insufficient memory")}),
		"an eviction":           observe(traits{evicted, ready, owner}, traits{unplaced}),
	} {
		o.StartEmpty = true
		NewWithT(t).Expect(assess(o, now).Retire).To(BeEmpty(), name)
	}
}

func TestStartEmptyWaitsForNoNodeWhereTheOldPodsOwnRuleIsInTheWay(t *testing.T) {
	for words, retired := range map[string]int{
		"1 node(s) didn't satisfy existing pods anti-affinity rules":            1,
		"1 node(s) didn't match pod anti-affinity rules":                        1,
		"1 Insufficient memory, 2 node(s) didn't match pod anti-affinity rules": 0,
	} {
		o := observe(traits{earlier, ready, owner}, traits{unplacedFor(0, words)})
		o.StartEmpty = true
		NewWithT(t).Expect(assess(o, now).Retire).To(HaveLen(retired), words)
	}
}

func TestAnUnreadyPodWhoseAgentCannotBeAskedIsAProblem(t *testing.T) {
	g, o := NewWithT(t), observe(traits{unheard})
	g.Expect(assess(o, now)).To(And(HaveField("Problem", BeNil()), HaveField("RecheckIn", time.Minute)))
	g.Expect(assess(o, now.Add(time.Minute)).Problem.Message).To(MatchRegexp("forward ports.*no route"))
}

func TestAnOwnerThatIsDownIsRetiredUnasked(t *testing.T) {
	for name, c := range map[string]struct {
		pod     traits
		retired int
	}{
		"crashing":                {traits{earlier, crashedAgo(61 * time.Second)}, 1},
		"crashed, and may resume": {traits{earlier, crashedAgo(0)}, 0},
		"itself without an owner": {traits{earlier, cannotTake}, 1},
		"unready for a moment":    {traits{earlier}, 0},
		"evicted, and serving":    {traits{evicted, ready, owner}, 0},
		"retired already":         {traits{earlier, deleted(RetireGrace, time.Second)}, 0},
		"serving, though mute":    {traits{earlier, ready, unheard}, 0},
		"evicted, mute, ready":    {traits{evicted, ready, unheard}, 0},
		"evicted, heard, unfit":   {traits{evicted, owner}, 0},
	} {
		NewWithT(t).Expect(assess(observe(c.pod, traits{cannotTake}), now).Retire).To(HaveLen(c.retired), name)
	}
}

func TestAPodIsAskedForAgainWhileAQuotaMayStillCountTheRetiredOne(t *testing.T) {
	g, o := NewWithT(t), limitedTo("1", observe())
	o.RetiredAt = now.Add(-time.Second)
	g.Expect(assess(o, now)).To(And(HaveField("RetryCreation", true), HaveField("Problem", BeNil())))
	g.Expect(assess(o, now.Add(retryCreationFor))).To(And(
		HaveField("RetryCreation", false), HaveField("Problem.Reason", cachev1.ReasonPodRejected)))
}
