//go:build agent

package handover_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/rig"
)

func of(release rig.Release, spec rig.Spec) rig.Spec {
	spec.Release = release
	return spec
}

// That agent carries out the next command of every client that it has hung up on, so each move shows the first two
// faults. How much it takes off a lifetime depends on when the two memcacheds tick, so that may need another move.
func TestTheCheckerFailsTheReleasedAgent(t *testing.T) {
	spec := of(rig.V1, roomy())
	tr := beginScenario(t, spec, history.Everything)
	unseen := []history.Fault{history.LateWrite, history.DoubleCount, history.LockFreedEarly}
	for range 10 {
		tr.move(tr.Roll(spec))
		err := tr.load.Stop().CheckPlanned(history.Excuses{})
		broken, ok := errors.AsType[*history.BrokenPromiseError](err)
		if !ok {
			t.Fatalf("CheckPlanned() = %v; want a broken promise", err)
		}
		t.Log(broken.Faults)
		unseen = slices.DeleteFunc(unseen, func(fault history.Fault) bool { return broken.Faults[fault] > 0 })
		if len(unseen) == 0 {
			return
		}
		tr.run(history.Everything)
	}
	t.Errorf("the checker never found that %q", unseen)
}

func TestAnUpgradeFromTheReleasedAgent(t *testing.T) {
	withoutLocks := slices.DeleteFunc(slices.Clone(history.Everything), func(l history.Load) bool {
		return l.Habit == history.Locks // only CheckPlanned judges them
	})
	tr := beginScenario(t, of(rig.V1, roomy()), withoutLocks)
	tr.stock.ReleasedMoves = 1
	tr.move(tr.Roll(roomy()))
	tr.wasSmooth(tr.serves(whole), 1)
}
