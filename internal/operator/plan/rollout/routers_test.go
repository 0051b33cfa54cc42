package rollout

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
)

var withRouter = resources.NewRevision(&cachev1.Memcached{Spec: cachev1.MemcachedSpec{
	Rollout: cachev1.Rollout{Strategy: cachev1.RolloutHandover}, Router: &cachev1.Router{},
}}, resources.Defaults{})

func TestNoPodStartsWhileOneOfTheOtherWayRuns(t *testing.T) {
	stopping := func(pod traits) Observation {
		o := observe(pod)
		o.Revision, o.Deployment = nil, nil
		return o
	}
	both := []*resources.Revision{withRouter, withHandover}
	for name, c := range map[string]struct {
		shard    Observation
		routers  Routers
		target   *resources.Revision
		recorded []*resources.Revision
		stops    bool
	}{
		"no router, as before":       {observe(traits{ready}), Routers{}, withHandover, nil, false},
		"it is turned on":            {observe(traits{ready}), Routers{}, withRouter, nil, true},
		"an old pod is still ending": {stopping(traits{evicted}), Routers{}, withRouter, both, true},
		"its kubelet is late":        {stopping(traits{deleted(5, -time.Second)}), Routers{}, withRouter, both, true},
		"its kubelet is silent":      {stopping(traits{deleted(5, -time.Minute)}), Routers{}, withRouter, both, false},
		"it is taken back halfway":   {stopping(traits{evicted}), Routers{}, withHandover, both, true},
		"a router is left":           {Observation{}, Routers{Deployment: &appsv1.Deployment{}}, withHandover, both, true},
	} {
		NewWithT(t).Expect(MustStop([]Observation{c.shard}, c.routers, c.target, c.recorded, now)).To(Equal(c.stops), name)
	}
}

func TestAShardIsAbsentOnlyIfNoPodCanHaveItsKeys(t *testing.T) {
	for name, c := range map[string]struct {
		o      Observation
		absent bool
	}{
		"no pod":                     {observe(), true},
		"one that never started":     {observe(traits{neverStarted}), true},
		"one that has long crashed":  {observe(traits{crashedAgo(2 * contract.ResumeWithin)}), true},
		"one that may resume":        {observe(traits{crashedAgo(time.Second)}), false},
		"one that is lost, unfenced": {observe(traits{evicted, unheard}), false},
	} {
		NewWithT(t).Expect(c.o.Keys(now).Absent).To(Equal(c.absent), name)
	}
}

func TestTheShardsThatStayGetTheirNewSizeFirst(t *testing.T) {
	g := NewWithT(t)
	old, rolled := Shard{Revision: withHandover}, Shard{Revision: withRouter}
	failed := Shard{Revision: withRouter, Replacing: true, Problem: &diagnosis.Problem{}}
	g.Expect(RollsBeforeShrinking([]Shard{rolled, old, old}, 2, withRouter, false)).To(BeTrue())
	g.Expect(RollsBeforeShrinking([]Shard{rolled, rolled, old}, 2, withRouter, false)).To(BeFalse())
	g.Expect(RollsBeforeShrinking([]Shard{failed, old, old}, 2, withRouter, false)).To(BeTrue())
	g.Expect(RollsBeforeShrinking([]Shard{failed, old, old}, 2, withRouter, true)).To(BeFalse())
}
