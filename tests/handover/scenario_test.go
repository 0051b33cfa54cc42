//go:build agent

package handover_test

import (
	"testing"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

// roomy has memory enough that no scenario causes an eviction.
func roomy() rig.Spec { return rig.Spec{Memcached: []string{"-m", "512"}} }

// beginScenario starts a stocked shard under the scenario's load. The test does not run in parallel with others.
func beginScenario(t *testing.T, spec rig.Spec, scenario history.Scenario) *trial {
	t.Helper()
	tr := beginAlone(t, rig.Options{}, spec)
	tr.stockUp(&history.Stock{Keys: *stockKeys})
	tr.run(scenario)
	return tr
}

// run starts a load in place of one that has stopped.
func (tr *trial) run(scenario history.Scenario) {
	tr.Helper()
	load := scenario.Start(tr.dial)
	load.WatchClock(tr.old.Memcached.Dial)
	tr.load = load
	tr.Cleanup(func() { load.Stop() })
	must.Succeed(tr, load.AwaitEveryClient())
}

// move waits until the contents have gone to the successor, which then is the old pod.
func (tr *trial) move(successor *rig.Pod) {
	tr.Helper()
	tr.load.WatchClock(successor.Memcached.Dial)
	tr.AwaitOnly(successor)
	tr.reported(tr.old, contract.Moved, "")
	tr.old = successor
	tr.moves++
	must.Succeed(tr, tr.load.AwaitEveryClient())
}
