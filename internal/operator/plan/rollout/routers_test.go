package rollout

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
)

var withRouter = resources.NewRevision(&cachev1.Memcached{Spec: cachev1.MemcachedSpec{
	Rollout: cachev1.Rollout{Strategy: cachev1.RolloutHandover}, Router: &cachev1.Router{},
}}, resources.Defaults{})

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
