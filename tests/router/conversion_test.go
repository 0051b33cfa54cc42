//go:build agent

package router_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/rig"
)

const listedKeys = 1000

// beginWithList stores keys of its own on each of three shards, as clients that hash do.
func beginWithList(t *testing.T, first rig.Spec) *trial {
	t.Helper()
	t.Parallel()
	tr := &trial{T: t, Cache: rig.NewListCache(t, rig.Options{Agent: agent, Grace: 20 * time.Second}, first, 3)}
	for shard := range 3 {
		tr.store(shard, "old")
	}
	return tr
}

func (tr *trial) store(shard int, value string) {
	tr.Helper()
	connect(tr, tr.DialShard(shard)).expect(repeat(listedKeys, fmt.Sprintf("ms %d:%%d 3 q\r\n%s\r\n", shard, value)), "")
}

// count is how many of the keys that were stored on a shard have a value.
func (tr *trial) count(dial history.Dial, shard int, value string) int {
	tr.Helper()
	return strings.Count(connect(tr, dial).ask(repeat(listedKeys, fmt.Sprintf("mg %d:%%d v q\r\n", shard))), value)
}

func (tr *trial) convert(toClient bool) {
	tr.Helper()
	tr.Convert(toClient)
	tr.AwaitRest()
}

// awaitStall converts the cache until the first shard stalls at a step of giving its keys away.
func (tr *trial) awaitStall(step steps.Step) (giver *rig.Pod, resume func()) {
	tr.Helper()
	tr.Convert(false)
	tr.Await("the first shard has a new pod", func() bool { return len(tr.Shards()[0].Pods()) == 2 })
	giver = tr.Pod(0)
	resume = giver.Fault("stall-at-Move" + string(step))
	tr.Await("it stalls", func() bool { return strings.Contains(giver.Log(), "Stalled on purpose") })
	return giver, resume
}

func TestAConversionKeepsEveryKeyWhileClientsUseTheList(t *testing.T) {
	for _, release := range []rig.Release{"", rig.V2} {
		t.Run(fmt.Sprint("from ", release), func(t *testing.T) {
			tr := beginWithList(t, rig.Spec{Release: release})
			var runs []*history.Run
			for shard := range 3 {
				runs = append(runs, light.Start(tr.DialShard(shard)))
			}
			tr.convert(false)
			for shard, run := range runs {
				// Its pod is replaced once.
				seen := run.Stop()
				if err := seen.CheckPlanned(history.Excuses{UnseenClocks: true}); err != nil || seen.MostClosed > 1 {
					t.Errorf("the clients of shard %d: %v\n%v", shard, seen, err)
				}
				if kept := tr.count(tr.DialShard((shard+1)%3), shard, "old"); kept != listedKeys {
					t.Errorf("%d keys of shard %d are left", kept, shard)
				}
			}
		})
	}
}

func TestAKeyThatTwoShardsHoldIsDeletedFromBoth(t *testing.T) {
	tr := beginWithList(t, rig.Spec{})
	for shard := range 2 {
		connect(t, tr.DialShard(shard)).expect(repeat(100, "ms twice:%d 1 q\r\n"+fmt.Sprint(shard)+"\r\n"), "")
	}
	tr.convert(false)
	connect(t, tr.Dial).expect(repeat(100, "mg twice:%d v q\r\n"), "")
}

func TestATakerDeletesAnUnfinishedCopyAndKeepsItsOwnKeys(t *testing.T) {
	for _, deletes := range []bool{true, false} {
		t.Run(fmt.Sprint("deletes=", deletes), func(t *testing.T) {
			tr := beginWithList(t, rig.Spec{})
			giver, resume := tr.awaitStall(steps.Copied)
			for shard := 1; shard < 3 && !deletes; shard++ {
				tr.Pod(shard).Fault("keep-leftovers")
			}
			connect(t, tr.DialShard(0)).expect(repeat(listedKeys, "md 0:%d q\r\n"), "")
			giver.KillAgent()
			resume()
			tr.AwaitRest()
			if revived := tr.count(tr.Dial, 0, "old"); (revived == 0) != deletes {
				t.Errorf("%d deleted keys are back", revived)
			}
			if kept := tr.count(tr.Dial, 1, "old"); deletes && kept != listedKeys {
				t.Errorf("%d of the taker's own keys are left", kept)
			}
		})
	}
}

func TestACrashAtAnyStepOfAConversionLeavesNothingStale(t *testing.T) {
	faults := map[string]func(tr *trial){
		"the giver's agent":     func(tr *trial) { tr.Pod(0).KillAgent() },
		"the giver's memcached": func(tr *trial) { tr.Pod(0).KillMemcached() },
		"the giver's pod":       func(tr *trial) { p := tr.Pod(0); p.Vanish(); tr.Shards()[0].Evict(p) },
		"a taker's agent":       func(tr *trial) { tr.Pod(1).KillAgent() },
		"a taker's pod":         func(tr *trial) { p := tr.Pod(1); p.Vanish(); tr.Shards()[1].Evict(p) },
	}
	for _, step := range []steps.Step{steps.Copied, steps.Held, steps.Surrendered} {
		for name, fault := range faults {
			t.Run(fmt.Sprint(name, " at ", step), func(t *testing.T) {
				if testing.Short() && step != steps.Copied {
					t.Skip("the first step stands for the others")
				}
				tr := beginWithList(t, rig.Spec{})
				_, resume := tr.awaitStall(step)
				if step == steps.Copied {
					tr.store(0, "new")
				}
				fault(tr)
				resume()
				tr.AwaitRest()
				if stale := tr.count(tr.Dial, 0, "old"); step == steps.Copied && stale > 0 {
					t.Errorf("%d old values are back", stale)
				}
				for shard := range 3 {
					if tr.store(shard, "end"); tr.count(tr.Dial, shard, "end") != listedKeys {
						t.Errorf("the cache does not serve what is stored through shard %d", shard)
					}
				}
			})
		}
	}
}

func TestAFlushInMidConversionReachesTheKeysThatHaveMoved(t *testing.T) {
	tr := beginWithList(t, rig.Spec{})
	tr.Convert(false)
	tr.Await("the first shard has had its turn", func() bool { return tr.Layout().Turn > 0 })
	connect(t, tr.DialShard(0)).expect("flush_all\r\n", "OK\r\n")
	tr.AwaitRest()
	if left := tr.count(tr.Dial, 0, "old"); left > 0 {
		t.Errorf("%d keys have outlived the flush", left)
	}
}

func TestGoingBackClosesConnectionsFirstAndLeavesNoOldValue(t *testing.T) {
	tr := beginWithList(t, rig.Spec{})
	tr.convert(false)
	lasting := connect(t, tr.Dial)
	lasting.expect("mg 0:0 v\r\n", "VA 3\r\nold\r\n")

	tr.Convert(true)
	tr.Await("clients hash", func() bool { return tr.Layout().ClientsHash() })
	if reply, err := lasting.replies.ReadString('\n'); err == nil {
		t.Errorf("a client of the one address is still connected, and reads %q", reply)
	}
	tr.AwaitRest()
	if tr.Layout() != (contract.Layout{}) {
		t.Errorf("the layout is %+v", tr.Layout())
	}
	for shard := range 3 {
		for stored := range 3 {
			if left := tr.count(tr.DialShard(shard), stored, "old"); left > 0 {
				t.Errorf("shard %d has %d keys from before", shard, left)
			}
		}
	}
}
