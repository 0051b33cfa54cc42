package rollout

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
)

func TestAShardsEntry(t *testing.T) {
	isNew := func(o Observation) Observation {
		o.Last = cachev1.ShardStatus{}
		return o
	}
	timedOut := func(o Observation) Observation {
		o.Departure = new(move(contract.Empty, contract.NoSuccessor))
		return o
	}
	old, gone := traits{earlier, ready, owner}, traits{deleted(630, 0)}
	claimed, moved := cameBy(contract.Empty, contract.NoPredecessor), cameBy(contract.Moved, "")

	for name, c := range map[string]struct {
		o Observation
		// want is the state, the pod, and the last move, which must be news.
		want     string
		complete bool
	}{
		"at rest":                    {observe(traits{ready}), "Serving a", true},
		"new, and not ready":         {isNew(observe(traits{})), "Starting", false},
		"new, ready, not yet heard":  {isNew(observe(traits{ready})), "Starting", false},
		"new, and heard":             {isNew(observe(traits{ready, claimed})), "Serving a", true},
		"new, and cannot be heard":   {isNew(observe(traits{ready, unheard})), "Serving a", true},
		"new, and broken":            {isNew(observe(traits{neverStarted})), "Down", false},
		"ready, and serves nothing":  {observe(gone, traits{ready, ofV010, inDoubt}), "Down a", false},
		"no pod":                     {observe(), "Down a", false},
		"copying":                    {observe(old, traits{receiving}), "Moving a", false},
		"evicted, and waiting":       {observe(traits{ready, evicted, owner}), "Moving a", false},
		"stuck":                      {observe(old, traits{cannotTake}), "Moving a Failed WrongKey", false},
		"one answer is out of date":  {observe(old, traits{ready, moved}), "Moving a", false},
		"its memcached has crashed":  {observe(traits{ready, serverCrashed}), "Serving a Empty Crashed", true},
		"moved":                      {observe(gone, traits{ready, moved}), "Serving b Moved", true},
		"claimed after a crash":      {observe(gone, traits{ready, claimed}), "Serving b Empty NoPredecessor", true},
		"claimed after a long wait":  {timedOut(observe(gone, traits{ready, claimed})), "Serving b Empty NoSuccessor", true},
		"only the last pod is heard": {timedOut(observe(gone, traits{ready, unheard})), "Serving b Empty NoSuccessor", true},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), assess(c.o, now)
			status, news := StatusOf(c.o, s.Shard, now)
			got := fmt.Sprint(status.State, " ", status.Pod)
			if move := status.LastMove; move != nil {
				got += fmt.Sprint(" ", move.Result, " ", move.Reason)
			}
			g.Expect(strings.TrimSpace(got)).To(Equal(c.want))
			g.Expect(news != nil).To(Equal(status.LastMove != nil), "news")
			g.Expect(s.Complete).To(Equal(c.complete), "complete")

			c.o.Last = status
			again, news := StatusOf(c.o, assess(c.o, now).Shard, now)
			g.Expect(again).To(Equal(status), "the next reconcile")
			g.Expect(news).To(BeNil(), "the next reconcile")
		})
	}
}
