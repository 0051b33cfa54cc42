//go:build agent

package handover_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/rig"
)

func of(release rig.Release, spec rig.Spec) rig.Spec {
	spec.Release = release
	return spec
}

// That agent carries out the next command of every client that it has hung up on, so each move shows the first two
// faults. How much it takes off a lifetime depends on when the two memcacheds tick, so that may need another move.
func TestTheCheckerFailsTheFirstRelease(t *testing.T) {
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

// upgrade hands the stock over to today's agent, under load.
func (tr *trial) upgrade(from rig.Release, spec rig.Spec) {
	tr.Helper()
	if from != rig.V1 {
		tr.run(history.Everything)
		tr.move(tr.Roll(spec))
		tr.keptThePromise()
		return
	}
	// That release made fewer promises, and only CheckPlanned judges locks.
	tr.stock.ReleasedMoves = 1
	tr.run(slices.DeleteFunc(slices.Clone(history.Everything), func(l history.Load) bool {
		return l.Habit == history.Locks
	}))
	tr.move(tr.Roll(spec))
	tr.wasSmooth(tr.serves(whole), 1)
}

func TestAnUpgradeKeepsEveryKey(t *testing.T) {
	for _, release := range rig.Releases {
		t.Run(string(release)+"/plain", func(t *testing.T) {
			tr := beginAlone(t, rig.Options{}, of(release, roomy()))
			tr.stockUp(&history.Stock{Keys: *stockKeys})
			tr.upgrade(release, roomy())
		})
		t.Run(string(release)+"/TLS and a login", func(t *testing.T) {
			isSlow(t)
			spec := roomy()
			client, _, _ := secured(t, &spec)
			tr := beginAlone(t, rig.Options{}, of(release, spec))
			tr.dial = tr.overTLS(client, "first")
			tr.stockUp(&history.Stock{Keys: *stockKeys})
			tr.upgrade(release, spec)
		})
		t.Run(string(release)+"/on flash", func(t *testing.T) {
			isSlow(t)
			// Items go to flash for their age. A lack of memory would also evict some.
			spec := rig.Spec{Memcached: []string{"-m", "256", "-o", "ext_item_age=1"}, Storage: true}
			tr := beginAlone(t, rig.Options{Grace: 20 * time.Second}, of(release, spec))
			tr.stockUp(history.FlashStock(20<<20, 20_000))
			tr.Await("most items are on flash", func() bool {
				time.Sleep(100 * time.Millisecond)
				_, rest, _ := strings.Cut(tr.say("stats"), "STAT extstore_objects_used ")
				var onFlash int
				_, _ = fmt.Sscan(rest, &onFlash)
				return onFlash > tr.stock.Keys/2
			})
			tr.upgrade(release, spec)
		})
	}
}

func TestAReleasedAgentIsNotGivenTheShard(t *testing.T) {
	for _, release := range rig.Releases {
		t.Run(string(release), func(t *testing.T) {
			tr := begin(t)
			successor := tr.Roll(of(release, usual()))
			tr.Await("the released agent calls", func() bool { return tr.old.Calls() > 0 })
			// The first release takes a pod that outlasts a grace period for gone.
			watch := 15 * time.Second
			if testing.Short() {
				watch = 3 * time.Second
			}
			if time.Sleep(watch); successor.Ready() || !tr.old.Report().Owner || tr.old.Ended() {
				t.Fatalf("the released agent is ready (%v), and today's reports %+v", successor.Ready(), tr.old.Report())
			}
			tr.Revert(tr.old)
			tr.wasSmooth(tr.endsOn(tr.old, whole), 0)
		})
	}
}
