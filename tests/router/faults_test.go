//go:build agent

package router_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

// The moves here go from two shards to three and back. Shard 0 has half of the keys, and gives a sixth.
const giver, taker = 0, 2

var moveSteps = steps.All[:len(steps.All)-1]

// stopAt scales out, until the giver waits at a step.
func (tr *trial) stopAt(step steps.Step) (proceed func()) {
	tr.Helper()
	pod := tr.Pod(giver)
	proceed = pod.Fault("stall-at-Move" + string(step))
	tr.Scale(3)
	tr.Await("the giver stalls", func() bool { return strings.Contains(pod.Log(), "Stalled on purpose") })
	return proceed
}

type fault struct {
	// kept is the least share of the keys that must be left.
	kept   float64
	inject func(tr *trial) (mend func())
}

var faults = map[string]fault{
	"the giver's agent crashes": {0.8, func(tr *trial) func() { tr.Pod(giver).KillAgent(); return nil }},
	"the giver vanishes": {0.48, func(tr *trial) func() {
		tr.Pod(giver).Vanish()
		tr.Shards()[giver].Roll(rig.Spec{})
		return nil
	}},
	"the taker's agent crashes": {0.64, func(tr *trial) func() { tr.Pod(taker).KillAgent(); return nil }},
	"the taker vanishes": {0.64, func(tr *trial) func() {
		tr.Pod(taker).Vanish()
		tr.Shards()[taker].Roll(rig.Spec{})
		return nil
	}},
	"a router crashes":   {0.8, func(tr *trial) func() { tr.Routers.Pods()[0].KillAgent(); return nil }},
	"the operator stops": {0.8, func(tr *trial) func() { return tr.StopOperator() }},
	"the taker is cut off": {0.64, func(tr *trial) func() {
		tr.Shards()[taker].Cut()
		return func() {
			time.Sleep(6 * time.Second)
			tr.Shards()[taker].Mend()
		}
	}},
}

func TestAFaultInAMoveEmptiesAtMostItsRange(t *testing.T) {
	for name, f := range faults {
		for i, step := range moveSteps {
			if testing.Short() && (i+len(name))%len(moveSteps) != 0 && step != steps.Surrendered {
				continue
			}
			t.Run(fmt.Sprint(name, " at ", step), func(t *testing.T) {
				tr := begin(t, 2, 2)
				run := history.Load{Dial: tr.Dial, Clients: 4, Keys: 100, Rest: 10 * time.Millisecond, Timeout: time.Second}.Start()
				defer run.Stop()
				proceed := tr.stopAt(step)
				mend := f.inject(tr)
				if proceed(); mend != nil {
					time.Sleep(time.Second)
					mend()
				}
				tr.AwaitRest()
				must.Succeed(t, run.AwaitEveryClient())
				tr.scaleTo(2)
				must.Succeed(t, run.AwaitEveryClient())
				must.Succeed(t, run.Stop().CheckRouted())
				tr.expectKept(f.kept, 1)
			})
		}
	}
}

func TestWhatIsPlannedInMidMoveGoesUnnoticed(t *testing.T) {
	for name, meanwhile := range map[string]func(*trial){
		"the giver is evicted": func(tr *trial) { tr.Shards()[giver].Evict(tr.Pod(giver)) },
		"the taker is evicted": func(tr *trial) { tr.Shards()[taker].Evict(tr.Pod(taker)) },
		"a second scale":       func(tr *trial) { tr.Scale(1) },
	} {
		for _, step := range []steps.Step{steps.Copying, steps.CaughtUp} {
			t.Run(fmt.Sprint(name, " at ", step), func(t *testing.T) {
				tr := begin(t, 2, 2)
				wasUnnoticed := tr.underLoad(light)
				proceed := tr.stopAt(step)
				meanwhile(tr)
				time.Sleep(time.Second)
				proceed()
				tr.AwaitRest()
				wasUnnoticed()
				tr.expectKept(1, 1)
			})
		}
	}
}

func TestAnEvictionWaitsForAGrantThatIsOnItsWay(t *testing.T) {
	if testing.Short() {
		t.Skip("the grant must come within the taker's patience, which needs the machine to itself")
	}
	for name, shard := range map[string]int{"of the giver": giver, "of the taker": taker} {
		t.Run(name, func(t *testing.T) {
			tr := beginAlone(t, rig.Spec{}, 2, 2)
			proceed := tr.stopAt(steps.Surrendered)
			tr.Shards()[shard].Evict(tr.Pod(shard))
			time.Sleep(700 * time.Millisecond) // for its successor to ask for the shard
			proceed()
			tr.AwaitRest()
			tr.expectKept(1, 1)
		})
	}
}

func TestAFlushInMidMoveLeavesNoKey(t *testing.T) {
	for _, step := range moveSteps {
		t.Run(string(step), func(t *testing.T) {
			t.Parallel()
			// memcached's flush can miss a fresh item while that thread moves it.
			tr := beginAlone(t, rig.Spec{Memcached: []string{"-o", "no_lru_maintainer"}}, 2, 1)
			time.AfterFunc(time.Second, tr.stopAt(step))
			connect(t, tr.Dial).expect("flush_all\r\n", "OK\r\n")
			tr.expectKept(0, 0)
			tr.AwaitRest()
			tr.expectKept(0, 0)
		})
	}
}

func TestAnInterruptedSweepRevivesNothing(t *testing.T) {
	tr := begin(t, 2, 1)
	proceed := tr.Pod(giver).Fault("stall-at-Sweeping")
	tr.scaleTo(3)
	connect(t, tr.Dial).expect(repeat(tr.stock.Keys, "md stock:%d q\r\n"), "")
	tr.Scale(2)
	tr.Await("the move back has begun", func() bool { return tr.Layout().Step == contract.Begun })
	tr.Pod(giver).KillAgent()
	proceed()
	tr.AwaitRest()
	tr.expectKept(0, 0)
}

func TestAMoveWithNoProgressPassesEmpty(t *testing.T) {
	tr := begin(t, 2, 1)
	proceed := tr.stopAt(steps.Noting)
	tr.Shards()[taker].Cut()
	proceed()
	tr.Await("the giver gives up", func() bool { return strings.Contains(tr.Pod(giver).Log(), "pass empty") })
	tr.Shards()[taker].Mend()
	tr.AwaitRest()
	tr.expectKept(0.64, 0.85)
	if taken := tr.Pod(taker).Report().Holdings.Taken; taken.Result == contract.Moved {
		t.Errorf("the taker reports %+v", taken)
	}
}

func keyOn(shard, shards int) string {
	for i := 0; ; i++ {
		if key := fmt.Sprint("key", i); holdings.HashOf([]byte(key)).Shard(shards) == shard {
			return key
		}
	}
}

func TestARouterStopsUsingAPodThatIsFenced(t *testing.T) {
	tr := begin(t, 1, 1)
	c := connect(t, tr.Dial)
	c.expect("set k 0 0 3\r\nold\r\n", "STORED\r\n")
	tr.StopOperator()
	tr.Pod(0).Fence()
	tr.Await("the router notices", func() bool { return tr.Routers.Pods()[0].RouterMetric("shards_down") == 1 })
	c.expect("get k\r\n", "END\r\n")
}

func TestAShardThatIsDownMissesAndFails(t *testing.T) {
	tr := begin(t, 2, 1)
	c, names := connect(t, tr.Dial), strings.NewReplacer("UP", keyOn(0, 2), "DOWN", keyOn(1, 2))
	c.expect(names.Replace("set UP 0 0 1\r\nu\r\nset DOWN 0 0 1\r\nd\r\n"), "STORED\r\nSTORED\r\n")
	tr.Pod(1).Vanish()
	tr.Await("the router notices", func() bool { return tr.Routers.Pods()[0].RouterMetric("shards_down") == 1 })
	const failed = "SERVER_ERROR shard unavailable\r\n"
	for request, want := range map[string]string{
		"get DOWN UP DOWN\r\n":          "VALUE UP 0 1\r\nu\r\nEND\r\n",
		"mg DOWN v k O7\r\n":            "EN kDOWN O7\r\n",
		"mg DOWN v q\r\n":               "",
		"set DOWN 0 0 1\r\nx\r\n":       failed,
		"gat 0 DOWN UP\r\nmg UP\r\n":    failed + "HD\r\n",
		"delete DOWN\r\nmg DOWN T1\r\n": failed + failed,
	} {
		c.expect(names.Replace(request), names.Replace(want))
	}
	c.expect(names.Replace("delete DOWN noreply\r\nmg UP\r\n"), "HD\r\n")
	c.expect("flush_all\r\n", failed)
	tr.Await("the delete is owed", func() bool { return tr.Routers.Pods()[0].RouterMetric("owed_deletes") == 1 })
}
