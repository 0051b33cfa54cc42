package rollout

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// routedRevision has today's agent, or that of v0.2.0.
func routedRevision(name string, old bool) *resources.Revision {
	revision := resources.NewRevision(&cachev1.Memcached{Spec: cachev1.MemcachedSpec{
		Rollout: cachev1.Rollout{Strategy: cachev1.RolloutHandover}, Router: &cachev1.Router{},
	}}, resources.Defaults{})
	revision.Name, revision.Router.Annotations[resources.TemplateAnnotation] = name, name
	if old {
		revision.Template.Annotations[released.ReportsAnnotation] = "true"
		revision.Template.Spec.Containers[0].Args = []string{"--handover-domain=shop.svc"}
		revision.Router.Spec.Containers[0].Args = []string{"--handover-domain=shop.svc"}
	}
	return revision
}

func routersOn(revision *resources.Revision) Routers {
	return Routers{Deployment: &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: *revision.Router}}}
}

func TestWhenARevertCannotHaveItsOldPodsBack(t *testing.T) {
	old := routedRevision("old", true)
	for name, c := range map[string]struct {
		pods []traits
		want bool
	}{
		"no successor has been made":           {[]traits{{ofV020, ready}}, false},
		"the successor has never started":      {[]traits{{ofV020, ready}, {neverStarted}}, false},
		"it cannot take the shard":             {[]traits{{ofV020, ready, owner}, {cannotTake}}, false},
		"it has no agent to hand over":         {[]traits{{plain, ready}}, false},
		"it is being sent the contents":        {[]traits{{ofV020, ready, owner}, {receiving}}, true},
		"it runs, and nobody can be asked":     {[]traits{{ofV020, ready, unheard}, {unheard}}, true},
		"it is ready":                          {[]traits{{ofV020, ready, owner}, {ready}}, true},
		"the old pod is leaving":               {[]traits{{ofV020, ready, evicted}, {neverStarted}}, true},
		"the shard has moved on":               {[]traits{{ready}}, true},
		"it has moved on, and is between pods": {nil, true},
	} {
		NewWithT(t).Expect(Outgrown(old, []Observation{observe(c.pods...)}, routersOn(old), now)).To(Equal(c.want), name)
	}

	g, today := NewWithT(t), routedRevision("today", false)
	g.Expect(Outgrown(old, nil, routersOn(today), now)).To(BeTrue(), "the routers have moved on")
	g.Expect(Outgrown(today, []Observation{observe(traits{ready})}, routersOn(today), now)).To(BeFalse())
	oldest := routedRevision("oldest", true)
	delete(oldest.Template.Annotations, released.ReportsAnnotation)
	g.Expect(Outgrown(oldest, []Observation{observe(traits{ofV020, ready})}, Routers{}, now)).To(BeTrue())
}

func TestASpecThatIsOutgrownIsBuiltAnewOnce(t *testing.T) {
	g, today := NewWithT(t), routedRevision("A", false)
	stored := onRecord(routedRevision("A", true), routedRevision("B", false))
	target, untried := Target(today, stored, func(*resources.Revision) bool { return true })
	g.Expect(target).To(And(HaveField("Name", "A-2"), HaveField("Template", today.Template),
		HaveField("Number", int64(3))))
	g.Expect(untried).To(BeTrue())

	again, untried := Target(today, append([]*resources.Revision{target}, stored...),
		func(*resources.Revision) bool { return false })
	g.Expect(again).To(Equal(target))
	g.Expect(untried).To(BeFalse())
}

func TestRoutersWaitForTheLastOlderShard(t *testing.T) {
	g, old, today := NewWithT(t), routedRevision("old", true), routedRevision("today", false)
	behind := func(o Observation, target *resources.Revision) bool { return AnyBehind([]Observation{o}, target, now) }
	g.Expect(behind(observe(traits{ready}), today)).To(BeFalse())
	g.Expect(behind(observe(traits{ready}, traits{ofV020, evicted}), today)).To(BeTrue(), "a pod that is leaving")
	g.Expect(behind(Observation{Revision: old}, today)).To(BeTrue(), "a shard that is between two pods")
	g.Expect(behind(Observation{Revision: old}, old)).To(BeFalse(), "an upgrade of the operator alone")

	recorded := []*resources.Revision{today, old}
	g.Expect(routersOn(old).Hold(today, recorded)).To(HaveField("Revision", old))
	g.Expect(Routers{}.Hold(today, recorded)).To(HaveField("Revision", old), "a deleted Deployment comes back as it was")
	g.Expect(routersOn(old).Hold(today, recorded[:1])).To(Equal(&resources.RouterHold{}), "the record is lost")
	g.Expect(routersOn(today).Hold(today, recorded)).To(BeNil(), "they never go back")
}
