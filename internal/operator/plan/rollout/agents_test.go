package rollout

import (
	"net/netip"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

func TestOnlyAShardThatIsChangingIsAsked(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Questions(observe(traits{ready}), now)).To(BeEmpty())
	g.Expect(Questions(observe(traits{}), now)).To(HaveLen(1), "not ready")
	g.Expect(Questions(observe(traits{ready, evicted}), now)).To(HaveLen(1), "leaving")
	g.Expect(Questions(observe(traits{ready, earlier}, traits{}), now)).To(HaveLen(2), "with a successor")
	g.Expect(Questions(observe(traits{neverStarted}), now)).To(BeEmpty(), "with no agent")

	unconfirmed := observe(traits{ready, ofV010})
	unconfirmed.Last = cachev1.ShardStatus{}
	g.Expect(Questions(unconfirmed, now)).To(HaveKeyWithValue(types.UID("a"), HaveField("Agent.TakesNotices()", false)))
}

func TestWhoseSilenceIsExcused(t *testing.T) {
	NewWithT(t).Expect(Questions(observe(traits{neverStarted}, traits{}), now)["b"].Notice.Unstarted).To(HaveLen(1))
	for name, c := range map[string]struct {
		pod     traits
		excused bool
	}{
		"not seen to start":                 {traits{neverStarted}, false},
		"down for so long that it restarts": {traits{crashedAgo(61 * time.Second)}, true},
		"down, and may yet resume":          {traits{crashedAgo(59 * time.Second)}, false},
		"running, and unheard":              {traits{unheard}, false},
		"lost, and not yet on record":       {traits{unheard, deleted(630, 0)}, false},
	} {
		g, notice := NewWithT(t), Questions(observe(c.pod, traits{}), now)["b"].Notice
		g.Expect(notice.Pods).To(HaveLen(2), name)
		if c.excused {
			g.Expect(notice.Excused).To(ConsistOf(netip.MustParseAddr("10.0.0.1")), name)
		} else {
			g.Expect(notice.Excused).To(BeEmpty(), name)
		}
	}
}

func TestWhatALeavingPodIsTold(t *testing.T) {
	told := func(pod trait, change func(*Observation)) (int64, bool) {
		o := observe(traits{ready, pod})
		change(&o)
		notice := Questions(o, now)["a"].Notice
		return notice.GraceSeconds, notice.NoSuccessor
	}

	for name, c := range map[string]struct {
		pod         trait
		change      func(*Observation)
		grace       int64
		noSuccessor bool
	}{
		"evicted":        {evicted, func(*Observation) {}, 630, false},
		"on a spot node": {deleted(15, time.Second), func(*Observation) {}, 15, false},
		"in a hurry":     {deleted(RetireGrace, time.Second), func(*Observation) {}, RetireGrace, false},
		"retired":        {deleted(RetireGrace, time.Second), func(o *Observation) { o.RetiredAt = now }, 5, true},
		"replaced by a plain pod": {evicted, func(o *Observation) {
			o.Pods = append(o.Pods, observe(traits{}, traits{plain, ready}).Pods[1])
		}, 630, true},
		"scaled away":          {evicted, func(o *Observation) { o.Revision, o.Deployment = nil, nil }, 630, true},
		"its Deployment gone":  {evicted, func(o *Observation) { o.Deployment = nil }, 630, false},
		"its namespace ending": {evicted, func(o *Observation) { o.NamespaceEnding = true }, 630, true},
	} {
		if grace, noSuccessor := told(c.pod, c.change); grace != c.grace || noSuccessor != c.noSuccessor {
			t.Errorf("%s: %d s, no successor %v; want %d s, %v", name, grace, noSuccessor, c.grace, c.noSuccessor)
		}
	}
}
