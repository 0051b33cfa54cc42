//go:build agent

package handover_test

import (
	"flag"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

var handovers = flag.Int("handovers", 4, "How many handovers TestASoak makes. Its history takes about 20 MB for each.")

func TestRetriedIncrementsCountOnce(t *testing.T) {
	tr := beginScenario(t, roomy(), history.RetriedIncrements)
	for range 3 {
		tr.move(tr.Roll(roomy()))
	}
	tr.keptThePromise()
}

func TestAFailedWriteNeverLandsOnABusyNode(t *testing.T) {
	tr := beginScenario(t, roomy(), history.SetDeleteAndRead)
	rig.KeepCoresBusy(t)
	tr.move(tr.Roll(roomy()))
	tr.keptThePromise()
}

func TestKeysWrittenDuringTheCopySurvive(t *testing.T) {
	tr := beginScenario(t, roomy(), history.WritesDuringTheCopy)
	// The move waits for new keys at each step, so that some are written however fast the copy is.
	points := []steps.Step{steps.Noting, steps.Copying, steps.Copied, steps.CaughtUp}
	proceed := make([]func(), len(points))
	for i, step := range points {
		proceed[i] = tr.old.Fault("stall-at-" + string(step))
	}
	successor := tr.Roll(roomy())
	for i, step := range points {
		tr.old.AwaitLog(`"Handover step","step":"` + string(step) + `"`)
		must.Succeed(t, tr.load.AwaitEveryClient())
		proceed[i]()
	}
	tr.move(successor)
	tr.keptThePromise()
}

func TestLocksLastAsLongAsOnMemcachedAlone(t *testing.T) {
	tr := beginScenario(t, roomy(), history.ShortLocks)
	// A copy is shortest if it is made just after the old memcached's tick, and shortly before the successor's.
	tr.awaitTick()
	time.Sleep(300 * time.Millisecond)
	successor, proceed := tr.rollTo(steps.Noting, roomy())
	tr.awaitTick()
	proceed()
	tr.move(successor)
	tr.move(tr.Evict(tr.old))
	tr.keptThePromise()
}

func (tr *trial) awaitTick() {
	tr.Helper()
	before := tr.say("set tick 0 1000 0 noreply\r\n", "mg tick t")
	tr.Await("memcached's clock ticks", func() bool { return tr.say("mg tick t") != before })
}

// Of every four handovers, two are evictions, and one of each kind has busy cores.
func TestASoak(t *testing.T) {
	isSlow(t)
	tr := beginScenario(t, roomy(), history.Everything)
	for i := range *handovers {
		relax := func() {}
		if i%2 == 1 {
			relax = rig.KeepCoresBusy(t)
		}
		if i%4 < 2 {
			tr.move(tr.Roll(roomy()))
		} else {
			tr.move(tr.Evict(tr.old))
		}
		relax()
	}
	tr.keptThePromise()
}

// keptThePromise ends the load, and judges it and the stock as planned moves demand.
func (tr *trial) keptThePromise() {
	tr.Helper()
	seen := tr.load.Stop()
	tr.Logf("%d moves: %v", seen.Moves(), seen)
	if err := seen.CheckPlanned(history.Excuses{}); err != nil {
		tr.Error(err)
	}
	if seen.Moves() == 0 {
		tr.Error("the clients saw no move")
	}
	tr.wasSmooth(seen, seen.Moves())
	tr.holds(whole)
}
